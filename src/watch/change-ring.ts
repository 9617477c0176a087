import { Queue, type Zxid } from '#base';
import type { Item } from './items.js';

export interface RevisionChanges {
  readonly revision: Zxid;
  readonly items: Item[];
}

/** The latest revisions' changes. Every stream reads from here at its own position, so none has a queue. */
export class ChangeRing {
  private revisions = new Queue<RevisionChanges>();
  private bytes = 0;
  /** Every change after this revision is held. */
  private floor: Zxid = 0;
  /** The oldest position that can be read. Positions only rise. */
  start = 0;

  constructor(private readonly bytesMax: number) {}

  get end(): number {
    return this.start + this.revisions.length;
  }

  at(position: number): RevisionChanges | undefined {
    return this.revisions.at(position - this.start);
  }

  /** Returns the revision's position. The newest revision is kept whatever its size. */
  add(revision: Zxid, item: Item): number {
    const newest = this.at(this.end - 1);
    if (newest?.revision === revision) newest.items.push(item);
    else this.revisions.push({ revision, items: [item] });
    this.bytes += item.bytes;
    while (this.bytes > this.bytesMax && this.revisions.length > 1) {
      const oldest = this.revisions.shift()!;
      for (const { bytes } of oldest.items) this.bytes -= bytes;
      this.floor = oldest.revision;
      this.start++;
    }
    return this.end - 1;
  }

  /** Where the changes after this revision begin; null if some of them are no longer held. */
  positionAfter(revision: Zxid): number | null {
    if (revision < this.floor) return null;
    let [low, high] = [this.start, this.end];
    while (low < high) {
      const middle = Math.floor((low + high) / 2);
      if (this.at(middle)!.revision <= revision) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** The newest revision that passes the test, of those from this position on. */
  findLast(from: number, passes: (changes: RevisionChanges) => boolean): RevisionChanges | undefined {
    for (let position = this.end - 1; position >= Math.max(from, this.start); position--) {
      if (passes(this.at(position)!)) return this.at(position);
    }
    return undefined;
  }

  /** The tree has jumped to this revision. Every earlier position, the end included, falls behind `start`. */
  reset(revision: Zxid): void {
    this.start = this.end + 1;
    this.revisions = new Queue();
    this.bytes = 0;
    this.floor = revision;
  }
}
