import { Queue } from '#base';

/** What a record costs besides its text and values, so that one bound covers both number and size. */
const RECORD_OVERHEAD_BYTES = 1024;
const BATCH_BYTES_MAX = 2 * 2 ** 20;
export const BACKLOG_BYTES_MAX = 192 * 2 ** 20;

/**
 * Records on their way to SQLite. When it is full, the oldest are dropped: in a replay of the log those are the ones
 * that are stored already, and otherwise the member fetches them from a peer.
 */
export class Backlog<Item> {
  private readonly queue = new Queue<{ item: Item; bytes: number }>();
  bytes = 0;
  /** How many were ever added, and how many of those have left. */
  added = 0;
  removed = 0;

  /** Whether a whole batch is waiting. */
  get isLong(): boolean {
    return this.bytes >= BATCH_BYTES_MAX;
  }

  add(item: Item, ownBytes: number): void {
    const bytes = ownBytes + RECORD_OVERHEAD_BYTES;
    this.queue.push({ item, bytes });
    this.bytes += bytes;
    this.added++;
    while (this.bytes > BACKLOG_BYTES_MAX) this.remove();
  }

  takeBatch(): Item[] {
    const batch: Item[] = [];
    const downTo = Math.max(0, this.bytes - BATCH_BYTES_MAX);
    while (this.bytes > downTo) batch.push(this.remove());
    return batch;
  }

  private remove(): Item {
    const { item, bytes } = this.queue.shift() as { item: Item; bytes: number };
    this.bytes -= bytes;
    this.removed++;
    return item;
  }
}
