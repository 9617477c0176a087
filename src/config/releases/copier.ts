import { Injectable } from '@nestjs/common';
import type { Zxid } from '#base';
import type { Caller } from '../../auth/index.js';
import { Problem } from '../../core/problem.js';
import { ZnodeStore } from '../../core/znode-store.js';
import { History, type ConfigVersion } from '../../history/history.js';
import { requireChangeBytes } from '../change-limits.js';
import type { Condition } from '../conditions.js';
import { ConfigIndex } from '../config-index.js';
import { ConfigReader, summarizeVersion } from '../config-reader.js';
import { ConfigWriter } from '../config-writer.js';
import type { ConfigFormat, Outcome } from '../config.schemas.js';
import type { Edit, ReleaseOptions, Source } from '../edits.js';
import { requireOnKeys } from '../key-access.js';
import { noSuchKey, type KeyRef } from '../key-names.js';
import { tombstone } from '../key-records.js';
import { requireNamespace } from '../namespace-records.js';
import type { ChangePath, ChangeView, Promotion } from './changes.schemas.js';
import { conditionFor } from './key-edits.js';

const READS_AT_ONCE = 16;

/** An edit whose value is still to be read from its source. With none, it is a deletion. */
type Copy = Omit<Edit, 'value' | 'format'>;

/** The changes that publish stored versions again: rollback, restore and promotion. */
@Injectable()
export class Copier {
  constructor(
    private readonly store: ZnodeStore,
    private readonly index: ConfigIndex,
    private readonly reader: ConfigReader,
    private readonly writer: ConfigWriter,
    private readonly history: History,
  ) {}

  async rollBackKey(source: Source, condition: Condition, caller: Caller, options: ReleaseOptions): Promise<Outcome> {
    const { namespace, key, version } = source;
    caller.require('config:read', { namespace, name: key });
    const edits = await this.read([{ key, source, ...condition }]);
    const [via, asked] = [`rollback to version ${version}`, ['rollback', source, condition]];
    return this.writer.change(namespace, edits, caller, { ...options, via, asked });
  }

  /** Of a key that is live, the edit is still sent: the leader refuses it, unless it is the repeat of a restore. */
  async restore(ref: KeyRef, caller: Caller, options: ReleaseOptions): Promise<Outcome> {
    const { namespace, key } = ref;
    caller.require('config:read', { namespace, name: key });
    this.reader.latestVersion(ref);
    const live = this.index.record(ref);
    const { version, description } = live ?? tombstone(this.store.tree, ref)!;
    const source = { ...ref, version: live ? version : version - 1 };
    const edits = await this.read([{ key, source, description, noneMatch: 'any' }]);
    const via = `restore of version ${source.version}`;
    return this.writer.change(namespace, edits, caller, { ...options, via, asked: ['restore', key] });
  }

  async change({ namespace, revision }: ChangePath, caller: Caller): Promise<ChangeView> {
    const versions = (await this.versionsAt(namespace, revision))
      .filter(({ key }) => caller.may('config:read', { namespace, name: key }))
      .map((made) => ({ key: made.key, replaces: made.replaces, ...summarizeVersion(made) }));
    return { revision: String(revision), versions };
  }

  async rollBackChange(path: ChangePath, force: boolean, caller: Caller, options: ReleaseOptions): Promise<Outcome> {
    const { namespace, revision } = path;
    const made = await this.versionsAt(namespace, revision);
    const keys = made.map(({ key }) => key);
    requireOnKeys(caller, 'config:read', namespace, keys);
    const canary = made[0]!.audience?.id;
    if (canary) throw new Problem('conflict', `That revision is a step of the canary ${canary}, which an abort undoes`);
    const copies = made.flatMap(({ key, version, replaces, deleted, description }): Copy | [] => {
      if (force && replaces === null && !this.index.record({ namespace, key })) return [];
      const source = replaces === null ? undefined : { namespace, key, version: replaces };
      const unchangedSince = conditionFor(force ? undefined : deleted ? 0 : version);
      return { key, source, description: deleted ? description : undefined, ...unchangedSince };
    });
    const [via, asked] = [`rollback of revision ${revision}`, ['rollback', revision, force]];
    return this.writer.change(namespace, await this.read(copies), caller, { ...options, via, asked });
  }

  async promote(namespace: string, promotion: Promotion, caller: Caller, options: ReleaseOptions): Promise<Outcome> {
    const { from, keys, canary } = promotion;
    if (from === namespace) throw new Problem('invalid', 'from: must be another namespace');
    const names = keys.map(({ key }) => key);
    requireOnKeys(caller, 'config:read', from, names);
    requireNamespace(this.store.tree, from);
    const copies = keys.map(({ key, version, ifVersion }): Copy => {
      const ref = { namespace: from, key };
      const live = this.index.record(ref);
      if (!live && version === undefined) throw noSuchKey(ref);
      const source = { ...ref, version: version ?? live!.version };
      return { key, source, description: live?.description || undefined, ...conditionFor(ifVersion) };
    });
    const [via, asked] = [`promotion from ${from}`, ['promotion', promotion]];
    return this.writer.change(namespace, await this.read(copies), caller, { ...options, canary, via, asked });
  }

  private async versionsAt(namespace: string, revision: Zxid): Promise<ConfigVersion[]> {
    requireNamespace(this.store.tree, namespace);
    const query = { namespace, prefixes: [''], after: revision - 1, upTo: revision };
    const found = revision > this.store.revision ? [] : await this.history.configChanges(query);
    if (typeof found === 'string') {
      throw new Problem(
        'gone',
        `History may no longer hold all of revision ${revision}; roll its keys back one by one`,
      );
    }
    if (found.length === 0) throw new Problem('not-found', `Revision ${revision} changed no key in "${namespace}"`);
    return found;
  }

  private async read(copies: readonly Copy[]): Promise<Edit[]> {
    const edits: Edit[] = [];
    let bytes = 0;
    for (let first = 0; first < copies.length; first += READS_AT_ONCE) {
      const batch = await Promise.all(copies.slice(first, first + READS_AT_ONCE).map((copy) => this.readOne(copy)));
      for (const { value } of batch) bytes += value?.length ?? 0;
      requireChangeBytes(bytes);
      edits.push(...batch);
    }
    return edits;
  }

  private async readOne(copy: Copy): Promise<Edit> {
    if (!copy.source) return { ...copy, value: null };
    const { value, format } = await this.reader.atVersion(copy.source, copy.source.version);
    return { ...copy, value, format: format as ConfigFormat };
  }
}
