import { hash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { Zxid } from '#base';
import type { Transaction, TreeView } from '#tree';
import type { Caller } from '../auth/index.js';
import { Problem } from '../core/problem.js';
import { ZnodeStore, type Command, type Committed, type Origin } from '../core/znode-store.js';
import { requireSound } from './change-limits.js';
import { ConfigIndex } from './config-index.js';
import type { Outcome } from './config.schemas.js';
import type { ChangeOptions, Edit, Operation, PreparedEdit, Preparer, Proposal, ReleaseOptions } from './edits.js';
import { formatByExtension } from './formats.js';
import { requireOnKeys } from './key-access.js';
import { isLarge, LargeChanges } from './large-changes.js';
import { isProtected } from './namespace-records.js';
import { Planner } from './planner.js';
import { ReleaseDesk, requireFuture, type Hold } from './releases/release-desk.js';

const ATTEMPTS_MAX = 4;

interface Submission extends Pick<ReleaseOptions, 'draft' | 'atMs'> {
  readonly proposal: Proposal;
}

/** The versions that the leader made, or why it made none yet. It is logged, so it is small. */
type Verdict = number[] | 'draft' | 'scheduled';

export type Operate<Input> = (
  namespace: string,
  input: Input,
  caller: Caller,
  options?: ReleaseOptions,
) => Promise<Outcome>;

/** What a repeat of a request must match. A sealed value differs each time, and enters by its keyed fingerprint. */
export const digestibleEdits = (edits: readonly PreparedEdit[]): unknown[] =>
  edits.map(({ key, value, facts, secret, match, noneMatch, description, inheritsFormat, format }) => {
    const content = value && (facts.fingerprint ?? hash('sha256', value));
    return [key, content, secret, match, noneMatch, description, inheritsFormat || format];
  });

function holdOf(tree: TreeView, { proposal, draft, atMs }: Submission, nowMs: number): Hold | null {
  if (atMs !== undefined) requireFuture(atMs, nowMs);
  const needsApproval = draft === true || isProtected(tree, proposal.namespace);
  return needsApproval || atMs !== undefined ? { needsApproval, atMs: atMs ?? null } : null;
}

/** A deletion that is held for later frees nothing, and takes room meanwhile. */
function onlyDeletes(tree: TreeView, { proposal, draft, atMs }: Submission): boolean {
  if (!('edits' in proposal) || proposal.edits.some(({ value }) => value !== null)) return false;
  return !draft && atMs === undefined && !isProtected(tree, proposal.namespace);
}

function outcomeOf(proposal: Proposal, made: Verdict, revision: Zxid): Outcome {
  if (typeof made === 'string') {
    return { status: made, revision: String(revision), versions: [], release: String(revision) };
  }
  if (!('edits' in proposal)) return { status: 'published', revision: String(revision), versions: [] };
  const versions = made.map((version, index) => ({ key: proposal.edits[index]!.key, version }));
  if (proposal.canary) return { status: 'canary', revision: String(revision), versions, canary: String(revision) };
  return { status: 'published', revision: String(revision), versions };
}

/** The funnel: every change to config, by whatever route, is prepared, checked and perhaps held for approval here. */
@Injectable()
export class ConfigWriter {
  private readonly commit: Command<Submission, Verdict>;
  private readonly largeChanges = new LargeChanges();

  constructor(
    private readonly store: ZnodeStore,
    private readonly index: ConfigIndex,
    private readonly planner: Planner,
    private readonly desk: ReleaseDesk,
  ) {
    this.commit = store.command('config.change', this.decide.bind(this), {
      essential: (submission) => onlyDeletes(store.tree, submission),
    });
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
    requireOnKeys(caller, 'config:write', namespace, requireSound(edits, caller));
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
    const prepared = edits.map(
      ({ key, value, format, description, secret, source, match, noneMatch }): PreparedEdit => {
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
      },
    );
    for (const preparer of this.planner.preparers) await preparer.prepare(namespace, prepared, caller);
    return prepared;
  }

  private async submit(proposal: Proposal, caller: Caller, options: ChangeOptions): Promise<Outcome> {
    const { dryRun, draft, atMs, asked } = options;
    const submission = { proposal, draft, atMs };
    if (dryRun) return this.rehearse(submission);
    let { origin } = caller;
    if (origin.idempotencyKey !== undefined) {
      const content = asked ?? ('edits' in proposal ? digestibleEdits(proposal.edits) : proposal);
      const request = JSON.stringify([proposal.namespace, content, options.canary, draft, atMs]);
      origin = { ...origin, requestDigest: hash('sha256', request, 'base64url') };
    }
    const { result, revision } = await (isLarge(proposal)
      ? this.queue(submission, origin)
      : this.commit(submission, origin));
    return outcomeOf(proposal, result, revision);
  }

  private async queue(submission: Submission, origin: Origin): Promise<Committed<Verdict>> {
    // Without a quorum all fail here together, and not one after another.
    await this.store.confirm();
    return this.largeChanges.send(() => this.commit(submission, origin));
  }

  private async rehearse(submission: Submission): Promise<Outcome> {
    await this.store.confirm();
    const { tree, revision } = this.store;
    const needsApproval = holdOf(tree, submission, Date.now())?.needsApproval ?? false;
    const { versions } = this.planner.plan(tree, submission.proposal);
    return {
      ...outcomeOf(submission.proposal, versions, revision),
      status: 'checked',
      canary: undefined,
      needsApproval,
    };
  }

  private decide(transaction: Transaction, submission: Submission, origin: Origin): Verdict {
    const hold = holdOf(transaction, submission, transaction.timeMs);
    const plan = this.planner.plan(transaction, submission.proposal);
    if (hold) {
      this.desk.hold(transaction, submission.proposal, hold, origin);
      return hold.needsApproval ? 'draft' : 'scheduled';
    }
    plan.apply(transaction, origin);
    return plan.versions;
  }
}
