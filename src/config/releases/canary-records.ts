import { PRIVATE_ROOT, type Transaction, type TreeView } from '#tree';
import { Problem } from '../../core/problem.js';
import type { AuditDraft } from '../../history/audit-recorder.js';
import { readStored, writeStored } from '../../jobs/stored.js';
import { auditTargetOf } from '../key-access.js';
import type { NextVersion } from '../key-writer.js';
import type { CanaryRule } from './canaries.schemas.js';

const CANARIES = `${PRIVATE_ROOT}/config-canaries`;
const CANARIES_PER_NAMESPACE_MAX = 100;
const KEYS_PER_CANARY_MAX = 100;

/** Keys that are tried out together. Each key's own record holds its canary version. */
export interface CanaryRecord {
  /** The revision that started it. */
  readonly id: string;
  readonly keys: readonly string[];
  readonly rule: CanaryRule;
  readonly startedBy: string;
  readonly startedAtMs: number;
}

const pathOf = (namespace: string, id: string): string => `${CANARIES}/${namespace}/${encodeURIComponent(id)}`;

export const canaryIds = (tree: TreeView, namespace: string): string[] => tree.children(`${CANARIES}/${namespace}`);

export const findCanary = (tree: TreeView, namespace: string, id: string): CanaryRecord | undefined =>
  readStored(tree, pathOf(namespace, id));

export const saveCanary = (transaction: Transaction, namespace: string, canary: CanaryRecord): void =>
  writeStored(transaction, pathOf(namespace, canary.id), canary);

export const removeCanary = (transaction: Transaction, namespace: string, id: string): void =>
  transaction.remove(pathOf(namespace, id), CANARIES);

export function requireCanaryFit(tree: TreeView, namespace: string, versions: readonly NextVersion[]): void {
  if (versions.length > KEYS_PER_CANARY_MAX) {
    throw new Problem('too-large', `A canary holds at most ${KEYS_PER_CANARY_MAX} keys`);
  }
  if (canaryIds(tree, namespace).length >= CANARIES_PER_NAMESPACE_MAX) {
    throw new Problem('conflict', `A namespace runs at most ${CANARIES_PER_NAMESPACE_MAX} canaries at once`);
  }
  for (const { ref, live, value, secret } of versions) {
    const unfit = !live ? 'create' : value === null ? 'delete' : secret !== live.secret && 'change the secrecy of';
    if (unfit) throw new Problem('conflict', `A canary only changes values, and cannot ${unfit} "${ref.key}"`);
  }
}

export const canaryEntry = (verb: string, namespace: string, { id, keys, rule }: CanaryRecord): AuditDraft => ({
  action: `canary.${verb}`,
  target: auditTargetOf(namespace, keys),
  detail: `Canary ${id}`,
  after: { keys, rule },
});
