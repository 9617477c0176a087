import { IntColumns, ObjectColumn } from './columns.js';

/** A small number that stands for a path while the path is in its index. */
export type Slot = number;
export const NO_SLOT: Slot = -1;

const HASH = 0;
/** The next slot in the same bucket, or in the free list. */
const NEXT = 1;
const SLASH = 0x2f;

/** Unknown to clients, so that they cannot choose paths that collide. No order depends on it. */
const SEED = (Math.random() * 2 ** 32) | 0;

/** Looked up once: in a `vm` context, as under Jest, each use of a global is a slow call. */
const { imul } = Math;

function mix(hash: number, code: number): number {
  const product = imul(hash ^ code, 0x9e3779b1);
  return product ^ (product >>> 15);
}

function hashOf(path: string): number {
  let hash = SEED;
  for (let at = 0; at < path.length; at++) hash = mix(hash, path.charCodeAt(at));
  return hash;
}

/**
 * Numbers paths, by linear hashing. A large `Map` would not do: it rehashes all at once, which stalls the thread, and
 * it slows down without limit when one key is added and deleted again and again, as a lock's node is.
 */
export class PathIndex {
  size = 0;
  /** Every slot in use is below this. */
  end = 0;
  private readonly paths = new ObjectColumn<string>();
  private readonly links = new IntColumns(2);
  private readonly heads = new IntColumns(1);
  private firstFree = NO_SLOT;
  /** There are `round + split` buckets; those below `split` already use one more bit of the hash. */
  private round = 1;
  private split = 0;

  constructor() {
    this.heads.set(0, 0, NO_SLOT);
  }

  /** Undefined for a free slot. */
  pathAt(slot: Slot): string | undefined {
    return this.paths.get(slot);
  }

  find(path: string): Slot {
    return this.probe(path, path.length, hashOf(path));
  }

  findOrAdd(path: string): Slot {
    const hash = hashOf(path);
    let slot = this.probe(path, path.length, hash);
    if (slot !== NO_SLOT) return slot;
    slot = this.firstFree;
    if (slot === NO_SLOT) slot = this.end++;
    else this.firstFree = this.links.get(slot, NEXT);
    this.paths.set(slot, path);
    this.links.set(slot, HASH, hash);
    this.link(slot);
    if (++this.size > this.round + this.split) this.splitBucket();
    return slot;
  }

  remove(slot: Slot): void {
    const { links, heads } = this;
    const bucket = this.bucketOf(links.get(slot, HASH));
    let before = heads.get(bucket, 0);
    if (before === slot) {
      heads.set(bucket, 0, links.get(slot, NEXT));
    } else {
      while (links.get(before, NEXT) !== slot) before = links.get(before, NEXT);
      links.set(before, NEXT, links.get(slot, NEXT));
    }
    this.paths.set(slot, undefined);
    links.set(slot, NEXT, this.firstFree);
    this.firstFree = slot;
    this.size--;
  }

  /** The slots of the paths above `path`, the root left out, found in one pass however deep the path is. */
  ancestors(path: string): Slot[] {
    const slots: Slot[] = [];
    let hash = SEED;
    for (let at = 0; at < path.length; at++) {
      const code = path.charCodeAt(at);
      const slot = code === SLASH && at > 0 ? this.probe(path, at, hash) : NO_SLOT;
      if (slot !== NO_SLOT) slots.push(slot);
      hash = mix(hash, code);
    }
    return slots;
  }

  private probe(path: string, length: number, hash: number): Slot {
    const { links } = this;
    for (let slot = this.heads.get(this.bucketOf(hash), 0); slot !== NO_SLOT; slot = links.get(slot, NEXT)) {
      if (links.get(slot, HASH) !== hash) continue;
      if (this.paths.get(slot) === (length === path.length ? path : path.slice(0, length))) return slot;
    }
    return NO_SLOT;
  }

  private bucketOf(hash: number): number {
    const bucket = hash & (this.round - 1);
    return bucket < this.split ? hash & (2 * this.round - 1) : bucket;
  }

  private link(slot: Slot): void {
    const bucket = this.bucketOf(this.links.get(slot, HASH));
    this.links.set(slot, NEXT, this.heads.get(bucket, 0));
    this.heads.set(bucket, 0, slot);
  }

  private splitBucket(): void {
    let slot = this.heads.get(this.split, 0);
    this.heads.set(this.split, 0, NO_SLOT);
    this.heads.set(this.split + this.round, 0, NO_SLOT);
    if (++this.split === this.round) {
      this.round *= 2;
      this.split = 0;
    }
    while (slot !== NO_SLOT) {
      const next = this.links.get(slot, NEXT);
      this.link(slot);
      slot = next;
    }
  }
}
