import { Injectable } from '@nestjs/common';
import type { Caller } from '../../auth/index.js';
import { Problem } from '../../core/problem.js';
import { ZnodeStore } from '../../core/znode-store.js';
import { isMasked, isSecret } from '../../history/concealment.js';
import { PROCESS_KEY, seal } from '../../secrets/envelope.js';
import type { ConfigFormat } from '../config.schemas.js';
import { mayOnKeys, requireOnKeys } from '../key-access.js';
import { latestVersion } from '../key-records.js';
import { requireNamespace } from '../namespace-records.js';
import { pageOf } from '../paging.js';
import {
  findRelease,
  heldProposal,
  readProposal,
  releaseIds,
  requireRelease,
  type ReleaseRecord,
} from './release-records.js';
import type { Release, ReleaseListQuery, ReleasePage, ReleasePath, ReleaseSummary } from './releases.schemas.js';

const KEYS_LISTED_MAX = 10;

/** One key's value in an open release. */
export interface ProposedValue {
  readonly baseVersion: number;
  readonly format: ConfigFormat;
  /** Null for a deletion. */
  readonly value: Buffer | null;
  /** The key is secret, or will be: the value is sealed. */
  readonly secret: boolean;
}

const timeOf = (timeMs: number): string => new Date(timeMs).toISOString();

function summarize(release: ReleaseRecord, keysMax?: number): ReleaseSummary {
  const { id, status, edition, operation, keys, author, persons, createdAtMs, atMs, approval, ending } = release;
  return {
    id,
    status,
    edition,
    operation,
    keys: keys.slice(0, keysMax),
    keyCount: keys.length,
    author: author.actor,
    persons: [...persons],
    reason: author.reason ?? null,
    createdAt: timeOf(createdAtMs),
    at: atMs === null ? null : timeOf(atMs),
    approval: approval && { by: approval.by, time: timeOf(approval.timeMs) },
    ending: ending && { by: ending.by, time: timeOf(ending.timeMs), revision: ending.revision, cause: ending.cause },
  };
}

/** A release is shown to those who may read all of its keys. */
@Injectable()
export class ReleaseReader {
  constructor(private readonly store: ZnodeStore) {}

  async list(namespace: string, query: ReleaseListQuery, caller: Caller): Promise<ReleasePage> {
    const { tree } = this.store;
    requireNamespace(tree, namespace);
    const newestFirst = [...releaseIds(tree, namespace, 'open'), ...releaseIds(tree, namespace, 'ended')]
      .sort((a, b) => Number(b) - Number(a))
      .map((id) => [id, { namespace, id }] as const);
    const olderThan = (after = 'Infinity'): typeof newestFirst =>
      newestFirst.filter(([id]) => Number(id) < Number(after));
    const { items, next } = await pageOf(olderThan, query, (_id, path) => {
      const release = findRelease(tree, path);
      if (!release || (query.status ?? release.status) !== release.status) return null;
      return mayOnKeys(caller, 'config:read', namespace, release.keys) ? summarize(release, KEYS_LISTED_MAX) : null;
    });
    return { releases: items, next };
  }

  view(path: ReleasePath, caller: Caller): Release {
    const { tree } = this.store;
    const release = requireRelease(tree, path);
    requireOnKeys(caller, 'config:read', path.namespace, release.keys);
    const held = heldProposal(tree, path);
    if (!held || !('edits' in held)) return { ...summarize(release), input: held?.input };
    const edits = held.edits.map(({ key, span, format, description = null, size, secret }, index) => {
      const ref = { namespace: path.namespace, key };
      const wasSecret = isSecret(tree, ref);
      const versions = { baseVersion: release.bases[index] as number, latestVersion: latestVersion(tree, ref) };
      return {
        key,
        ...versions,
        delete: span === null,
        format,
        description,
        size,
        secret: secret ?? wasSecret,
        wasSecret,
      };
    });
    return { ...summarize(release), edits, canary: held.canary, via: held.via };
  }

  /** The route checks that the caller may read the key. */
  value({ namespace, id }: ReleasePath, key: string): ProposedValue {
    const { tree } = this.store;
    const release = requireRelease(tree, { namespace, id });
    if (release.ending) throw new Problem('gone', `The release ${id} has ended, and its values are no longer kept`);
    const held = readProposal(tree, release);
    const index = release.keys.indexOf(key);
    const edit = 'edits' in held ? held.edits[index] : undefined;
    if (!edit) throw new Problem('not-found', `The release ${id} does not edit "${key}"`);
    const [ref, value] = [{ namespace, key }, edit.value];
    const facts = { baseVersion: release.bases[index] as number, format: edit.format };
    if (!value || edit.sealed || !isMasked(tree, ref, facts.baseVersion + 1))
      return { ...facts, value, secret: edit.sealed === true };
    // The key was marked after this was drafted.
    return { ...facts, value: seal(PROCESS_KEY, ref, value), secret: true };
  }
}
