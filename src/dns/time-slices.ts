import { Queue } from '#base';

const TURN_MS = 5;

/** Runs work in order, for a few milliseconds of each turn, so that a burst of queries cannot stall consensus. */
export class TimeSlices {
  private readonly waiting = new Queue<() => void>();
  private pauseAtMs: number | null = null;

  /** `work` must not throw. */
  run<Result>(work: () => Result): Promise<Result> {
    return new Promise((resolve) => {
      this.waiting.push(() => resolve(work()));
      this.drain();
    });
  }

  private drain(): void {
    if (this.pauseAtMs === null) {
      this.pauseAtMs = performance.now() + TURN_MS;
      setImmediate(() => {
        this.pauseAtMs = null;
        if (this.waiting.length > 0) this.drain();
      });
    }
    while (this.waiting.length > 0 && performance.now() < this.pauseAtMs) this.waiting.shift()!();
  }
}
