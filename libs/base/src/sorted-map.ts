const CHUNK_ENTRIES_MAX = 256;

/**
 * Neighbouring entries. A change makes it a new object, so what is derived from it can be kept in a WeakMap. The new
 * object takes over the arrays, unless the old one was captured.
 */
export interface Chunk<Value> {
  readonly keys: string[];
  readonly values: Value[];
}

const captured = new WeakSet<Chunk<unknown>>();

/** How many of `length` ascending keys come before `key`. */
function countBelow(length: number, keyAt: (index: number) => string, key: string): number {
  let low = 0;
  let high = length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (keyAt(middle) < key) low = middle + 1;
    else high = middle;
  }
  return low;
}

const placeIn = ({ keys }: Chunk<unknown>, key: string): number => countBelow(keys.length, (at) => keys[at]!, key);

/** A map in key order. It is held in short chunks, so that a change moves few entries however many there are. */
export class SortedMap<Value> {
  /** In order, and none is empty. Only the map may change them. */
  readonly chunks: Chunk<Value>[] = [];
  size = 0;

  get(key: string): Value | undefined {
    const chunk = this.chunks[this.chunkIndexOf(key)];
    if (!chunk) return undefined;
    const at = placeIn(chunk, key);
    return chunk.keys[at] === key ? chunk.values[at] : undefined;
  }

  set(key: string, value: Value): void {
    const index = this.chunkIndexOf(key);
    const chunk = this.renew(index);
    const at = placeIn(chunk, key);
    if (chunk.keys[at] === key) {
      chunk.values[at] = value;
      return;
    }
    chunk.keys.splice(at, 0, key);
    chunk.values.splice(at, 0, value);
    this.size++;
    if (chunk.keys.length <= CHUNK_ENTRIES_MAX) return;
    const half = CHUNK_ENTRIES_MAX / 2;
    this.chunks.splice(index + 1, 0, { keys: chunk.keys.splice(half), values: chunk.values.splice(half) });
  }

  delete(key: string): void {
    const index = this.chunkIndexOf(key);
    const found = this.chunks[index];
    if (!found) return;
    const at = placeIn(found, key);
    if (found.keys[at] !== key) return;
    const chunk = this.renew(index);
    chunk.keys.splice(at, 1);
    chunk.values.splice(at, 1);
    this.size--;
    if (chunk.keys.length === 0) this.chunks.splice(index, 1);
  }

  /** The entries whose keys start with `prefix` and come after `after`. Do not change the map while iterating. */
  *entries(prefix = '', after?: string): Generator<[key: string, value: Value]> {
    const from = after !== undefined && after > prefix ? after : prefix;
    for (let index = this.chunkIndexOf(from); index < this.chunks.length; index++) {
      const chunk = this.chunks[index]!;
      for (let at = placeIn(chunk, from); at < chunk.keys.length; at++) {
        const key = chunk.keys[at]!;
        if (!key.startsWith(prefix)) return;
        if (key !== after) yield [key, chunk.values[at]!];
      }
    }
  }

  /** The chunks as they are now, which no later change alters. It copies no entry. */
  capture(): readonly Chunk<Value>[] {
    for (const chunk of this.chunks) captured.add(chunk);
    return [...this.chunks];
  }

  private renew(index: number): Chunk<Value> {
    const chunk = this.chunks[index];
    if (chunk && captured.has(chunk))
      return (this.chunks[index] = { keys: [...chunk.keys], values: [...chunk.values] });
    return (this.chunks[index] = { keys: chunk?.keys ?? [], values: chunk?.values ?? [] });
  }

  /** The first chunk that does not end before `key`, or else the last. */
  private chunkIndexOf(key: string): number {
    return countBelow(this.chunks.length - 1, (index) => this.chunks[index]!.keys.at(-1)!, key);
  }
}
