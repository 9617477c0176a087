import { Injectable } from '@nestjs/common';
import { Problem } from '../core/problem.js';
import { ZnodeStore } from '../core/znode-store.js';
import { ChainWalk, sequencesIn, type Step } from './chain-walk.js';
import { HistoryDatabase } from './database.js';
import type { Findings } from './db/examine.js';
import { STREAMS, type Stream } from './db/rows.js';
import { listRanges } from './loss.js';
import { QueryRouter, type MemberQuestion } from './query-router.js';
import { without, type Range } from './ranges.js';
import { auditHead, keptRange, lostRanges, owedRange, trimmedThrough } from './tree-state.js';
import type { Fault, Verdict } from './verify.schemas.js';

interface Member {
  readonly id: number;
  /** The walk goes from the newest down, so the fault that is found last is the first. */
  readonly faults: Partial<Record<Stream, Fault>>;
  unchecked: string | null;
}

interface Judged extends Step {
  readonly member: Member;
}

/** Checks every member's file against the head in the tree, and the members against each other. */
@Injectable()
export class Verifier {
  private readonly examine: Record<Stream, MemberQuestion<null, Findings>>;
  private isRunning = false;

  constructor(
    private readonly store: ZnodeStore,
    { reader }: HistoryDatabase,
    router: QueryRouter,
  ) {
    const define = (stream: Stream): MemberQuestion<null, Findings> =>
      router.defineFor('examine', stream, (range) => reader.call('examineOwn', stream, range));
    this.examine = { audit: define('audit'), timeline: define('timeline') };
  }

  async verify(): Promise<Verdict> {
    if (this.isRunning) throw new Problem('throttled', 'this member is already verifying the history');
    this.isRunning = true;
    try {
      return await this.verifyAll();
    } finally {
      this.isRunning = false;
    }
  }

  private async verifyAll(): Promise<Verdict> {
    await this.store.confirm();
    const { tree, status } = this.store;
    const head = auditHead.read(tree);
    const lost = lostRanges.read(tree);
    const members = status.members.map(({ id }): Member => ({ id, faults: {}, unchecked: null }));
    const parts = STREAMS.flatMap((stream) =>
      without(owedRange(tree, stream), lost[stream])
        .reverse()
        .map((range) => ({ stream, range })),
    );
    for (const { stream, range } of parts) {
      await this.walk(members, stream, range, stream === 'audit' && range.last === head.sequence ? head.hash : null);
    }
    const verdicts = members.map((member) => ({ ...member, faults: Object.values(member.faults) }));
    return {
      sound: verdicts.every(({ faults, unchecked }) => faults.length === 0 && unchecked === null),
      head: { sequence: String(head.sequence), hash: head.hash },
      trimmedThrough: String(trimmedThrough.read(this.store.tree).audit),
      lost: listRanges(lost),
      members: verdicts,
    };
  }

  private async walk(members: Member[], stream: Stream, range: Range, anchor: string | null): Promise<void> {
    const walks = members.map((member) => ({ member, walk: new ChainWalk(stream, anchor) }));
    for (let { last } = range; last >= range.first;) {
      const asked = walks.map(async (one) => {
        const findings = await this.findingsOf(one.member, stream, { first: range.first, last });
        return findings ? [{ ...one, findings }] : [];
      });
      const answers = (await Promise.all(asked)).flat();
      if (answers.length === 0) return;
      // A member that is ahead may have trimmed rows that this one would still expect.
      await this.store.confirm();
      const { tree } = this.store;
      const all = answers.map(({ findings }) => findings);
      const first = Math.max(...all.map((findings) => findings.first));
      const judges = answers.map(({ member, walk, findings }) => ({ member, judge: walk.over(findings, tree) }));
      for (const sequence of sequencesIn(all, first, last, keptRange(tree, stream).first)) {
        const steps = judges.map(({ member, judge }) => ({ member, ...judge(sequence) }));
        noteFaults(steps, stream, sequence);
      }
      last = first - 1;
    }
  }

  private async findingsOf(member: Member, stream: Stream, range: Range): Promise<Findings | null> {
    try {
      return member.unchecked === null ? await this.examine[stream](member.id, range, null) : null;
    } catch (error) {
      member.unchecked = (error as Error).message;
      return null;
    }
  }
}

/**
 * A chain that was rewritten from some entry onwards fails only at its head. Comparing it with a member that has no
 * fault shows where the rewriting began. What no chain covers is settled by majority.
 */
function noteFaults(steps: readonly Judged[], stream: Stream, sequence: number): void {
  const unfaulted = steps.filter(({ member, problem }) => !problem && !member.faults[stream]);
  const support = (one: Judged): number => steps.filter(({ fingerprint }) => fingerprint === one.fingerprint).length;
  const [witness] = unfaulted.sort((a, b) => support(b) - support(a));
  for (const { member, problem, fingerprint } of steps) {
    const differs =
      witness && witness.fingerprint !== fingerprint ? `differs from member ${witness.member.id}'s` : null;
    const found = problem ?? differs;
    if (found) member.faults[stream] = { stream, sequence: String(sequence), problem: found };
  }
}
