import { Injectable } from '@nestjs/common';
import { Problem } from '../core/problem.js';
import { ZnodeStore, type Command, type Origin } from '../core/znode-store.js';
import { AuditRecorder } from './audit-recorder.js';
import { STREAMS, type Stream, type StreamRanges } from './db/rows.js';
import { HistoryFeed } from './feed.js';
import { peersOf } from './peers.js';
import { merged, without, type Range } from './ranges.js';
import { HISTORY_TARGET } from './records.js';
import { lostRanges, owedRange } from './tree-state.js';
import type { LostRange } from './verify.schemas.js';

export const listRanges = (ranges: StreamRanges): LostRange[] =>
  STREAMS.flatMap((stream) =>
    ranges[stream].map(({ first, last }) => ({ stream, first: String(first), last: String(last) })),
  );

/** The way out when no member has a part of history any more, as when a single server's file was deleted. */
@Injectable()
export class Loss {
  private readonly lackingOn: (memberId: number, input: [Stream, Range]) => Promise<Range[]>;
  private readonly giveUp: Command<StreamRanges, void>;

  constructor(
    private readonly store: ZnodeStore,
    private readonly feed: HistoryFeed,
    recorder: AuditRecorder,
  ) {
    this.lackingOn = store.memberCall('history.lacking', async (input: [Stream, Range]) => {
      await store.confirm();
      return feed.lacking(...input);
    });
    this.giveUp = store.command('history.accept-loss', (transaction, ranges: StreamRanges, origin) => {
      const { audit, timeline } = lostRanges.read(transaction);
      lostRanges.write(transaction, {
        audit: merged([...audit, ...ranges.audit]),
        timeline: merged([...timeline, ...ranges.timeline]),
      });
      recorder.record(transaction, origin, {
        action: 'audit.accept-loss',
        target: HISTORY_TARGET,
        after: listRanges(ranges),
      });
    });
  }

  /** Gives up what every member lacks. All must answer, because one that is away may hold the only copy. */
  async accept(origin: Origin): Promise<LostRange[]> {
    await this.store.confirm();
    const ranges = { audit: await this.lackedByAll('audit'), timeline: await this.lackedByAll('timeline') };
    const lost = listRanges(ranges);
    if (lost.length === 0) throw new Problem('conflict', 'no history is lost: some member has each part of it');
    await this.giveUp(ranges, origin);
    return lost;
  }

  private async lackedByAll(stream: Stream): Promise<Range[]> {
    const owed = owedRange(this.store.tree, stream);
    const gaps = await Promise.all([
      this.feed.lacking(stream, owed),
      ...peersOf(this.store.status).map((id) => this.lackingOn(id, [stream, owed])),
    ]);
    const heldBySome = gaps.flatMap((lacked) => without(owed, lacked));
    return without(owed, heldBySome);
  }
}
