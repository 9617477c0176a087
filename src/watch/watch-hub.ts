import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { requireNamespace } from '../config/namespace-records.js';
import { Problem } from '../core/problem.js';
import { ZnodeStore } from '../core/znode-store.js';
import { ChangeFeed } from './change-feed.js';
import { revisionIn } from './frames.js';
import type { Interest } from './interest.js';
import type { Outlet } from './outlets/outlet.js';
import { PrefixIndex } from './prefix-index.js';
import { Stream } from './stream.js';

const STREAMS_MAX = 50_000;
/** How long streams are served before consensus has its turn. */
const TURN_MS = 5;
const TICK_MS = 1000;
const TICKS_PER_KEEP_ALIVE = 10;
/** A client that polls still counts as watching between its requests, for this long. */
const POLLER_MEMORY_MS = 60_000;
const POLLERS_MAX = 5000;

export interface Subscription {
  readonly interest: Interest;
  readonly stale: boolean;
  readonly lastEventId: string | undefined;
}

/** This member's open streams, and whose turn it is. */
@Injectable()
export class WatchHub implements OnModuleDestroy {
  private readonly streams = new Set<Stream>();
  /** The last poll of each named client and query. */
  private readonly pollers = new LRUCache<string, Stream>({ max: POLLERS_MAX, ttl: POLLER_MEMORY_MS });
  private readonly bySubject = new PrefixIndex<Stream>();
  /** The groups that new changes concern, each with the first such change. A commit costs the same for any size. */
  private readonly concerned = new Map<ReadonlySet<Stream>, number>();
  private readonly waiting = new Set<Stream>();
  private scheduled = false;
  private readonly timer = setInterval(() => this.tick(), TICK_MS).unref();
  private ticks = 0;
  private quorum = true;
  private confirming = false;

  constructor(
    private readonly store: ZnodeStore,
    private readonly feed: ChangeFeed,
  ) {
    feed.listen({
      added: (position, { subject }) => {
        for (const group of this.bySubject.groupsFor(subject)) {
          if (!this.concerned.has(group)) this.concerned.set(group, position);
          this.schedule();
        }
      },
      reset: () => {
        this.concerned.clear();
        for (const stream of this.streams) stream.treeReplaced();
      },
    });
  }

  /** Throws, before anything is sent, if the stream cannot be served. */
  open(subscription: Subscription, outlet: Outlet): void {
    this.admit(subscription);
    const { interest, stale, lastEventId } = subscription;
    const stream = new Stream(interest, stale, outlet, this.feed, this.wake);
    outlet.open(() => this.wake(stream));
    const { method, socket } = outlet.response.req;
    // The client may have left while the guard waited for the leader, and then there will be no `close` event.
    if (method === 'HEAD' || socket.destroyed) return stream.end();
    this.keep(stream);

    const after = revisionIn(lastEventId ?? '', this.feed.clusterId);
    if (after !== null && after <= this.feed.revision) stream.cursor.resumeAfter(after);
    else stream.cursor.startOver(lastEventId ? 'unknown-id' : 'new');
    stream.tell(stale && !this.quorum ? { quorum: false } : {});
  }

  /** The open streams, and the last polls of clients that are expected back. A page of the console is no client. */
  watchers(namespace: string): Stream[] {
    return [...this.streams, ...this.pollers.values()].filter(
      ({ interest, origin }) => interest.namespace === namespace && origin.door !== 'console',
    );
  }

  onModuleDestroy(): void {
    clearInterval(this.timer);
    for (const stream of this.streams) stream.end(new Problem('unavailable', 'This member is shutting down'));
  }

  private admit({ interest, stale, lastEventId = '' }: Subscription): void {
    interest.requireAccess();
    requireNamespace(this.store.tree, interest.namespace);
    if (this.streams.size >= STREAMS_MAX) {
      throw new Problem('throttled', `This member has its limit of ${STREAMS_MAX} open streams`);
    }
    if (stale && (revisionIn(lastEventId, this.feed.clusterId) ?? 0) > this.feed.revision) {
      throw new Problem('unavailable', 'This member is behind the Last-Event-ID; try another, or later');
    }
  }

  /** Until its answer is complete or its connection closes. */
  private keep(stream: Stream): void {
    const { subjects, caller, client } = stream.interest;
    const { response, kind } = stream.outlet;
    const { socket } = response.req;
    const poller = kind === 'poll' && client.id && JSON.stringify([stream.origin.actor, client.id, subjects]);
    if (poller) this.pollers.delete(poller);
    this.streams.add(stream);
    for (const subject of subjects) this.bySubject.add(subject, stream);
    const stopFollowing = caller.onAccessChange(() => stream.accessChanged());
    const forget = (): void => {
      socket.off('close', forget);
      response.off('finish', forget);
      stream.stop();
      stopFollowing();
      this.streams.delete(stream);
      for (const subject of subjects) this.bySubject.delete(subject, stream);
      if (poller && response.writableEnded) this.pollers.set(poller, stream);
    };
    socket.on('close', forget);
    response.on('finish', forget);
  }

  private readonly wake = (stream: Stream): void => {
    this.waiting.add(stream);
    this.schedule();
  };

  private schedule(): void {
    if (this.scheduled) return;
    this.scheduled = true;
    setImmediate(() => this.serve());
  }

  private serve(): void {
    for (const [group, position] of this.concerned) for (const stream of group) stream.concern(position);
    this.concerned.clear();
    const deadline = performance.now() + TURN_MS;
    for (const stream of this.waiting) {
      this.waiting.delete(stream);
      stream.pump();
      if (performance.now() > deadline) break;
    }
    this.scheduled = false;
    if (this.waiting.size > 0) this.schedule();
  }

  private tick(): void {
    const keepAlive = ++this.ticks % TICKS_PER_KEEP_ALIVE === 0;
    if (keepAlive) this.pollers.purgeStale();
    const nowMs = performance.now();
    for (const stream of this.streams) {
      stream.dropIfStalled(nowMs);
      if (keepAlive) stream.tell({ keepAlive: true });
    }
    if ((this.streams.size > 0 || !this.quorum) && !this.confirming) void this.checkQuorum();
  }

  /** A member that is cut off hears of no change, which its clients could not tell from there being none. */
  private async checkQuorum(): Promise<void> {
    this.confirming = true;
    const present = await this.store.confirm().then(
      () => true,
      () => false,
    );
    this.confirming = false;
    const changed = present !== this.quorum;
    this.quorum = present;
    if (present && !changed) return;
    const lost = new Problem('unavailable', 'This member has no quorum; resume on another');
    for (const stream of this.streams) {
      if (stream.stale && changed) stream.tell({ quorum: present });
      else if (!stream.stale && !present) stream.end(lost);
    }
  }
}
