import type { Zxid } from '#base';
import { parentOf } from '#protocol';
import { PRIVATE_ROOT, type Transaction, type TreeView } from '#tree';
import { Problem } from '../core/problem.js';
import type { ConfigFormat } from './config.schemas.js';
import type { KeyRef } from './key-names.js';
import { configRootOf } from './namespace-records.js';

/** Live keys' records lie as their names nest, beneath empty nodes. */
export const KEY_RECORDS = `${PRIVATE_ROOT}/config`;
/** Tombstones lie flat, so that they stand in no other key's way, and they outlive their namespace. */
const TOMBSTONES = `${PRIVATE_ROOT}/config-tombstones`;

/** A key's latest version. The value is not in it, but in the published copy. */
export interface KeyRecord {
  readonly layout: 1;
  readonly version: number;
  readonly revision: Zxid;
  readonly timeMs: number;
  readonly actor: string;
  readonly format: ConfigFormat;
  readonly description: string;
  readonly size: number;
}

const recordPathOf = ({ namespace, key }: KeyRef): string => `${KEY_RECORDS}/${namespace}/${key}`;
const tombstonePathOf = ({ namespace, key }: KeyRef): string => `${TOMBSTONES}/${namespace}/${encodeURIComponent(key)}`;
export const valuePathOf = ({ namespace, key }: KeyRef): string => `${configRootOf(namespace)}/${key}`;

export function refOfRecord(path: string): KeyRef {
  const slash = path.indexOf('/', KEY_RECORDS.length + 1);
  return { namespace: path.slice(KEY_RECORDS.length + 1, slash), key: path.slice(slash + 1) };
}

export const decodeRecord = (data: Buffer | null | undefined): KeyRecord | undefined =>
  data?.length ? (JSON.parse(data.toString()) as KeyRecord) : undefined;

const encodeRecord = (record: KeyRecord): Buffer => Buffer.from(JSON.stringify(record));

export const liveRecord = (tree: TreeView, ref: KeyRef): KeyRecord | undefined =>
  decodeRecord(tree.get(recordPathOf(ref))?.data);

export const tombstone = (tree: TreeView, ref: KeyRef): KeyRecord | undefined =>
  decodeRecord(tree.get(tombstonePathOf(ref))?.data);

export const hasKeys = (tree: TreeView, namespace: string): boolean => tree.has(`${KEY_RECORDS}/${namespace}`);

export function* allRecords(tree: TreeView, path = KEY_RECORDS): Generator<[KeyRef, KeyRecord]> {
  const record = decodeRecord(tree.get(path)?.data);
  if (record) yield [refOfRecord(path), record];
  else for (const name of tree.children(path)) yield* allRecords(tree, `${path}/${name}`);
}

/** For a key that is not live. One that was both a value and a folder could not be exported, nested or read by Spring. */
export function requireFreeName(tree: TreeView, ref: KeyRef): void {
  const refuse = (cause: string): never => {
    throw new Problem('conflict', `"${ref.key}" cannot be created: ${cause}, and no key may lie beneath another`);
  };
  let path = recordPathOf(ref);
  if (tree.has(path)) refuse(`there are keys beneath "${ref.key}/"`);
  while (path !== KEY_RECORDS && !tree.has(path)) path = parentOf(path);
  if (tree.get(path)?.data.length) refuse(`"${refOfRecord(path).key}" is a key`);
}

export function writeKey(transaction: Transaction, ref: KeyRef, record: KeyRecord, value: Buffer): void {
  transaction.put(recordPathOf(ref), encodeRecord(record));
  transaction.put(valuePathOf(ref), value, { readOnly: true });
}

export function buryKey(transaction: Transaction, ref: KeyRef, record: KeyRecord): void {
  transaction.remove(recordPathOf(ref), KEY_RECORDS);
  transaction.remove(valuePathOf(ref), configRootOf(ref.namespace));
  transaction.put(tombstonePathOf(ref), encodeRecord(record));
}

export function removeTombstone(transaction: Transaction, ref: KeyRef): void {
  transaction.remove(tombstonePathOf(ref), TOMBSTONES);
}
