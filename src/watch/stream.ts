import { Logger } from '@nestjs/common';
import type { Zxid } from '#base';
import { Problem } from '../core/problem.js';
import type { Origin } from '../core/znode-store.js';
import type { ChangeFeed } from './change-feed.js';
import { Cursor, type Step } from './cursor.js';
import type { Interest } from './interest.js';
import { keySubject } from './items.js';
import type { Notices, Outlet } from './outlets/outlet.js';

/** A stream stops writing once this much waits for its socket. */
const UNSENT_BYTES_MAX = 256 * 1024;
const STALL_MS_MAX = 30_000;
/** How far one stream gets before the next has its turn. */
const STEPS_PER_TURN = 2000;

const logger = new Logger('watch');
let streamsOpened = 0;

/** One client's connection. It writes only in `pump`, never on the apply path, and asks for its turn through `wake`. */
export class Stream {
  /** Tells it from this member's other streams. */
  readonly serial = ++streamsOpened;
  readonly openedAtMs = Date.now();
  /** Who opened it. The caller no longer says once its token has ended. */
  readonly origin: Origin;
  readonly cursor: Cursor;
  /** What the cursor waits for. */
  private awaited: Promise<unknown> | null = null;
  private blockedSinceMs: number | null = null;
  private notices: Notices = {};
  private closed = false;

  constructor(
    readonly interest: Interest,
    /** Stays open on a member that has no quorum. */
    readonly stale: boolean,
    readonly outlet: Outlet,
    feed: ChangeFeed,
    private readonly wake: (stream: Stream) => void,
  ) {
    this.origin = interest.caller.origin;
    this.cursor = new Cursor(interest, outlet, feed);
    outlet.response.on('drain', () => this.drained());
  }

  /** Up to which revision the client has been sent the key's versions; null if it does not follow the key. */
  progressOn(key: string): Zxid | null {
    const { interest, cursor } = this;
    const subject = keySubject(interest.namespace, key);
    if (!interest.mayRead('config', key)) return null;
    if (interest.hasInLayers(subject)) return cursor.settingsRevision;
    return interest.names(subject) ? cursor.revision : null;
  }

  concern(position: number): void {
    this.cursor.concern(position);
    this.wake(this);
  }

  treeReplaced(): void {
    if (this.cursor.midEvent) return this.cut();
    this.cursor.treeReplaced();
    this.wake(this);
  }

  accessChanged(): void {
    const { caller, permitted } = this.interest;
    if (!caller.signedIn) return this.end(new Problem('unauthenticated', 'The token or login is no longer valid'));
    if (!permitted) return this.end(new Problem('forbidden', 'The account may no longer read what it watched'));
    if (this.cursor.midEvent) return this.cut();
    // The client may hold what it can no longer follow, or lack what it now may read.
    this.cursor.startOver('access-changed');
    this.wake(this);
  }

  /** Says it once all before it is sent. */
  tell(notices: Notices): void {
    Object.assign(this.notices, notices);
    this.wake(this);
  }

  dropIfStalled(nowMs: number): void {
    if (this.blockedSinceMs === null) return;
    if (nowMs - this.blockedSinceMs > STALL_MS_MAX || (!this.closed && this.cursor.fellBehind)) this.cut();
  }

  end(problem?: Problem): void {
    if (this.closed) return;
    if (this.cursor.midEvent || this.blockedSinceMs !== null) return this.cut();
    this.stop();
    this.outlet.close(this.cursor.revision, problem);
    // The client has this long to take the rest.
    this.blockedSinceMs = performance.now();
  }

  stop(): void {
    this.closed = true;
    this.cursor.release();
  }

  /** Every `concern` that is due must have been raised before this is called. */
  pump(): void {
    const { cursor, outlet } = this;
    const { response } = outlet;
    if (this.closed || this.awaited || this.blockedSinceMs !== null) return;
    response.cork();
    let step: Step | null = 'more';
    for (let steps = 0; step === 'more' && steps < STEPS_PER_TURN; steps++) {
      if (response.writableLength >= UNSENT_BYTES_MAX || this.isSatisfied) break;
      step = cursor.step();
    }
    if (step instanceof Promise) this.waitFor(step);
    // A token that has just expired made the steps skip events, and the client must not resume beyond them.
    if (!this.interest.caller.signedIn) return this.cut();
    if (step === null) {
      outlet.rest(cursor.revision, this.notices);
      this.notices = {};
    }
    if (this.isSatisfied) return this.end();
    response.uncork();
    if (response.writableNeedDrain) this.blockedSinceMs = performance.now();
    else if (typeof step === 'string') this.wake(this);
  }

  private get isSatisfied(): boolean {
    return this.outlet.satisfied && !this.cursor.midEvent;
  }

  private waitFor(step: Promise<unknown>): void {
    this.awaited = step.then(
      () => {
        this.awaited = null;
        this.wake(this);
      },
      (error: Error) => {
        if (error instanceof Problem) return this.end(error);
        logger.error('A stream failed', error.stack);
        this.end(new Problem('internal', "The stream failed; the member's log has the cause"));
      },
    );
  }

  private drained(): void {
    this.blockedSinceMs = null;
    if (!this.cursor.fellBehind) return this.wake(this);
    this.end(new Problem('throttled', 'The client reads too slowly; resume from its last event'));
  }

  /** A client discards an event that is cut short. */
  private cut(): void {
    this.stop();
    this.outlet.response.destroy();
  }
}
