import { deserialize, serialize } from 'node:v8';
import { parentPort } from 'node:worker_threads';
import { Problem } from '../core/problem.js';
import { TASKS, type TaskMessage, type TaskOutcome } from './tasks.js';

async function perform({ name, input, firstRun }: TaskMessage): Promise<TaskOutcome> {
  const task = (await TASKS[name]()) as (input: unknown) => unknown;
  if (firstRun) parentPort!.postMessage('loaded');
  return { value: await task(deserialize(input)) };
}

function failureOf(error: Error): TaskOutcome {
  if (error instanceof Problem) return { problem: [error.kind, error.message, error.extra] };
  // This is logged, and a library's message may quote a secret.
  return { stack: error.name + (error.stack ?? '').slice(String(error).length) };
}

parentPort!.on('message', (message: TaskMessage) => {
  void perform(message)
    .catch(failureOf)
    .then((outcome) => parentPort!.postMessage(serialize(outcome)));
});
