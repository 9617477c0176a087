import { deserialize } from 'node:v8';
import { Worker } from 'node:worker_threads';
import { Problem } from '../core/problem.js';
import type { TaskMessage, TaskName, TaskOutcome } from './tasks.js';

export const HEAP_MIB_MAX = 512;
const IDLE_MS = 60_000;

export interface Work {
  readonly name: TaskName;
  readonly input: Buffer;
  readonly subject: string;
  readonly deadlineMs: number;
  readonly resolve: (value: unknown) => void;
  readonly reject: (error: Error) => void;
}

/** Runs one task at a time. Its thread starts when needed, and ends when it is idle or a task passes a limit. */
export class WorkerThread {
  private worker: Worker | null = null;
  private work: Work | null = null;
  private timer: NodeJS.Timeout | undefined;
  private readonly loaded = new Set<TaskName>();

  constructor(private readonly onFree: () => void) {}

  get busy(): boolean {
    return this.work !== null;
  }

  run(work: Work): void {
    clearTimeout(this.timer);
    this.work = work;
    const firstRun = !this.loaded.has(work.name);
    this.worker ??= this.start();
    this.worker.postMessage({ name: work.name, input: work.input, firstRun } satisfies TaskMessage);
    if (!firstRun) this.startDeadline(work);
  }

  stop(error: Error): void {
    this.endThread();
    this.release()?.reject(error);
  }

  private start(): Worker {
    const worker = new Worker(new URL(import.meta.resolve('#dist/bundle/task-worker.js')), {
      resourceLimits: { maxOldGenerationSizeMb: HEAP_MIB_MAX },
    });
    worker.on('message', (message: Uint8Array | 'loaded') => worker === this.worker && this.receive(message));
    worker.on('error', (error: NodeJS.ErrnoException) => {
      if (worker !== this.worker) return;
      const detail = `${this.work?.subject} needs more than the limit of ${HEAP_MIB_MAX} MiB of memory`;
      this.stop(error.code === 'ERR_WORKER_OUT_OF_MEMORY' ? new Problem('unprocessable', detail) : error);
    });
    return worker;
  }

  private receive(message: Uint8Array | 'loaded'): void {
    if (message === 'loaded') return this.startDeadline(this.work!);
    const outcome = deserialize(message) as TaskOutcome;
    const { name, resolve, reject } = this.release()!;
    if ('value' in outcome) resolve(outcome.value);
    else if ('problem' in outcome) reject(new Problem(...outcome.problem));
    else reject(new Error(`The task ${name} failed with ${outcome.stack}`));
  }

  private startDeadline({ name, subject, deadlineMs }: Work): void {
    this.loaded.add(name);
    this.timer = setTimeout(() => {
      this.stop(new Problem('unprocessable', `${subject} takes longer than the limit of ${deadlineMs / 1000} s`));
    }, deadlineMs);
  }

  private release(): Work | null {
    const { work } = this;
    this.work = null;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.endThread(), IDLE_MS).unref();
    this.onFree();
    return work;
  }

  private endThread(): void {
    void this.worker?.terminate();
    this.worker = null;
    this.loaded.clear();
  }
}
