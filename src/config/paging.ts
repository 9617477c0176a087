import { setImmediate as nextTurn } from 'node:timers/promises';

const TURN_MS = 5;

/**
 * The first `limit` items that `itemOf` makes of named entries; `next` names the last of them if there are more. Other
 * work runs every few milliseconds, and since that may commit, the entries are asked for anew after each pause.
 */
export async function pageOf<Entry, Item>(
  entriesAfter: (after: string | undefined) => Iterable<readonly [name: string, entry: Entry]>,
  { after, limit }: { readonly after?: string | undefined; readonly limit: number },
  itemOf: (name: string, entry: Entry) => Item | null,
): Promise<{ items: Item[]; next: string | null }> {
  const items: Item[] = [];
  let last: string | null = null;
  turns: for (; ; await nextTurn()) {
    const pauseAtMs = performance.now() + TURN_MS;
    for (const [name, entry] of entriesAfter(after)) {
      const item = itemOf(name, entry);
      if (item !== null) {
        if (items.length === limit) return { items, next: last };
        items.push(item);
        last = name;
      }
      after = name;
      if (performance.now() > pauseAtMs) continue turns;
    }
    return { items, next: null };
  }
}
