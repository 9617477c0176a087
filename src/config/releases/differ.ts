import { isUtf8 } from 'node:buffer';
import { Injectable } from '@nestjs/common';
import { NO_BYTES } from '#base';
import type { Caller } from '../../auth/index.js';
import { ZnodeStore } from '../../core/znode-store.js';
import { isFlagSet } from '../../http/common.schemas.js';
import { Secrets } from '../../secrets/secrets.js';
import { WorkerPool } from '../../workers/worker-pool.js';
import type { KeyState } from '../config-index.js';
import { ConfigReader } from '../config-reader.js';
import type { KeyRef } from '../key-names.js';
import { latestVersion } from '../key-records.js';
import { requireNamespace } from '../namespace-records.js';
import type { Diff, DiffQuery, ProposalDiffQuery } from './changes.schemas.js';
import type { PatchSide } from './diff-task.js';
import type { ProposedValue } from './release-reader.js';

const DEADLINE_MS = 10_000;

interface Side {
  readonly ref: KeyRef;
  readonly name: string;
  readonly version: number | null;
  readonly format: string;
  readonly value: Buffer | null;
  readonly secret: boolean;
}

const factsOf = ({ version, format, value }: Side): Diff['from'] => value && { version, format };
const isText = ({ format, value }: Side): boolean => !value || (format !== 'binary' && isUtf8(value));
const patchSideOf = ({ name, value }: Side): PatchSide => ({
  name: value ? name : '/dev/null',
  value: value ?? NO_BYTES,
});

/** Compares two values in a worker. Unless asked to, it neither opens secrets nor says whether they are the same. */
@Injectable()
export class Differ {
  constructor(
    private readonly store: ZnodeStore,
    private readonly reader: ConfigReader,
    private readonly pool: WorkerPool,
    private readonly secrets: Secrets,
  ) {}

  async ofVersions(ref: KeyRef, query: DiffQuery, caller: Caller): Promise<Diff> {
    const { from, to, fromNamespace } = query;
    const { tree } = this.store;
    if (fromNamespace === undefined) {
      const version = to ?? this.reader.latestVersion(ref);
      return this.between(await this.side(ref, from ?? version - 1), await this.side(ref, version), query, caller);
    }
    const other = { namespace: fromNamespace, key: ref.key };
    caller.require('config:read', { namespace: fromNamespace, name: ref.key });
    for (const { namespace } of [ref, other]) requireNamespace(tree, namespace);
    const before = await this.side(other, from ?? latestVersion(tree, other));
    return this.between(before, await this.side(ref, to ?? latestVersion(tree, ref)), query, caller);
  }

  async ofProposal(
    ref: KeyRef,
    { baseVersion, ...proposed }: ProposedValue,
    query: ProposalDiffQuery,
    caller: Caller,
  ): Promise<Diff> {
    const after = { ...proposed, ref, name: `${ref.namespace}/${ref.key}@draft`, version: null };
    return this.between(await this.side(ref, baseVersion), after, query, caller);
  }

  /** Version 0 is the key before it existed. */
  private async side(ref: KeyRef, version: number): Promise<Side> {
    const state: Partial<KeyState> = version === 0 ? {} : await this.reader.stored(ref, version);
    const { format = 'text', value = null, secret = false } = state;
    return { ref, name: `${ref.namespace}/${ref.key}@${version}`, version, format, value, secret };
  }

  private revealed(side: Side, caller: Caller): Side {
    const { ref, version, value, secret } = side;
    return {
      ...side,
      value: value && this.secrets.reveal(caller, ref, { version: version ?? undefined, value, secret }),
    };
  }

  private async between(before: Side, after: Side, { secrets }: ProposalDiffQuery, caller: Caller): Promise<Diff> {
    const sides = { from: factsOf(before), to: factsOf(after) };
    if ((before.secret || after.secret) && !isFlagSet(secrets)) return { ...sides, patch: null, omitted: 'secret' };
    const [from, to] = [this.revealed(before, caller), this.revealed(after, caller)];
    const texts = [patchSideOf(from), patchSideOf(to)] as const;
    if (texts[0].value.equals(texts[1].value)) return { ...sides, patch: '' };
    if (!isText(from) || !isText(to)) return { ...sides, patch: null, omitted: 'binary' };
    const patch = await this.pool.run('patchBetween', texts, {
      subject: `Comparing "${to.ref.key}"`,
      deadlineMs: DEADLINE_MS,
    });
    return patch === null ? { ...sides, patch, omitted: 'too-different' } : { ...sides, patch };
  }
}
