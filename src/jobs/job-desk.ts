import { Injectable } from '@nestjs/common';
import type { ZodType } from 'zod';
import type { Transaction, TreeView } from '#tree';
import { SYSTEM_ORIGIN, ZnodeStore, type Command } from '../core/znode-store.js';
import { validate } from '../http/index.js';
import { jobOfRun, removeJob, saveJob, type Job, type RunId } from './job.js';
import type { Task } from './jobs.schemas.js';
import type { Desk } from './run.js';

/** What a kind of job does with the store. What it does outside is listed in run.ts, and must be safe to do twice. */
export interface JobKind<Payload = unknown, Outcome = unknown> {
  readonly outcome: ZodType<Outcome>;
  /** On any member: the input of the outside part, as JSON. */
  prepare(tree: TreeView, job: Job<Payload>): unknown;
  /** On the leader, once a run, in the transaction that ends the run. Returns the next run, or null to end the job. */
  settle(transaction: Transaction, job: Job<Payload>, outcome: Outcome): NextRun<Payload> | null;
}

export type NextRun<Payload> = Pick<Job<Payload>, 'dueAtMs' | 'payload'>;

@Injectable()
export class JobDesk implements Desk {
  private readonly kinds = new Map<string, JobKind>();
  private readonly commit: Command<{ id: RunId; outcome: unknown }, void>;

  constructor(private readonly store: ZnodeStore) {
    this.commit = store.command(
      'jobs.finish',
      (transaction, { id, outcome }) => {
        const job = jobOfRun(transaction, id);
        if (!job) return;
        const kind = this.kindOf(job);
        const next = kind.settle(transaction, job, validate(kind.outcome, outcome));
        if (next) saveJob(transaction, { ...job, ...next, runs: job.runs + 1 });
        else removeJob(transaction, job);
      },
      { essential: true },
    );
  }

  define<Payload, Outcome>(name: string, kind: JobKind<Payload, Outcome>): void {
    this.kinds.set(name, kind);
  }

  claim(id: RunId): Promise<Task | null> {
    const job = jobOfRun(this.store.tree, id);
    if (!job || job.dueAtMs === null) return Promise.resolve(null);
    return Promise.resolve({ kind: job.kind, input: this.kindOf(job).prepare(this.store.tree, job) });
  }

  /** A worker's `origin` lets the leader check it again. One request's key would not fit its many results. */
  async finish(id: RunId, outcome: unknown, origin = SYSTEM_ORIGIN): Promise<void> {
    await this.commit({ id, outcome }, { ...origin, idempotencyKey: undefined });
  }

  private kindOf(job: Job): JobKind {
    const kind = this.kinds.get(job.kind);
    if (!kind) throw new Error(`this version of Zabra knows no job of the kind "${job.kind}"`);
    return kind;
  }
}
