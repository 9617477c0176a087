import type { Zxid } from '#base';
import { PRIVATE_ROOT, type Transaction, type TreeView } from '#tree';
import { Problem } from '../core/problem.js';
import type { ConfigFormat } from './config.schemas.js';
import type { KeyRef } from './key-names.js';
import { configRootOf } from './namespace-records.js';
import type { Audience } from './releases/audience.js';

/** Live keys' records lie as their names nest, beneath empty nodes. */
export const KEY_RECORDS = `${PRIVATE_ROOT}/config`;
/** Tombstones lie flat, so that they stand in no other key's way, and they outlive their namespace. */
const TOMBSTONES = `${PRIVATE_ROOT}/config-tombstones`;
/** The values that have no published copy: secrets and canaries. */
export const PRIVATE_VALUES = `${PRIVATE_ROOT}/config-values`;

/** One version of a key. The value is not in it, but at `valuePathOf`. */
export interface VersionRecord {
  readonly layout: 1;
  readonly version: number;
  readonly revision: Zxid;
  readonly timeMs: number;
  readonly actor: string;
  readonly format: ConfigFormat;
  readonly description: string;
  readonly size: number;
  /** The value is sealed. A tombstone keeps the mark. */
  readonly secret?: true | undefined;
  /** Set on a canary's version. */
  readonly audience?: Audience | undefined;
}

/** A key's stable version, or its deletion. */
export interface KeyRecord extends VersionRecord {
  readonly canary?: VersionRecord | undefined;
}

const recordPathOf = ({ namespace, key }: KeyRef): string => `${KEY_RECORDS}/${namespace}/${key}`;
const tombstonePathOf = ({ namespace, key }: KeyRef): string => `${TOMBSTONES}/${namespace}/${encodeURIComponent(key)}`;
const isPublished = ({ secret, audience }: VersionRecord): boolean => !secret && !audience;

export function valuePathOf({ namespace, key }: KeyRef, record: VersionRecord): string {
  if (isPublished(record)) return `${configRootOf(namespace)}/${key}`;
  return `${PRIVATE_VALUES}/${namespace}/${record.audience ? 'canary' : 'secret'}/${encodeURIComponent(key)}`;
}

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

/** The key's highest version, be it stable, a canary's or a deletion; 0 if it never existed. */
export function latestVersion(tree: TreeView, ref: KeyRef): number {
  const record = liveRecord(tree, ref) ?? tombstone(tree, ref);
  return (record?.canary ?? record)?.version ?? 0;
}

function hasKeysBut(tree: TreeView, path: string, leaving: ReadonlySet<string>): boolean {
  const { data, childCount } = tree.get(path)!;
  if (data.length > 0) return !leaving.has(refOfRecord(path).key);
  return childCount > leaving.size || tree.children(path).some((name) => hasKeysBut(tree, `${path}/${name}`, leaving));
}

/**
 * For a key that is not live, in a change that deletes the keys `leaving` and sets those `arriving`. One that was both
 * a value and a folder could not be exported, nested or read by Spring.
 */
export function requireFreeName(
  tree: TreeView,
  ref: KeyRef,
  leaving: ReadonlySet<string>,
  arriving: ReadonlySet<string>,
): void {
  const { namespace, key } = ref;
  const refuse = (cause: string): never => {
    throw new Problem('conflict', `"${key}" cannot be created: ${cause}, and no key may lie beneath another`, { key });
  };
  const path = recordPathOf(ref);
  if (tree.has(path) && hasKeysBut(tree, path, leaving)) refuse(`there are keys beneath "${key}/"`);
  for (let end = key.indexOf('/'); end > 0; end = key.indexOf('/', end + 1)) {
    const above = key.slice(0, end);
    const stays = !leaving.has(above) && tree.get(recordPathOf({ namespace, key: above }))?.data.length;
    if (stays || arriving.has(above)) refuse(`"${above}" is a key`);
  }
}

/** The one place where a value is read from the tree. `record` is a live key's, or its canary's. */
export const readValue = (tree: TreeView, ref: KeyRef, record: VersionRecord): Buffer =>
  tree.get(valuePathOf(ref, record))!.data;

function removeValue(transaction: Transaction, ref: KeyRef, record: VersionRecord): void {
  transaction.remove(valuePathOf(ref, record), isPublished(record) ? configRootOf(ref.namespace) : PRIVATE_VALUES);
}

/** The one place where a value is stored. A canary's version goes beside the `live` one, and any other replaces it. */
export function writeKey(
  transaction: Transaction,
  ref: KeyRef,
  record: VersionRecord,
  value: Buffer,
  live: KeyRecord | undefined,
): void {
  transaction.put(recordPathOf(ref), encodeRecord(record.audience ? { ...live!, canary: record } : record));
  if (live && !record.audience) {
    if (live.canary) removeValue(transaction, ref, live.canary);
    if (isPublished(live) !== isPublished(record)) removeValue(transaction, ref, live);
  }
  transaction.put(valuePathOf(ref, record), value, { readOnly: isPublished(record) });
}

export function buryKey(transaction: Transaction, ref: KeyRef, record: VersionRecord, live: KeyRecord): void {
  transaction.remove(recordPathOf(ref), KEY_RECORDS);
  removeValue(transaction, ref, live);
  transaction.put(tombstonePathOf(ref), encodeRecord(record));
}

export function removeTombstone(transaction: Transaction, ref: KeyRef): void {
  transaction.remove(tombstonePathOf(ref), TOMBSTONES);
}
