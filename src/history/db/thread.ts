import { Worker } from 'node:worker_threads';
import { Queue } from '#base';
import { Problem, type ProblemKind } from '../../core/problem.js';

const CALLS_MAX = 1000;

export interface ThreadData {
  readonly role: 'writer' | 'reader';
  readonly file: string;
}

export interface Call {
  readonly method: string;
  readonly input: unknown[];
}

export type Reply = { readonly result: unknown } | { readonly failure: string; readonly kind: ProblemKind | null };

type Method<Service, Name extends keyof Service> = Extract<Service[Name], (...input: never[]) => unknown>;

interface Running {
  readonly worker: Worker;
  readonly waiting: Queue<(reply: Reply) => void>;
}

/** A worker thread that runs `Service`'s methods in turn. It starts when it is needed, and again if it has ended. */
export class SqliteThread<Service extends { close(): unknown }> {
  private running: Running | null = null;

  constructor(private readonly data: ThreadData) {}

  start(): Running {
    if (this.running) return this.running;
    const worker = new Worker(new URL(import.meta.resolve('#dist/bundle/history-worker.js')), {
      workerData: this.data,
      // Rows are short-lived, and the default nursery would hold on to 48 MB.
      resourceLimits: { maxYoungGenerationSizeMb: 6 },
    });
    const running: Running = { worker, waiting: new Queue() };
    let failure = 'its thread has ended';
    worker.on('message', (reply: Reply) => {
      running.waiting.shift()?.(reply);
      if (running.waiting.length === 0) worker.unref();
    });
    worker.on('error', (error: Error) => (failure = error.message));
    worker.on('exit', () => {
      if (this.running === running) this.running = null;
      for (const settle of running.waiting) settle({ failure, kind: null });
    });
    worker.unref();
    return (this.running = running);
  }

  /** Rejects with `unavailable` if SQLite fails. */
  async call<Name extends keyof Service & string>(
    method: Name,
    ...input: Parameters<Method<Service, Name>>
  ): Promise<Awaited<ReturnType<Method<Service, Name>>>> {
    if (this.start().waiting.length >= CALLS_MAX)
      throw new Problem('throttled', 'too many history queries are waiting');
    const reply = await this.send({ method, input });
    if ('result' in reply) return reply.result as Awaited<ReturnType<Method<Service, Name>>>;
    if (reply.kind) throw new Problem(reply.kind, reply.failure);
    throw new Problem('unavailable', `the history database failed: ${reply.failure}`);
  }

  async stop(): Promise<void> {
    if (!this.running) return;
    const closed = this.send({ method: 'close', input: [] });
    this.running = null;
    await closed;
  }

  private send(call: Call): Promise<Reply> {
    const { worker, waiting } = this.start();
    return new Promise((settle) => {
      worker.postMessage(call);
      waiting.push(settle);
      worker.ref();
    });
  }
}
