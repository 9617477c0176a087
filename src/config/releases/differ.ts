import { isUtf8 } from 'node:buffer';
import { Injectable } from '@nestjs/common';
import { NO_BYTES } from '#base';
import type { Caller } from '../../auth/index.js';
import { ZnodeStore } from '../../core/znode-store.js';
import { WorkerPool } from '../../workers/worker-pool.js';
import type { KeyState } from '../config-index.js';
import { ConfigReader } from '../config-reader.js';
import type { KeyRef } from '../key-names.js';
import { isSecret, latestVersion } from '../key-records.js';
import { requireNamespace } from '../namespace-records.js';
import type { Diff, DiffQuery } from './changes.schemas.js';
import type { PatchSide } from './diff-task.js';
import type { ProposedValue } from './release-reader.js';

const DEADLINE_MS = 10_000;

interface Side {
  readonly name: string;
  readonly version: number | null;
  readonly format: string;
  readonly value: Buffer | null;
  readonly secret: boolean;
}

const factsOf = ({ version, format, value }: Side): Diff['from'] => value && { version, format };
const isText = ({ format, value }: Side): boolean => !value || (format !== 'binary' && isUtf8(value));
const patchSideOf = ({ name, value }: Side): PatchSide => ({ name: value ? name : '/dev/null', value: value ?? NO_BYTES });

/** Compares two values in a worker. It never opens a secret, nor says whether two secrets are the same. */
@Injectable()
export class Differ {
  constructor(
    private readonly store: ZnodeStore,
    private readonly reader: ConfigReader,
    private readonly pool: WorkerPool,
  ) {}

  async ofVersions(ref: KeyRef, { from, to, fromNamespace }: DiffQuery, caller: Caller): Promise<Diff> {
    const { tree } = this.store;
    if (fromNamespace === undefined) {
      const version = to ?? this.reader.latestVersion(ref);
      return this.between(ref, await this.side(ref, from ?? version - 1), await this.side(ref, version));
    }
    const other = { namespace: fromNamespace, key: ref.key };
    caller.require('config:read', { namespace: fromNamespace, name: ref.key });
    for (const { namespace } of [ref, other]) requireNamespace(tree, namespace);
    const before = await this.side(other, from ?? latestVersion(tree, other));
    return this.between(ref, before, await this.side(ref, to ?? latestVersion(tree, ref)));
  }

  async ofProposal(ref: KeyRef, { baseVersion, ...proposed }: ProposedValue): Promise<Diff> {
    const after = { ...proposed, name: `${ref.namespace}/${ref.key}@draft`, version: null };
    return this.between(ref, await this.side(ref, baseVersion), after);
  }

  /** Version 0 is the key before it existed. */
  private async side(ref: KeyRef, version: number): Promise<Side> {
    const state: Partial<KeyState> = version === 0 ? {} : await this.reader.stored(ref, version);
    const { format = 'text', value = null } = state;
    const secret = state.secret ?? isSecret(this.store.tree, ref);
    return { name: `${ref.namespace}/${ref.key}@${version}`, version, format, value, secret };
  }

  private async between({ key }: KeyRef, from: Side, to: Side): Promise<Diff> {
    const sides = { from: factsOf(from), to: factsOf(to) };
    if (from.secret || to.secret) return { ...sides, patch: null, omitted: 'secret' };
    const texts = [patchSideOf(from), patchSideOf(to)] as const;
    if (texts[0].value.equals(texts[1].value)) return { ...sides, patch: '' };
    if (!isText(from) || !isText(to)) return { ...sides, patch: null, omitted: 'binary' };
    const patch = await this.pool.run('patchBetween', texts, { subject: `Comparing "${key}"`, deadlineMs: DEADLINE_MS });
    return patch === null ? { ...sides, patch, omitted: 'too-different' } : { ...sides, patch };
  }
}
