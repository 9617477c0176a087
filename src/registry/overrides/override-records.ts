import { hash } from 'node:crypto';
import type { Transaction, TreeView } from '#tree';
import { Problem } from '../../core/problem.js';
import { decodeStored, readStored, writeStored } from '../../jobs/stored.js';
import { recordsOf } from '../instance-paths.js';
import type { Endpoint, ServicePath } from '../registry.schemas.js';
import type { Override } from './overrides.schemas.js';

const SERVICE_OVERRIDES_MAX = 5000;
const KEPT_VACANT_MS = 7 * 24 * 3600_000;

export interface OverrideRecord extends Override {
  readonly setBy: string;
  readonly setAtMs: number;
}

const rootOf = (namespace: string): string => `${recordsOf(namespace)}/overrides`;
const folderOf = ({ namespace, service }: ServicePath): string => `${rootOf(namespace)}/${service}`;

export const endpointKey = ({ address, port }: Endpoint): string => `${address.toLowerCase()}:${port}`;

/** A digest, because a ZooKeeper client's address can be any text. */
const pathOf = (service: ServicePath, endpoint: Endpoint): string =>
  `${folderOf(service)}/${hash('sha256', endpointKey(endpoint), 'base64url')}`;

export const readOverride = (tree: TreeView, service: ServicePath, endpoint: Endpoint): OverrideRecord | undefined =>
  tree.has(folderOf(service)) ? readStored(tree, pathOf(service, endpoint)) : undefined;

/** One that overrides nothing is not kept. */
export function writeOverride(transaction: Transaction, service: ServicePath, record: OverrideRecord): void {
  if (!record.drained && record.weight === null) return removeOverride(transaction, service, record);
  const path = pathOf(service, record);
  if (!transaction.has(path) && (transaction.get(folderOf(service))?.childCount ?? 0) >= SERVICE_OVERRIDES_MAX) {
    throw new Problem('conflict', `A service holds at most ${SERVICE_OVERRIDES_MAX} overrides; clear some first`);
  }
  writeStored(transaction, path, record);
}

export function removeOverride(transaction: Transaction, service: ServicePath, endpoint: Endpoint): void {
  transaction.remove(pathOf(service, endpoint), rootOf(service.namespace));
}

/** A record lapses by the time of its last write, so this starts its days anew. */
export function touchOverride(transaction: Transaction, service: ServicePath, endpoint: Endpoint): void {
  const record = readOverride(transaction, service, endpoint);
  if (record) writeOverride(transaction, service, record);
}

/** When the override lapses unless an instance is at its endpoint; undefined if there is none. */
export function lapseTimeOf(tree: TreeView, service: ServicePath, endpoint: Endpoint): number | undefined {
  const node = tree.get(pathOf(service, endpoint));
  return node && node.modifiedAtMs + KEPT_VACANT_MS;
}

export const overridesOf = (tree: TreeView, service: ServicePath): (OverrideRecord & { lapsesAtMs: number })[] =>
  tree.children(folderOf(service)).map((name) => {
    const { data, modifiedAtMs } = tree.get(`${folderOf(service)}/${name}`)!;
    return { ...decodeStored<OverrideRecord>(data), lapsesAtMs: modifiedAtMs + KEPT_VACANT_MS };
  });

export const servicesWithOverrides = (tree: TreeView, namespace: string): string[] => tree.children(rootOf(namespace));
