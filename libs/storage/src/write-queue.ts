import { Queue } from '#base';

type Task<T = void> = () => Promise<T>;

/** Runs the storage's changes, and stops them all for good at the first failure. */
export class WriteQueue {
  private readonly waiting = new Queue<Task>();
  private readonly running = new Set<Promise<unknown>>();
  private draining = false;
  private halted = false;

  constructor(private readonly failed: (error: Error) => void) {}

  /** Runs `task` after all that were pushed before it. */
  push(task: Task): void {
    this.waiting.push(task);
    if (this.draining) return;
    this.draining = true;
    void this.drain();
  }

  /** Like `push`, for a caller that waits. */
  inOrder(task?: Task): Promise<void> {
    return new Promise((resolve) =>
      this.push(async () => {
        await task?.();
        if (!this.halted) resolve();
      }),
    );
  }

  /** Runs `task` at once, beside the queue. */
  aside(task: Task): Promise<void> {
    return new Promise((resolve) => {
      if (this.halted) return;
      const run: Promise<unknown> = task()
        .then(() => this.halted || resolve())
        .catch((error: Error) => this.halt(error))
        .finally(() => this.running.delete(run));
      this.running.add(run);
    });
  }

  async asidesDone(): Promise<void> {
    await Promise.all(this.running);
  }

  private async drain(): Promise<void> {
    // Lets the caller finish its turn, so that all it appends shares one write.
    await Promise.resolve();
    try {
      while (!this.halted && this.waiting.length > 0) await this.waiting.shift()!();
      this.draining = false;
    } catch (error) {
      this.halt(error as Error);
    }
  }

  private halt(error: Error): void {
    if (this.halted) return;
    this.halted = true;
    this.failed(error);
  }
}
