import { hash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { Zxid } from '#base';
import type { Transaction } from '#tree';
import type { Caller } from '../auth/index.js';
import { Problem } from '../core/problem.js';
import { ZnodeStore, type Command, type Origin } from '../core/znode-store.js';
import { ConfigIndex } from './config-index.js';
import { VALUE_BYTES_MAX, type Outcome } from './config.schemas.js';
import {
  CHANGE_BYTES_MAX,
  EDITS_MAX,
  type ChangeOptions,
  type Edit,
  type Operation,
  type PreparedEdit,
  type Preparer,
  type Proposal,
  type ReleaseOptions,
} from './edits.js';
import { formatByExtension } from './formats.js';
import { requireKeyName } from './key-names.js';
import { Planner } from './planner.js';

const ATTEMPTS_MAX = 4;

interface Submission {
  readonly proposal: Proposal;
}

/** What the leader answers. It is logged, so it names no key. */
type Verdict = number[];

export type Operate<Input> = (
  namespace: string,
  input: Input,
  caller: Caller,
  options?: ReleaseOptions,
) => Promise<Outcome>;

/** Throws unless the caller may write every key, and the edits are within the limits. */
function requireAllowed(namespace: string, edits: readonly Edit[], caller: Caller): void {
  if (edits.length === 0) throw new Problem('invalid', 'There is nothing to change');
  if (edits.length > EDITS_MAX) {
    throw new Problem('too-large', `One change holds at most ${EDITS_MAX} keys, and this one has ${edits.length}`);
  }
  // The leader checks each requirement again, so one is better than many.
  const mayWriteAll = edits.length > 1 && caller.may('config:write', { namespace });
  if (mayWriteAll) caller.require('config:write', { namespace });
  const keys = new Set<string>();
  let bytes = 0;
  for (const { key, value } of edits) {
    requireKeyName(key);
    if (!mayWriteAll) caller.require('config:write', { namespace, name: key });
    if (keys.has(key)) throw new Problem('invalid', `"${key}" is changed twice`, { key });
    keys.add(key);
    bytes += value?.length ?? 0;
  }
  if (bytes > CHANGE_BYTES_MAX) {
    throw new Problem('too-large', `One change holds at most ${CHANGE_BYTES_MAX} bytes, and this one has ${bytes}`);
  }
}

function requireValueSizes(edits: readonly Edit[]): void {
  // A copy was within the limit before it was sealed.
  const key = edits.find(({ value, source }) => !source && value && value.length > VALUE_BYTES_MAX)?.key;
  if (key === undefined) return;
  throw new Problem('too-large', `The value of "${key}" is larger than ${VALUE_BYTES_MAX} bytes`, { key });
}

/** The digest is logged, so a secret enters it by its size alone. */
function askedIn(proposal: Proposal): unknown {
  if (!('edits' in proposal)) return proposal;
  const edits = proposal.edits.map(({ key, value, size, secret, match, noneMatch, description, ...edit }) => {
    const content = value && (secret ? size : hash('sha256', value));
    return [key, content, match, noneMatch, description, edit.inheritsFormat || edit.format];
  });
  return { ...proposal, edits };
}

function outcomeOf(proposal: Proposal, made: Verdict, revision: Zxid): Outcome {
  if (!('edits' in proposal)) return { status: 'published', revision: String(revision), versions: [] };
  const versions = made.map((version, index) => ({ key: proposal.edits[index]!.key, version }));
  if (proposal.canary) return { status: 'canary', revision: String(revision), versions, canary: String(revision) };
  return { status: 'published', revision: String(revision), versions };
}

/** The funnel: every change to config, by whatever route, is prepared, checked and perhaps held for approval here. */
@Injectable()
export class ConfigWriter {
  private readonly commit: Command<Submission, Verdict>;

  constructor(
    private readonly store: ZnodeStore,
    private readonly index: ConfigIndex,
    private readonly planner: Planner,
  ) {
    this.commit = store.command('config.change', this.decide.bind(this));
  }

  addPreparer(preparer: Preparer): void {
    this.planner.addPreparer(preparer);
  }

  /** Applies all the edits in one transaction, or none. It requires `config:write` on each key. */
  change(namespace: string, edits: readonly Edit[], caller: Caller, options: ChangeOptions = {}): Promise<Outcome> {
    const { canary, via } = options;
    return this.withPrepared(namespace, edits, caller, (prepared) =>
      this.submit({ namespace, edits: prepared, canary, via }, caller, options),
    );
  }

  /** Defines a change that waits for approval or for its time as edits do. Its route checks the permission. */
  operation<Input>(name: string, operation: Operation<Input>): Operate<Input> {
    this.planner.addOperation(name, operation);
    return (namespace, input, caller, options = {}) =>
      this.submit({ namespace, operation: name, input }, caller, options);
  }

  /** Preparing reads this member's tree unconfirmed, which is nearly always right, and starts over when it was not. */
  async withPrepared<Result>(
    namespace: string,
    edits: readonly Edit[],
    caller: Caller,
    send: (prepared: PreparedEdit[]) => Promise<Result>,
  ): Promise<Result> {
    requireAllowed(namespace, edits, caller);
    requireValueSizes(edits);
    for (let attempt = 1; ; attempt++) {
      const { revision } = this.store;
      let prepared: PreparedEdit[] | undefined;
      try {
        prepared = await this.prepare(namespace, edits, caller);
        return await send(prepared);
      } catch (error) {
        if (!(error instanceof Problem) || attempt === ATTEMPTS_MAX) throw error;
        const mayLag = prepared ? error.extra.outdated : attempt === 1 && error.kind !== 'forbidden';
        if (!mayLag) throw error;
        await this.store.confirm();
        if (!prepared && this.store.revision === revision) throw error;
      }
    }
  }

  private async prepare(namespace: string, edits: readonly Edit[], caller: Caller): Promise<PreparedEdit[]> {
    const prepared = edits.map(({ key, value, format, description, secret, source, match, noneMatch }): PreparedEdit => {
      const stated = value === null ? undefined : (format ?? formatByExtension(key));
      return {
        key,
        value,
        format: stated ?? this.index.record({ namespace, key })?.format ?? 'text',
        inheritsFormat: !stated,
        size: value?.length ?? 0,
        description,
        secret,
        source,
        match,
        noneMatch,
        facts: {},
      };
    });
    for (const preparer of this.planner.preparers) await preparer.prepare(namespace, prepared, caller);
    return prepared;
  }

  private async submit(proposal: Proposal, caller: Caller, options: ChangeOptions): Promise<Outcome> {
    const { dryRun, draft, atMs, asked } = options;
    if (dryRun) {
      await this.store.confirm();
      const { versions } = this.planner.plan(this.store.tree, proposal);
      return { ...outcomeOf(proposal, versions, this.store.revision), status: 'checked', canary: undefined };
    }
    let { origin } = caller;
    if (origin.idempotencyKey !== undefined) {
      const request = [proposal.namespace, asked ?? askedIn(proposal), options.canary, draft, atMs];
      origin = { ...origin, requestDigest: hash('sha256', JSON.stringify(request), 'base64url') };
    }
    const { result, revision } = await this.commit({ proposal }, origin);
    return outcomeOf(proposal, result, revision);
  }

  private decide(transaction: Transaction, { proposal }: Submission, origin: Origin): Verdict {
    const plan = this.planner.plan(transaction, proposal);
    plan.apply(transaction, origin);
    return plan.versions;
  }
}
