import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import type { Transaction, TreeView } from '#tree';
import { personsBehind } from '../../auth/persons.js';
import { LOCAL } from '../../auth/records.js';
import { Problem, PROBLEM_STATUS } from '../../core/problem.js';
import { SYSTEM_ORIGIN, type Origin } from '../../core/znode-store.js';
import { AuditRecorder } from '../../history/audit-recorder.js';
import { JobDesk, type NextRun } from '../../jobs/job-desk.js';
import { addJobs, removeJob, type Job } from '../../jobs/job.js';
import type { PreparedEdit, Proposal } from '../edits.js';
import { auditTargetOf } from '../key-access.js';
import { isLarge } from '../large-changes.js';
import { isProtected } from '../namespace-records.js';
import { Planner, type Plan } from '../planner.js';
import { requireAuthorStanding } from './author-standing.js';
import { basisOf, requireBases } from './bases.js';
import type { CanaryRule } from './canaries.schemas.js';
import { RELEASE_KIND } from './job-kind.js';
import {
  readProposal,
  releaseIds,
  requireRelease,
  saveProposal,
  saveRelease,
  saveRule,
  type ReleaseRecord,
} from './release-records.js';
import type { ReleasePath, ReleaseStatus } from './releases.schemas.js';

const OPEN_PER_NAMESPACE_MAX = 100;
const DAYS_AHEAD_MAX = 366;
/** After a large release the next that is due waits this long, so that the leader does not plan many in one turn. */
const LARGE_RELEASE_GAP_MS = 100;
const JOB_GROUP = 'releases';
/** The verb under which each is audited. */
const ENDINGS = { published: 'publish', failed: 'fail', rejected: 'reject', cancelled: 'cancel' } as const;

/** Why a change is not applied at once. */
export interface Hold {
  readonly needsApproval: boolean;
  readonly atMs: number | null;
}

/** What is undefined stays as it is. */
export interface Amendment {
  readonly edits: readonly PreparedEdit[] | undefined;
  readonly canary: CanaryRule | null | undefined;
  readonly atMs: number | null | undefined;
}

export function requireFuture(atMs: number, nowMs: number): void {
  const at = new Date(atMs).toISOString();
  if (atMs <= nowMs) throw new Problem('invalid', `at: ${at} has passed; it is ${new Date(nowMs).toISOString()}`);
  if (atMs > nowMs + DAYS_AHEAD_MAX * 86_400_000) {
    throw new Problem('invalid', `at: ${at} is more than ${DAYS_AHEAD_MAX} days away`);
  }
}

const authorOf = ({ actor, token, door, address, reason }: Origin): Origin => ({ actor, token, door, address, reason });

/** The life of drafts and scheduled releases, on the leader. A step returns the status that it leads to. */
@Injectable()
export class ReleaseDesk {
  private restUntilMs = 0;

  constructor(
    private readonly planner: Planner,
    private readonly recorder: AuditRecorder,
    jobs: JobDesk,
  ) {
    jobs.define<ReleasePath, null>(RELEASE_KIND, {
      outcome: z.null(),
      prepare: () => null,
      settle: this.due.bind(this),
    });
  }

  /** Keeps a proposal that has been checked, as the release whose id is this transaction's revision. */
  hold(transaction: Transaction, proposal: Proposal, hold: Hold, origin: Origin): void {
    const { namespace } = proposal;
    if (releaseIds(transaction, namespace, 'open').length >= OPEN_PER_NAMESPACE_MAX) {
      const limit = `${OPEN_PER_NAMESPACE_MAX} drafts and scheduled releases`;
      throw new Problem('conflict', `A namespace holds at most ${limit}; approve or cancel some first`);
    }
    const release: ReleaseRecord = {
      namespace,
      id: String(transaction.zxid),
      status: hold.needsApproval ? 'draft' : 'scheduled',
      edition: 1,
      ...basisOf(transaction, this.planner, proposal),
      author: authorOf(origin),
      persons: personsBehind(transaction, origin),
      createdAtMs: transaction.timeMs,
      ...hold,
      approval: null,
      job: null,
      ending: null,
    };
    saveProposal(transaction, release, proposal);
    this.record(transaction, origin, hold.needsApproval ? 'draft' : 'schedule', release);
    this.save(transaction, release);
  }

  edit(transaction: Transaction, before: ReleaseRecord, amendment: Amendment, origin: Origin): ReleaseStatus {
    const held = readProposal(transaction, before);
    if (!('edits' in held)) throw new Problem('conflict', `${held.operation} cannot be edited; cancel it instead`);
    if (typeof amendment.atMs === 'number') requireFuture(amendment.atMs, transaction.timeMs);
    const { edits, canary = held.canary, atMs = before.atMs } = amendment;
    const proposal = { ...(edits ? { namespace: held.namespace, edits } : held), canary: canary ?? undefined };
    const release: ReleaseRecord = {
      ...before,
      edition: before.edition + 1,
      ...(edits && basisOf(transaction, this.planner, proposal, before)),
      author: { ...authorOf(origin), reason: origin.reason ?? before.author.reason },
      persons: [...new Set([...before.persons, ...personsBehind(transaction, origin)])],
      atMs,
      approval: null,
    };
    requireAuthorStanding(transaction, release, proposal);
    requireBases(transaction, this.planner, release, proposal);
    this.planner.plan(transaction, proposal);
    if (edits) saveProposal(transaction, release, proposal);
    else saveRule(transaction, release, proposal.canary);
    const voided = before.approval ? `It voids the approval by ${before.approval.by}` : undefined;
    this.record(transaction, origin, 'edit', release, voided);
    return this.advance(transaction, release, origin);
  }

