import { Injectable } from '@nestjs/common';
import { SortedMap, type Zxid } from '#base';
import { ZnodeStore, type Commit } from '../core/znode-store.js';
import type { KeyRef } from './key-names.js';
import {
  allRecords,
  decodeRecord,
  KEY_RECORDS,
  refOfRecord,
  tombstone,
  valuePathOf,
  type KeyRecord,
} from './key-records.js';
import { PUBLISHED_NAMESPACES } from './namespace-records.js';

/** One version of a key. */
export interface KeyState {
  readonly version: number;
  readonly revision: Zxid;
  readonly format: string;
  /** Null for a deletion. */
  readonly value: Buffer | null;
}

export interface ConfigChange extends KeyRef {
  /** Null if the key was not live. */
  readonly before: KeyState | null;
  readonly after: KeyState;
}

const stateOf = ({ version, revision, format }: KeyRecord, value: Buffer | null): KeyState => ({
  version,
  revision,
  format,
  value,
});

/** This member's live keys, in name order. Values stay in the tree. */
@Injectable()
export class ConfigIndex {
  private readonly namespaces = new Map<string, SortedMap<KeyRecord>>();
  private readonly listeners: ((change: ConfigChange) => void)[] = [];

  constructor(private readonly store: ZnodeStore) {
    store.listen({
      prefixes: [`${KEY_RECORDS}/`, `${PUBLISHED_NAMESPACES}/`],
      committed: (commit) => this.apply(commit),
      reset: () => this.rebuild(),
    });
  }

  /** The listener runs on the apply path. */
  onChange(listener: (change: ConfigChange) => void): void {
    this.listeners.push(listener);
  }

  record({ namespace, key }: KeyRef): KeyRecord | undefined {
    return this.namespaces.get(namespace)?.get(key);
  }

  /** `record` is the key's live one. */
  state(ref: KeyRef, record: KeyRecord): KeyState {
    return stateOf(record, this.store.tree.get(valuePathOf(ref))!.data);
  }

  /** Valid until the next commit. */
  entries(namespace: string, prefix: string, after?: string): Iterable<[key: string, record: KeyRecord]> {
    return this.namespaces.get(namespace)?.entries(prefix, after) ?? [];
  }

  private apply({ changes }: Commit): void {
    let valuesBefore: Map<string, Buffer | null> | undefined;
    for (const { path, before, after } of changes) {
      if (!path.startsWith(KEY_RECORDS) || !(before?.length || after?.length)) continue;
      const ref = refOfRecord(path);
      const [previous, live] = [this.record(ref), decodeRecord(after)];
      this.set(ref, live);
      valuesBefore ??= new Map(changes.toReversed().map((change) => [change.path, change.before]));
      const change = {
        namespace: ref.namespace,
        key: ref.key,
        before: previous ? stateOf(previous, valuesBefore.get(valuePathOf(ref))!) : null,
        after: live ? this.state(ref, live) : stateOf(tombstone(this.store.tree, ref)!, null),
      };
      for (const listener of this.listeners) listener(change);
    }
  }

  private rebuild(): void {
    this.namespaces.clear();
    for (const [ref, record] of allRecords(this.store.tree)) this.set(ref, record);
  }

  private set({ namespace, key }: KeyRef, record: KeyRecord | undefined): void {
    const keys = this.namespaces.get(namespace) ?? new SortedMap();
    if (record) keys.set(key, record);
    else keys.delete(key);
    if (keys.size > 0) this.namespaces.set(namespace, keys);
    else this.namespaces.delete(namespace);
  }
}
