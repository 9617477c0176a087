// Which config versions are masked or erased. It is in the tree, so every member follows at the same revision.
import type { Zxid } from '#base';
import type { Transaction, TreeView } from '#tree';
import type { KeyRef } from '../config/key-names.js';
import { covers, merged, type Range } from './ranges.js';
import { HISTORY_ROOT, TreeValue } from './tree-state.js';

export const CONCEALED_PATH = `${HISTORY_ROOT}/concealed`;

const nameOf = (kind: string, { namespace, key }: KeyRef): string =>
  `concealed/${kind}/${namespace}/${encodeURIComponent(key)}`;

/** The versions below this one are masked. Null while the key is secret, which masks them all. */
const maskOf = (ref: KeyRef): TreeValue<number | null> => new TreeValue<number | null>(nameOf('masked', ref), 0);

/** A deleted key stays secret. */
export const isSecret = (tree: TreeView, ref: KeyRef): boolean => maskOf(ref).read(tree) === null;

export const isMasked = (tree: TreeView, ref: KeyRef, version: number): boolean =>
  version < (maskOf(ref).read(tree) ?? Infinity);

/** A mask always covers the first version. */
export const wasEverSecret = (tree: TreeView, ref: KeyRef): boolean => isMasked(tree, ref, 1);

export const maskAll = (transaction: Transaction, ref: KeyRef): void => maskOf(ref).write(transaction, null);

/** What was secret stays so: a cleared mark opens only the versions from then on. */
export const unmaskFrom = (transaction: Transaction, ref: KeyRef, version: number): void =>
  maskOf(ref).write(transaction, version);

export interface Erasure extends KeyRef {
  readonly versions: readonly Range[];
}

const erasureOf = ({ namespace, key }: KeyRef): TreeValue<Erasure> =>
  new TreeValue<Erasure>(nameOf('erased', { namespace, key }), { namespace, key, versions: [] });

/** How many erasures there have been, and the revision of the last. */
export const lastErasure = new TreeValue<{ count: number; revision: Zxid }>('concealed/last-erasure', {
  count: 0,
  revision: 0,
});

export const isErased = (tree: TreeView, ref: KeyRef, version: number): boolean =>
  covers(erasureOf(ref).read(tree).versions, version);

export function markErased(transaction: Transaction, ref: KeyRef, versions: readonly Range[]): void {
  const before = erasureOf(ref).read(transaction);
  erasureOf(ref).write(transaction, { ...before, versions: merged([...before.versions, ...versions]) });
  lastErasure.write(transaction, { count: lastErasure.read(transaction).count + 1, revision: transaction.zxid });
}

export function allErasures(tree: TreeView): Erasure[] {
  const root = `${CONCEALED_PATH}/erased`;
  return tree
    .children(root)
    .flatMap((namespace) =>
      tree
        .children(`${root}/${namespace}`)
        .map((key) => erasureOf({ namespace, key: decodeURIComponent(key) }).read(tree)),
    );
}