  approve(transaction: Transaction, release: ReleaseRecord, origin: Origin): ReleaseStatus {
    if (release.approval) throw new Problem('conflict', `${release.approval.by} has already approved this release`);
    const approvers = personsBehind(transaction, origin);
    const both = approvers.find((person) => release.persons.includes(person));
    if (both !== undefined || approvers.includes(LOCAL)) {
      const cause =
        both === undefined
          ? "A data folder's credential names no person, so neither it nor a token that it made can approve"
          : `"${both}" had a hand in this release, so a different person must approve it; a token counts as its maker too`;
      throw new Problem('forbidden', cause);
    }
    const approval = { by: origin.actor, timeMs: transaction.timeMs };
    const approved = { ...release, needsApproval: true, approval };
    this.record(transaction, origin, 'approve', approved);
    return this.advance(transaction, approved, origin);
  }

  end(
    transaction: Transaction,
    release: ReleaseRecord,
    status: keyof typeof ENDINGS,
    origin: Origin,
    failure?: string,
  ): ReleaseStatus {
    const { zxid, timeMs } = transaction;
    const ending = { by: origin.actor, timeMs, revision: String(zxid), cause: failure ?? origin.reason ?? null };
    this.record(transaction, origin, ENDINGS[status], release, failure);
    return this.save(transaction, { ...release, status, ending });
  }

  private due(transaction: Transaction, { payload, dueAtMs }: Job<ReleasePath>): NextRun<ReleasePath> | null {
    const { timeMs } = transaction;
    if (timeMs < dueAtMs!) return { payload, dueAtMs };
    if (timeMs < this.restUntilMs) return { payload, dueAtMs: this.restUntilMs };
    if (isLarge(readProposal(transaction, payload))) this.restUntilMs = timeMs + LARGE_RELEASE_GAP_MS;
    this.advance(transaction, requireRelease(transaction, payload), SYSTEM_ORIGIN);
    return null;
  }

  /** Takes a release as far as it may go now. Its namespace may have become protected while it waited. */
  private advance(transaction: Transaction, release: ReleaseRecord, origin: Origin): ReleaseStatus {
    const { id, namespace, approval, atMs } = release;
    if (!approval && (release.needsApproval || isProtected(transaction, namespace))) {
      if (release.status === 'scheduled' && !release.needsApproval) {
        this.record(transaction, origin, 'draft', release, 'The namespace has become protected');
      }
      return this.save(transaction, { ...release, needsApproval: true, status: 'draft' });
    }
    const plan = this.planOrFailure(transaction, release);
    if (typeof plan === 'string') return this.end(transaction, release, 'failed', origin, plan);
    if (atMs !== null && atMs > transaction.timeMs) return this.save(transaction, { ...release, status: 'scheduled' });
    plan.apply(transaction, release.author, `release ${id}${approval ? `, approved by ${approval.by}` : ''}`);
    return this.end(transaction, release, 'published', origin);
  }

  private planOrFailure(tree: TreeView, release: ReleaseRecord): Plan | string {
    try {
      const proposal = readProposal(tree, release);
      requireAuthorStanding(tree, release, proposal);
      requireBases(tree, this.planner, release, proposal);
      return this.planner.plan(tree, proposal);
    } catch (error) {
      if (error instanceof Problem && PROBLEM_STATUS[error.kind] < PROBLEM_STATUS.throttled) return error.message;
      throw error;
    }
  }

  /** A release has a job exactly while it is scheduled. */
  private save(transaction: Transaction, release: ReleaseRecord): ReleaseStatus {
    const { namespace, id, status, atMs } = release;
    if (release.job !== null) removeJob(transaction, { group: JOB_GROUP, number: release.job });
    const draft = { kind: RELEASE_KIND, group: JOB_GROUP, lane: id, dueAtMs: atMs, payload: { namespace, id } };
    const [job = null] = addJobs(transaction, status === 'scheduled' ? [draft] : []);
    saveRelease(transaction, { ...release, job });
    return status;
  }

  private record(transaction: Transaction, origin: Origin, verb: string, release: ReleaseRecord, note?: string): void {
    const { namespace, id, edition, keys, operation, atMs } = release;
    const at = atMs === null ? undefined : new Date(atMs).toISOString();
    this.recorder.record(transaction, origin, {
      action: `release.${verb}`,
      target: auditTargetOf(namespace, keys),
      detail: `Release ${id}, edition ${edition}${note ? `. ${note}` : ''}`,
      after: { keys, operation: operation ?? undefined, at },
    });
  }
}
