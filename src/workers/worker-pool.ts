import { serialize } from 'node:v8';
import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { Problem } from '../core/problem.js';
import type { TaskInput, TaskName, TaskResult } from './tasks.js';
import { WorkerThread, type Work } from './worker-thread.js';

const MIB = 1024 * 1024;
/** With two, one slow task holds no other up. */
const THREADS = 2;
export const WAITING_MAX = 1024;
const WAITING_BYTES_MAX = 64 * MIB;

export interface TaskOptions {
  /** Begins the sentence that names a limit, such as `Checking "orders/db.yaml"`. */
  readonly subject: string;
  /** By default it grows with the input: 2 s, and 10 s for each MiB, up to 30 s. */
  readonly deadlineMs?: number;
}

const deadlineMsFor = ({ length }: Buffer): number => Math.min(2 + Math.floor((10 * length) / MIB), 30) * 1000;

/** Runs what users' input could make slow or large, away from the thread that runs consensus. */
@Injectable()
export class WorkerPool implements OnModuleDestroy {
  private readonly threads = Array.from({ length: THREADS }, () => new WorkerThread(() => this.dispatch()));
  private readonly waiting: Work[] = [];
  private waitingBytes = 0;

  /** Rejects with the task's own `Problem`, with `unprocessable` past a limit, or with `throttled`. */
  run<Name extends TaskName>(name: Name, input: TaskInput<Name>, options: TaskOptions): Promise<TaskResult<Name>> {
    return new Promise<unknown>((resolve, reject) => {
      if (this.waiting.length >= WAITING_MAX || this.waitingBytes >= WAITING_BYTES_MAX) {
        throw new Problem('throttled', 'Too many values are waiting to be parsed', { retryAfterSeconds: 1 });
      }
      // `postMessage` would copy all the memory that a Buffer is a slice of.
      const bytes = serialize(input);
      const { subject, deadlineMs = deadlineMsFor(bytes) } = options;
      this.waiting.push({ name, input: bytes, subject, deadlineMs, resolve, reject });
      this.waitingBytes += bytes.length;
      this.dispatch();
    }) as Promise<TaskResult<Name>>;
  }

  onModuleDestroy(): void {
    const stopping = new Problem('unavailable', 'The member is stopping');
    for (const work of this.waiting.splice(0)) work.reject(stopping);
    for (const thread of this.threads) thread.stop(stopping);
  }

  private dispatch(): void {
    const thread = this.threads.find(({ busy }) => !busy);
    const work = thread && this.waiting.shift();
    if (!work) return;
    this.waitingBytes -= work.input.length;
    thread.run(work);
  }
}
