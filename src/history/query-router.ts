import { Injectable } from '@nestjs/common';
import { Problem } from '../core/problem.js';
import { ZnodeStore } from '../core/znode-store.js';
import type { Stream } from './db/rows.js';
import { HistoryFeed } from './feed.js';
import { peersOf } from './peers.js';
import { showRanges, type Range } from './ranges.js';
import { headOf, owedRange } from './tree-state.js';

/** Asks about a range of sequence numbers. Null if the range is empty. */
export type Question<Input, Result> = (range: Range, input: Input) => Promise<Result | null>;

export type MemberQuestion<Input, Result> = (memberId: number, range: Range, input: Input) => Promise<Result>;

const isUnavailable = (error: unknown): error is Problem => error instanceof Problem && error.kind === 'unavailable';

/** Brings each question to a member that holds all of the history it needs, so that none is answered in part. */
@Injectable()
export class QueryRouter {
  constructor(
    private readonly store: ZnodeStore,
    private readonly feed: HistoryFeed,
  ) {}

  /** Defines a question for this member or, while it cannot answer, for its peers. */
  define<Input, Result>(
    name: string,
    stream: Stream,
    answer: (range: Range, input: Input) => Promise<Result>,
  ): Question<Input, Result> {
    // An entry shows the config version that it replaced, which may be of any age.
    const needed = (range: Range): Range => ({ ...range, first: owedRange(this.store.tree, stream).first });
    const ask = this.defineFor(name, stream, answer, needed);
    return async (range, input) => {
      if (range.first > range.last) return null;
      const causes: string[] = [];
      for (const id of [this.store.status.memberId, ...peersOf(this.store.status)]) {
        try {
          return await ask(id, range, input);
        } catch (error) {
          if (!isUnavailable(error)) throw error;
          causes.push(`member ${id}: ${error.message}`);
        }
      }
      throw new Problem('unavailable', `no member can give the whole history (${causes.join('; ')})`);
    };
  }

  /** Defines a question for one given member. It rejects with `unavailable` unless that member has all it needs. */
  defineFor<Input, Result>(
    name: string,
    stream: Stream,
    answer: (range: Range, input: Input) => Promise<Result>,
    needed: (range: Range) => Range = (range) => range,
  ): MemberQuestion<Input, Result> {
    const answerHere = async ([range, input]: [Range, Input]): Promise<Result> => {
      if (headOf(this.store.tree, stream) < range.last) await this.store.confirm();
      const gaps = await this.feed.lacking(stream, needed(range));
      if (gaps.length > 0) throw new Problem('unavailable', `it lacks ${stream} records ${showRanges(gaps)}`);
      return answer(range, input);
    };
    const askPeer = this.store.memberCall(`history.${stream}.${name}`, answerHere);
    return (id, range, input) =>
      id === this.store.status.memberId ? answerHere([range, input]) : askPeer(id, [range, input]);
  }
}
