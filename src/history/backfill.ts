import { Injectable, Logger, type OnModuleDestroy } from '@nestjs/common';
import { ZnodeStore } from '../core/znode-store.js';
import { ChainWalk, sequencesIn } from './chain-walk.js';
import { Chore } from './chore.js';
import { isErased } from './concealment.js';
import { HistoryDatabase } from './database.js';
import { STREAMS, type Slice, type Stream } from './db/rows.js';
import { HistoryFeed } from './feed.js';
import { peersOf } from './peers.js';
import { QueryRouter, type MemberQuestion } from './query-router.js';
import { covers, showRanges, type Range } from './ranges.js';
import { auditHead, keptRange, lostRanges, owedRange } from './tree-state.js';
import { Trimmer } from './trimmer.js';

/** Fetches from peers what this member's file lacks, newest first, and stores only what fits the chain. */
@Injectable()
export class Backfill implements OnModuleDestroy {
  private readonly logger = new Logger('history');
  private readonly chore = new Chore('Fetching history', () => this.fill());
  private readonly fetch: Record<Stream, MemberQuestion<null, Slice>>;

  constructor(
    private readonly store: ZnodeStore,
    private readonly feed: HistoryFeed,
    private readonly database: HistoryDatabase,
    private readonly trimmer: Trimmer,
    router: QueryRouter,
  ) {
    const define = (stream: Stream): MemberQuestion<null, Slice> =>
      router.defineFor(
        'slice',
        stream,
        async (range) => database.reader.call('readSlice', stream, await this.heldEndOf(stream, range)),
        ({ last }) => ({ first: last, last }),
      );
    this.fetch = { audit: define('audit'), timeline: define('timeline') };
    feed.onStored(() => {
      if (feed.hasHoles) this.chore.ask();
    });
    store.listen({ committed: () => undefined, reset: () => this.chore.ask() });
    store.onStatus(() => this.chore.ask());
  }

  onModuleDestroy(): void {
    this.chore.stop();
  }

  /** Two members may each hold a part of what a third lacks. */
  private async heldEndOf(stream: Stream, range: Range): Promise<Range> {
    const gap = (await this.feed.lacking(stream, range)).at(-1);
    return gap ? { first: gap.last + 1, last: range.last } : range;
  }

  private async fill(): Promise<void> {
    const failures: string[] = [];
    for (const stream of STREAMS) await this.fillStream(stream).catch(({ message }: Error) => failures.push(message));
    if (failures.length > 0) throw new Error(failures.join('; '));
  }

  private async fillStream(stream: Stream): Promise<void> {
    let hasFetched = false;
    while (!this.chore.isStopped && this.store.status.role !== 'looking') {
      const head = auditHead.read(this.store.tree);
      const gap = (await this.feed.lacking(stream, owedRange(this.store.tree, stream))).at(-1);
      if (!gap) {
        if (!hasFetched) return;
        this.logger.log(`The ${stream} history is whole again`);
        return this.trimmer.trimFile();
      }
      const anchor = stream === 'audit' ? (gap.last === head.sequence ? head.hash : await this.anchorOf(gap)) : null;
      await this.feed.adopt(this.withoutErased(await this.fetchEndOf(stream, gap, anchor)));
      hasFetched = true;
    }
  }

  /** The peer may not have got round to erasing yet. */
  private withoutErased(slice: Slice): Slice {
    const versions = slice.versions.map((row) =>
      isErased(this.store.tree, row, row.version) ? { ...row, salt: null, value: null } : row,
    );
    return { ...slice, versions };
  }

  private async anchorOf({ last }: Range): Promise<string | null> {
    const { tree } = this.store;
    if (last < keptRange(tree, 'audit').first || covers(lostRanges.read(tree).audit, last + 1)) return null;
    const hash = await this.database.reader.call('hashBefore', last + 1);
    if (hash === null) throw new Error(`audit entry ${last + 1} is missing, so older ones cannot be checked`);
    return hash;
  }

  private async fetchEndOf(stream: Stream, gap: Range, anchor: string | null): Promise<Slice> {
    const causes = [`this member lacks ${stream} records ${showRanges([gap])}`];
    for (const id of peersOf(this.store.status)) {
      try {
        const slice = await this.fetch[stream](id, gap, null);
        await this.check(slice, anchor);
        return slice;
      } catch (error) {
        causes.push(`member ${id}: ${(error as Error).message}`);
      }
    }
    throw new Error(causes.join('; '));
  }

  private async check(slice: Slice, anchor: string | null): Promise<void> {
    const findings = await this.database.reader.call('examineFetched', slice);
    const { tree } = this.store;
    const judge = new ChainWalk(slice.stream, anchor).over(findings, tree);
    for (const sequence of sequencesIn([findings], slice.first, slice.last, keptRange(tree, slice.stream).first)) {
      const { problem } = judge(sequence);
      if (problem) throw new Error(`its record ${sequence} ${problem}`);
    }
  }
}
