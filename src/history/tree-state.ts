import { PRIVATE_ROOT, type Transaction, type TreeView } from '#tree';
import type { KeyCut, Stream, StreamRanges } from './db/rows.js';
import type { Range } from './ranges.js';
import { FIRST_HASH } from './records.js';
import type { HistorySettings } from './settings.schemas.js';

export const HISTORY_ROOT = `${PRIVATE_ROOT}/history`;

/** One JSON value in the private tree. */
export class TreeValue<Value> {
  readonly path: string;

  constructor(
    name: string,
    private readonly initial: Value,
  ) {
    this.path = `${HISTORY_ROOT}/${name}`;
  }

  read(tree: TreeView): Value {
    const node = tree.get(this.path);
    return node ? (JSON.parse(node.data.toString()) as Value) : this.initial;
  }

  write(transaction: Transaction, value: Value): void {
    transaction.put(this.path, Buffer.from(JSON.stringify(value)));
  }
}

/** A place in the audit chain. */
export interface Link {
  readonly sequence: number;
  readonly hash: string;
}

export const auditHead = new TreeValue<Link>('audit-head', { sequence: 0, hash: FIRST_HASH });
export const timelineHead = new TreeValue('timeline-head', 0);

export const historySettings = new TreeValue<HistorySettings>('settings', {
  audit: { maxAgeDays: null, maxEntries: null },
  configVersions: { maxAgeDays: null, maxPerKey: null },
  timeline: { maxAgeDays: null, maxEntries: 200_000 },
  auditedPaths: [],
});

/** Ranges that no member has any more, and that an administrator has given up. */
export const lostRanges = new TreeValue<StreamRanges>('lost', { audit: [], timeline: [] });

/** The leader decides what retention removes and writes it beneath this path, so all members remove the same. */
export const TRIMMED_PATH = `${HISTORY_ROOT}/trimmed`;

export const trimmedThrough = new TreeValue<Record<Stream, number>>('trimmed/streams', { audit: 0, timeline: 0 });

export const keyCut = (namespace: string, key: string): TreeValue<KeyCut> =>
  new TreeValue(`trimmed/keys/${namespace}/${encodeURIComponent(key)}`, { namespace, key, version: 0, revision: 0 });

export const namespacesWithCuts = (tree: TreeView): string[] => tree.children(`${TRIMMED_PATH}/keys`);

export const keysWithCuts = (tree: TreeView, namespace: string): string[] =>
  tree.children(`${TRIMMED_PATH}/keys/${namespace}`).map(decodeURIComponent);

export const headOf = (tree: TreeView, stream: Stream): number =>
  stream === 'audit' ? auditHead.read(tree).sequence : timelineHead.read(tree);

/** The sequence numbers of the stream's records that retention keeps. */
export const keptRange = (tree: TreeView, stream: Stream): Range => ({
  first: trimmedThrough.read(tree)[stream] + 1,
  last: headOf(tree, stream),
});

/** What every member must have. It reaches below the audit's kept range, because config versions outlive entries. */
export const owedRange = (tree: TreeView, stream: Stream): Range =>
  stream === 'audit' ? { first: 1, last: headOf(tree, stream) } : keptRange(tree, stream);

/** Tells this cluster's history from any other's. Null until there is some. */
export function lineageOf(tree: TreeView): string | null {
  const root = tree.get(HISTORY_ROOT);
  return root ? `${root.created}-${root.createdAtMs}` : null;
}
