import { Injectable } from '@nestjs/common';
import type { Caller } from '../auth/index.js';
import { Problem } from '../core/problem.js';
import { ZnodeStore } from '../core/znode-store.js';
import { History, type ConfigVersion } from '../history/history.js';
import { ConfigIndex, type KeyState } from './config-index.js';
import type {
  ConfigFormat,
  KeyPage,
  KeyQuery,
  KeySummary,
  VersionPage,
  VersionQuery,
  VersionSummary,
} from './config.schemas.js';
import { noSuchKey, requireKeyName, type KeyRef } from './key-names.js';
import { tombstone, type KeyRecord } from './key-records.js';
import { requireNamespace } from './namespace-records.js';
import { pageOf } from './paging.js';

function summarizeKey(key: string, record: KeyRecord): KeySummary {
  const { version, revision, format, description, size, secret, timeMs, actor: updatedBy } = record;
  const updatedAt = new Date(timeMs).toISOString();
  const canary = record.canary?.audience?.id;
  return { key, version, revision: String(revision), format, description, size, secret, updatedAt, updatedBy, canary };
}

export function summarizeVersion(row: ConfigVersion): VersionSummary {
  const { version, revision, timeMs, actor, reason, deleted, description, size, secret, erased } = row;
  const [time, format] = [new Date(timeMs).toISOString(), row.format as ConfigFormat];
  const canary = row.audience?.id;
  return {
    version,
    revision: String(revision),
    time,
    actor,
    reason,
    deleted,
    format,
    description,
    size,
    secret,
    erased,
    canary,
  };
}

/** Reads this member's copy; the route decides whether to confirm it first. */
@Injectable()
export class ConfigReader {
  constructor(
    private readonly store: ZnodeStore,
    private readonly index: ConfigIndex,
    private readonly history: History,
  ) {}

  live(ref: KeyRef): KeyState {
    const record = this.index.record(ref);
    if (record) return this.index.state(ref, record);
    this.latestVersion(ref);
    throw noSuchKey(ref);
  }

  async atVersion(ref: KeyRef, version: number): Promise<KeyState> {
    const state = await this.stored(ref, version);
    if (state.value !== null) return state;
    throw new Problem('not-found', `Version ${version} of "${ref.key}" is a deletion, and has no value`);
  }

  /** Like `atVersion`, but a deletion is a version too. */
  async stored(ref: KeyRef, version: number): Promise<KeyState> {
    const latest = this.latestVersion(ref);
    const record = this.index.record(ref);
    const held = [record, record?.canary].find((candidate) => candidate?.version === version);
    if (held) return this.index.state(ref, held);
    const subject = `Version ${version} of "${ref.key}"`;
    if (version > latest) throw new Problem('not-found', `${subject} does not exist; the latest is ${latest}`);
    const found = await this.history.configVersion(ref.namespace, ref.key, version);
    if (!found) throw new Problem('gone', `${subject} is older than the history that is kept`);
    if (found.erased) throw new Problem('gone', `${subject} was erased`);
    return found;
  }

  async versions(ref: KeyRef, { before, limit }: VersionQuery): Promise<VersionPage> {
    this.latestVersion(ref);
    const { versions, next } = await this.history.configVersions(ref.namespace, ref.key, { before, limit });
    return { versions: versions.map(summarizeVersion), next };
  }

  async keys(namespace: string, query: KeyQuery, caller: Caller): Promise<KeyPage> {
    requireNamespace(this.store.tree, namespace);
    const revision = String(this.store.revision);
    const search = query.search.toLowerCase();
    const { items, next } = await pageOf(
      (after) => this.index.entries(namespace, query.prefix, after),
      query,
      (key, record) =>
        key.toLowerCase().includes(search) && caller.may('config:read', { namespace, name: key })
          ? summarizeKey(key, record)
          : null,
    );
    return { revision, keys: items, next };
  }

  /** Counts a deletion. Throws, with the cause, for a key that never existed. */
  latestVersion(ref: KeyRef): number {
    const { tree } = this.store;
    requireNamespace(tree, ref.namespace);
    requireKeyName(ref.key);
    const record = this.index.record(ref) ?? tombstone(tree, ref);
    if (!record) throw noSuchKey(ref);
    return (record.canary ?? record).version;
  }
}
