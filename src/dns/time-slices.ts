import { Queue } from '#base';

const TURN_MS = 5;

/** Runs work in order, a few milliseconds of it in each turn, so that a burst of large answers cannot stall consensus. */
export class TimeSlices {
  private readonly waiting = new Queue<() => void>();
  private spentMs = 0;
  private isTurnOpen = false;

  /** `work` must not throw. */
  run<Result>(work: () => Result): Promise<Result> {
    return new Promise((resolve) => {
      this.waiting.push(() => resolve(work()));
      this.drain();
    });
  }

  private drain(): void {
    while (this.waiting.length > 0 && this.spentMs < TURN_MS) {
      const startMs = performance.now();
      this.waiting.shift()!();
      this.spentMs += performance.now() - startMs;
    }
    if (this.isTurnOpen || this.spentMs === 0) return;
    this.isTurnOpen = true;
    setImmediate(() => {
      this.isTurnOpen = false;
      this.spentMs = 0;
      this.drain();
    });
  }
}
