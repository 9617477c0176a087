import { PRIVATE_ROOT, type Transaction, type TreeView } from '#tree';
import { Problem } from '../../core/problem.js';
import type { Origin } from '../../core/znode-store.js';
import { readStored, removeSubtree, writeStored } from '../../jobs/stored.js';
import type { EditsProposal, OperationProposal, PreparedEdit, Proposal } from '../edits.js';
import type { CanaryRule } from './canaries.schemas.js';
import type { ReleaseStatus } from './releases.schemas.js';

const RELEASES = `${PRIVATE_ROOT}/config-releases`;
const ENDED_KEPT_MAX = 100;

/** A draft or a scheduled release. What it proposes lies beneath it, and goes when it ends. */
export interface ReleaseRecord {
  readonly namespace: string;
  /** The revision that made it. */
  readonly id: string;
  readonly status: ReleaseStatus;
  /** Rises with each edit. An approval is for one edition. */
  readonly edition: number;
  /** None for an operation on the whole namespace. */
  readonly keys: readonly string[];
  readonly operation: string | null;
  /** What it builds on: each key's latest version, or the operation's one base. */
  readonly bases: readonly (string | number | null)[];
  /** Whoever last edited it. The versions are made in that name. */
  readonly author: Origin;
  /** Everyone who has had a hand in it, and so may not approve it. */
  readonly persons: readonly string[];
  readonly createdAtMs: number;
  readonly atMs: number | null;
  readonly needsApproval: boolean;
  readonly approval: { readonly by: string; readonly timeMs: number } | null;
  /** The number of the job that releases it, while it is scheduled. */
  readonly job: number | null;
  readonly ending: Ending | null;
}

export interface Ending {
  readonly by: string;
  readonly timeMs: number;
  readonly revision: string;
  readonly cause: string | null;
}

export interface HeldEdit extends Omit<PreparedEdit, 'value'> {
  /** Where its value lies in the one node that holds all the values; null for a deletion. */
  readonly span: readonly [start: number, end: number] | null;
}

/** A proposal with no values. */
export type HeldProposal = OperationProposal | (Omit<EditsProposal, 'edits'> & { readonly edits: readonly HeldEdit[] });

type ReleaseRef = Pick<ReleaseRecord, 'namespace' | 'id'>;
type Shelf = 'open' | 'ended';

const shelfPath = (namespace: string, shelf: Shelf): string => `${RELEASES}/${namespace}/${shelf}`;
const pathOf = ({ namespace, id }: ReleaseRef, shelf: Shelf): string =>
  `${shelfPath(namespace, shelf)}/${encodeURIComponent(id)}`;
const proposalPath = (ref: ReleaseRef): string => `${pathOf(ref, 'open')}/proposal`;
const valuesPath = (ref: ReleaseRef): string => `${pathOf(ref, 'open')}/values`;

export const releaseIds = (tree: TreeView, namespace: string, shelf: Shelf): string[] =>
  tree.children(shelfPath(namespace, shelf));

export const allOpenReleases = (tree: TreeView): ReleaseRef[] =>
  tree.children(RELEASES).flatMap((namespace) => releaseIds(tree, namespace, 'open').map((id) => ({ namespace, id })));

export const findRelease = (tree: TreeView, ref: ReleaseRef): ReleaseRecord | undefined =>
  readStored<ReleaseRecord>(tree, pathOf(ref, 'open')) ?? readStored(tree, pathOf(ref, 'ended'));

export function requireRelease(tree: TreeView, ref: ReleaseRef): ReleaseRecord {
  const release = findRelease(tree, ref);
  if (!release) throw new Problem('not-found', `There is no release ${ref.id} in the namespace "${ref.namespace}"`);
  return release;
}

export function saveRelease(transaction: Transaction, release: ReleaseRecord): void {
  if (!release.ending) return writeStored(transaction, pathOf(release, 'open'), release);
  removeSubtree(transaction, pathOf(release, 'open'));
  const shelf = shelfPath(release.namespace, 'ended');
  const ended = transaction.children(shelf).map((id) => `${shelf}/${id}`);
  if (ended.length >= ENDED_KEPT_MAX) {
    transaction.remove(ended.reduce((a, b) => (transaction.get(a)!.created < transaction.get(b)!.created ? a : b)));
  }
  writeStored(transaction, pathOf(release, 'ended'), release);
}

export const removeReleases = (transaction: Transaction, namespace: string): void =>
  removeSubtree(transaction, `${RELEASES}/${namespace}`);

export function saveProposal(transaction: Transaction, ref: ReleaseRef, proposal: Proposal): void {
  if (!('edits' in proposal)) return writeStored(transaction, proposalPath(ref), proposal);
  let end = 0;
  const edits = proposal.edits.map(({ value, ...edit }) =>
    Object.assign(edit, { span: value && ([end, (end += value.length)] as const) }),
  );
  writeStored<HeldProposal>(transaction, proposalPath(ref), { ...proposal, edits });
  transaction.put(valuesPath(ref), Buffer.concat(proposal.edits.flatMap(({ value }) => value ?? [])));
}

/** For a change of the canary's rule alone, which leaves the values where they are. */
export const saveRule = (transaction: Transaction, ref: ReleaseRef, canary: CanaryRule | undefined): void =>
  writeStored(transaction, proposalPath(ref), { ...heldProposal(transaction, ref), canary });

/** Undefined once the release has ended. */
export const heldProposal = (tree: TreeView, ref: ReleaseRef): HeldProposal | undefined =>
  readStored(tree, proposalPath(ref));

/** For an open release. */
export function readProposal(tree: TreeView, ref: ReleaseRef): Proposal {
  const held = heldProposal(tree, ref)!;
  if (!('edits' in held)) return held;
  const { data } = tree.get(valuesPath(ref))!;
  const edits = held.edits.map((edit) => Object.assign(edit, { value: edit.span && data.subarray(...edit.span) }));
  return { ...held, edits };
}
