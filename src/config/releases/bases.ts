import type { TreeView } from '#tree';
import { Problem } from '../../core/problem.js';
import type { Proposal } from '../edits.js';
import { latestVersion } from '../key-records.js';
import type { Planner } from '../planner.js';
import type { ReleaseRecord } from './release-records.js';

type Basis = Pick<ReleaseRecord, 'keys' | 'operation' | 'bases'>;

/**
 * What a proposal builds on now. A key of the `earlier` edition keeps its base unless its edit has a condition, so that
 * editing a draft never overwrites a version that its author has not seen.
 */
export function basisOf(tree: TreeView, planner: Planner, proposal: Proposal, earlier?: Basis): Basis {
  const { namespace } = proposal;
  if (!('edits' in proposal)) {
    const { operation, input } = proposal;
    const defined = planner.operation(operation);
    return { operation, keys: defined.keys(tree, namespace, input), bases: [defined.base(tree, namespace, input)] };
  }
  const kept = new Map(earlier?.keys.map((key, index) => [key, earlier.bases[index]]));
  const bases = proposal.edits.map(
    ({ key, match, noneMatch }) =>
      ((match ?? noneMatch) ? undefined : kept.get(key)) ?? latestVersion(tree, { namespace, key }),
  );
  return { operation: null, keys: proposal.edits.map(({ key }) => key), bases };
}

export function requireBases(tree: TreeView, planner: Planner, { keys, bases }: Basis, proposal: Proposal): void {
  const now = basisOf(tree, planner, proposal).bases;
  const moved = bases.findIndex((base, index) => base !== now[index]);
  if (moved < 0) return;
  if (!('edits' in proposal)) throw new Problem('conflict', `What ${proposal.operation} builds on has changed since`);
  const key = keys[moved];
  const base = bases[moved] === 0 ? 'did not exist' : `was at version ${bases[moved]}`;
  throw new Problem('conflict', `The base has moved: "${key}" ${base}, and is now at version ${now[moved]}`, { key });
}
