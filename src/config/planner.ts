import { Injectable } from '@nestjs/common';
import type { Transaction, TreeView } from '#tree';
import { Problem } from '../core/problem.js';
import type { Origin } from '../core/znode-store.js';
import { AuditRecorder } from '../history/audit-recorder.js';
import { STAGES, type EditsProposal, type Operation, type Preparer, type Proposal } from './edits.js';
import { KeyWriter, planVersions, type NextVersion } from './key-writer.js';
import { requireNamespace } from './namespace-records.js';
import type { CanaryRule } from './releases/canaries.schemas.js';
import { canaryEntry, requireCanaryFit, saveCanary } from './releases/canary-records.js';

/** A proposal that has passed every check. */
export interface Plan {
  /** Those that the edits make, in their order. */
  readonly versions: number[];
  apply(transaction: Transaction, origin: Origin, detail?: string): void;
}

/** Checks a proposal without writing, so that a dry run, a draft and the change itself meet the same rules. */
@Injectable()
export class Planner {
  readonly preparers: Preparer[] = [];
  private readonly operations = new Map<string, Operation<unknown>>();

  constructor(
    private readonly keys: KeyWriter,
    private readonly recorder: AuditRecorder,
  ) {}

  addPreparer(preparer: Preparer): void {
    this.preparers.push(preparer);
    this.preparers.sort((a, b) => STAGES.indexOf(a.stage) - STAGES.indexOf(b.stage));
  }

  addOperation(name: string, operation: Operation<unknown>): void {
    this.operations.set(name, operation);
  }

  operation(name: string): Operation<unknown> {
    const operation = this.operations.get(name);
    if (!operation) throw new Problem('unavailable', `This member runs a release that does not know "${name}"`);
    return operation;
  }

  plan(tree: TreeView, proposal: Proposal): Plan {
    requireNamespace(tree, proposal.namespace);
    if ('edits' in proposal) return this.planEdits(tree, proposal);
    const { namespace, input } = proposal;
    const operation = this.operation(proposal.operation);
    operation.check?.(tree, namespace, input);
    return { versions: [], apply: (transaction, origin) => operation.apply(transaction, namespace, input, origin) };
  }

  private planEdits(tree: TreeView, proposal: EditsProposal): Plan {
    const { namespace, canary, via } = proposal;
    const edits = proposal.edits.map((held) =>
      this.preparers.reduce((edit, preparer) => preparer.finish?.(namespace, edit) ?? edit, held),
    );
    const versions = planVersions(tree, { namespace, edits });
    if (canary) requireCanaryFit(tree, namespace, versions);
    for (const preparer of this.preparers) for (const edit of edits) preparer.recheck?.(tree, namespace, edit);
    return {
      versions: versions.map(({ version }) => version),
      apply: (transaction, origin, detail) => {
        const written = canary ? this.startCanary(transaction, origin, namespace, versions, canary) : versions;
        this.keys.write(transaction, origin, written, via && detail ? `${via}; ${detail}` : (via ?? detail));
      },
    };
  }

  /** Returns the versions, now meant for the canary's clients alone. */
  private startCanary(
    transaction: Transaction,
    origin: Origin,
    namespace: string,
    versions: readonly NextVersion[],
    rule: CanaryRule,
  ): NextVersion[] {
    const id = String(transaction.zxid);
    const keys = versions.map(({ ref }) => ref.key);
    const canary = { id, keys, rule, startedBy: origin.actor, startedAtMs: transaction.timeMs };
    saveCanary(transaction, namespace, canary);
    this.recorder.record(transaction, origin, canaryEntry('start', namespace, canary));
    return versions.map((next) => ({ ...next, audience: { id, ...rule } }));
  }
}
