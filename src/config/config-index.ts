import { Injectable } from '@nestjs/common';
import { SortedMap, type Zxid } from '#base';
import { ZnodeStore, type Commit } from '../core/znode-store.js';
import type { KeyRef } from './key-names.js';
import {
  allRecords,
  decodeRecord,
  KEY_RECORDS,
  PRIVATE_VALUES,
  readValue,
  refOfRecord,
  tombstone,
  valuePathOf,
  type KeyRecord,
  type VersionRecord,
} from './key-records.js';
import { PUBLISHED_NAMESPACES } from './namespace-records.js';
import { selects, type Audience, type ConfigClient } from './releases/audience.js';

/** One version of a key. */
export interface KeyState {
  readonly version: number;
  readonly revision: Zxid;
  readonly format: string;
  /** Null for a deletion. */
  readonly value: Buffer | null;
  /** The value is sealed. */
  readonly secret?: true | undefined;
  /** Set on a canary's version, which is only for the clients that it `selects`. */
  readonly audience?: Audience | undefined;
}

export interface ConfigChange extends KeyRef {
  /** The stable version until now; null if the key was not live. */
  readonly before: KeyState | null;
  /** The canary's version until now, if there was one. */
  readonly canaryBefore: KeyState | null;
  /** The new version. If it has an audience, nothing has changed for the other clients. */
  readonly after: KeyState;
}

const stateOf = ({ version, revision, format, secret, audience }: VersionRecord, value: Buffer | null): KeyState => ({
  version,
  revision,
  format,
  value,
  secret,
  audience,
});

/** The version of a key that a client should see. Pass it to `ConfigIndex.state` for the value. */
export const versionFor = (record: KeyRecord, client: ConfigClient | undefined): VersionRecord =>
  record.canary && client && selects(record.canary.audience, client) ? record.canary : record;

/** This member's live keys, in name order. Values stay in the tree. */
@Injectable()
export class ConfigIndex {
  private readonly namespaces = new Map<string, SortedMap<KeyRecord>>();
  private readonly listeners: ((change: ConfigChange) => void)[] = [];

  constructor(private readonly store: ZnodeStore) {
    store.listen({
      prefixes: [`${KEY_RECORDS}/`, `${PUBLISHED_NAMESPACES}/`, `${PRIVATE_VALUES}/`],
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

  /** `record` is the key's live one, or its canary's. */
  state(ref: KeyRef, record: VersionRecord): KeyState {
    return stateOf(record, readValue(this.store.tree, ref, record));
  }

  /** Valid until the next commit. */
  entries(namespace: string, prefix: string, after?: string): Iterable<[key: string, record: KeyRecord]> {
    return this.namespaces.get(namespace)?.entries(prefix, after) ?? [];
  }

  private apply({ changes }: Commit): void {
    let valuesBefore: Map<string, Buffer | null> | undefined;
    const stateBefore = (ref: KeyRef, record: VersionRecord | undefined): KeyState | null => {
      if (!record) return null;
      valuesBefore ??= new Map(changes.toReversed().map((change) => [change.path, change.before]));
      return stateOf(record, valuesBefore.get(valuePathOf(ref, record)) ?? readValue(this.store.tree, ref, record));
    };
    for (const { path, before, after } of changes) {
      if (!path.startsWith(`${KEY_RECORDS}/`) || !(before?.length || after?.length)) continue;
      const ref = refOfRecord(path);
      const [previous, live] = [this.record(ref), decodeRecord(after)];
      this.set(ref, live);
      const change = {
        namespace: ref.namespace,
        key: ref.key,
        before: stateBefore(ref, previous),
        canaryBefore: stateBefore(ref, previous?.canary),
        after: live ? this.state(ref, live.canary ?? live) : stateOf(tombstone(this.store.tree, ref)!, null),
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
