interface Event {
  readonly atMs: number;
  readonly order: number;
  readonly run: () => void;
}

const precedes = (a: Event, b: Event) => a.atMs < b.atMs || (a.atMs === b.atMs && a.order < b.order);

/** Node runs a tick queued from a promise only once no promise callback is left. */
const promisesSettled = () => new Promise((resolve) => process.nextTick(resolve));

/** Simulated time: runs events one at a time, and lets every promise that an event unblocks run before the next. */
export class Scheduler {
  nowMs = 0;
  eventCount = 0;
  /** Runs once an event and its promises are done. */
  afterEvent = () => {};
  private readonly heap: Event[] = [];
  private scheduled = 0;

  after(delayMs: number, run: () => void): void {
    this.at(this.nowMs + delayMs, run);
  }

  at(atMs: number, run: () => void): void {
    const { heap } = this;
    const event = { atMs, order: this.scheduled++, run };
    let slot = heap.length;
    for (; slot > 0 && precedes(event, heap[(slot - 1) >> 1]!); slot = (slot - 1) >> 1)
      heap[slot] = heap[(slot - 1) >> 1]!;
    heap[slot] = event;
  }

  /** Returns false if the time or the events ran out first. */
  async runUntil(done: () => boolean, limitMs = Infinity): Promise<boolean> {
    const deadlineMs = this.nowMs + limitMs;
    await Promise.resolve().then(promisesSettled);
    while (!done()) {
      if (this.heap.length === 0 || this.heap[0]!.atMs > deadlineMs) return false;
      const event = this.takeFirst();
      this.nowMs = event.atMs;
      this.eventCount++;
      event.run();
      await promisesSettled();
      this.afterEvent();
    }
    return true;
  }

  /** Runs events until `promise` settles. */
  async finish<T>(promise: Promise<T>): Promise<T> {
    let settled = false;
    const settle = () => (settled = true);
    promise.then(settle, settle);
    if (!(await this.runUntil(() => settled))) throw new Error('Nothing is left to run, and the promise is pending');
    return promise;
  }

  private takeFirst(): Event {
    const { heap } = this;
    const first = heap[0]!;
    const moved = heap.pop()!;
    if (heap.length === 0) return first;
    let slot = 0;
    for (let child = 1; child < heap.length; slot = child, child = 2 * slot + 1) {
      if (child + 1 < heap.length && precedes(heap[child + 1]!, heap[child]!)) child++;
      if (!precedes(heap[child]!, moved)) break;
      heap[slot] = heap[child]!;
    }
    heap[slot] = moved;
    return first;
  }
}
