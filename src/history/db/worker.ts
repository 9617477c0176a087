import { on } from 'node:events';
import { parentPort, workerData, type MessagePort } from 'node:worker_threads';
import { Problem } from '../../core/problem.js';
import type { Call, Reply, ThreadData } from './thread.js';

const { role, file } = workerData as ThreadData;
const port = parentPort as MessagePort;

// Each role loads only its own libraries.
const service = (role === 'writer'
  ? await (await import('./writer.js')).HistoryWriter.open(file)
  : (await import('./reader.js')).openReader(file)) as unknown as Record<string, (...input: unknown[]) => unknown>;

// One call at a time: TypeORM has a single connection, on which transactions must not overlap.
for await (const [{ method, input }] of on(port, 'message') as AsyncIterable<[Call]>) {
  let reply: Reply;
  try {
    reply = { result: await service[method]?.(...input) };
  } catch (error) {
    reply = { failure: (error as Error).message, kind: error instanceof Problem ? error.kind : null };
  }
  port.postMessage(reply);
  if (method === 'close') break;
}
