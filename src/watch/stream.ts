import type { ServerResponse } from 'node:http';
import type { Zxid } from '#base';
import { Problem } from '../core/problem.js';
import type { Backlog, ChangeFeed } from './change-feed.js';
import { endFrame, keepAliveFrame } from './frames.js';
import type { Interest } from './interest.js';
import type { SnapshotEvent } from './watch.schemas.js';

/** A stream stops writing once this much waits for its socket. */
const UNSENT_BYTES_MAX = 256 * 1024;
const STALL_MS_MAX = 30_000;
/** How far one stream gets before the next has its turn. */
const STEPS_PER_TURN = 2000;

/** One client's events. It writes only in `pump`, never on the apply path, and asks for its turn through `wake`. */
export class Stream {
  /** The client has all that concerns it up to this revision, once the backlog is sent. */
  private revision: Zxid = 0;
  /** The next place to read in the ring. Null while nothing there concerns this stream. */
  private position: number | null = null;
  private backlog: Backlog | null = null;
  /** The question to history whose answer the stream waits for. */
  private awaited: Promise<unknown> | null = null;
  private blockedSinceMs: number | null = null;
  private notice = '';
  private keepAliveDue = false;
  private closed = false;

  constructor(
    readonly interest: Interest,
    /** Stays open on a member that has no quorum. */
    readonly stale: boolean,
    private readonly response: ServerResponse,
    private readonly feed: ChangeFeed,
    private readonly wake: (stream: Stream) => void,
  ) {
    response.on('drain', () => this.drained());
  }

  startOver(reason: SnapshotEvent['reason']): void {
    if (this.closed) return;
    if (this.backlog?.indivisible) return this.cut();
    this.begin(this.feed.revision, this.feed.ring.end);
    this.backlog = this.feed.snapshot(this.interest, reason);
  }

  resumeAfter(revision: Zxid): void {
    const { feed } = this;
    const position = feed.ring.positionAfter(revision);
    if (position !== null) return this.begin(revision, position);
    this.begin(feed.revision, feed.ring.end);
    const question = feed.fromHistory(this.interest, revision).then((backlog) => {
      if (this.awaited !== question) return;
      if (!backlog) return this.startOver('too-old');
      this.awaited = null;
      this.backlog = backlog;
      this.wake(this);
    });
    this.awaited = question;
  }

  /** Something at this place in the ring may concern the stream. */
  concern(position: number): void {
    this.position ??= position;
    this.wake(this);
  }

  treeReplaced(): void {
    if (this.backlog?.indivisible) this.cut();
    else this.concern(this.feed.ring.start - 1);
  }

  accessChanged(): void {
    const { caller, permitted } = this.interest;
    if (!caller.signedIn) this.end(new Problem('unauthenticated', 'The token or login is no longer valid'));
    else if (!permitted) this.end(new Problem('forbidden', 'The account may no longer read what it watched'));
    // The client may hold what it can no longer follow, or lack what it now may read.
    else this.startOver('access-changed');
  }

  /** Sends a frame once all before it is sent. It replaces one that still waits. */
  tell(frame: string): void {
    this.notice = frame;
    this.wake(this);
  }

  keepAlive(): void {
    this.keepAliveDue = true;
    this.wake(this);
  }

  dropIfStalled(nowMs: number): void {
    if (this.blockedSinceMs !== null && (this.fellBehind || nowMs - this.blockedSinceMs > STALL_MS_MAX)) this.cut();
  }

  end(problem: Problem): void {
    if (this.closed) return;
    if (this.backlog?.indivisible || this.blockedSinceMs !== null) return this.cut();
    this.stop();
    this.response.end(endFrame(problem));
  }

  stop(): void {
    this.closed = true;
    this.dropBacklog();
  }

  /** Every `concern` that is due must have been raised before this is called. */
  pump(): void {
    const { response } = this;
    if (this.closed || this.blockedSinceMs !== null) return;
    response.cork();
    let steps = 0;
    let more = true;
    while (more && steps++ < STEPS_PER_TURN && response.writableLength < UNSENT_BYTES_MAX) more = this.step();
    // A token that has just expired made the steps skip events, and the client must not resume beyond them.
    if (!this.interest.caller.signedIn) return this.cut();
    response.uncork();
    if (response.writableNeedDrain) this.blockedSinceMs = performance.now();
    else if (more) this.wake(this);
  }

  private get fellBehind(): boolean {
    return this.position !== null && this.position < this.feed.ring.start;
  }

  /** False if there is nothing more to do for now. */
  private step(): boolean {
    if (this.awaited) return false;
    if (this.backlog) return this.sendPart(this.backlog);
    if (this.fellBehind) {
      this.resumeAfter(this.revision);
      return true;
    }
    const changes = this.position === null ? undefined : this.feed.ring.at(this.position++);
    if (!changes) return this.rest();
    const frame = this.feed.frameFor(changes, this.interest);
    if (frame) this.response.write(frame);
    this.revision = changes.revision;
    return true;
  }

  private sendPart({ parts }: Backlog): boolean {
    const part = parts.next();
    if (part.done) this.dropBacklog();
    else if (part.value.length > 0) this.response.write(part.value);
    else {
      // A whole slice held nothing that the client may read, which is work enough for one turn.
      this.wake(this);
      return false;
    }
    return true;
  }

  private rest(): false {
    this.position = null;
    this.revision = this.feed.revision;
    if (this.notice) this.response.write(this.notice);
    if (this.keepAliveDue) this.response.write(keepAliveFrame(this.feed.clusterId, this.revision));
    this.notice = '';
    this.keepAliveDue = false;
    return false;
  }

  private begin(revision: Zxid, position: number): void {
    this.dropBacklog();
    this.revision = revision;
    this.position = position;
    this.wake(this);
  }

  private drained(): void {
    this.blockedSinceMs = null;
    if (this.fellBehind) this.end(new Problem('throttled', 'The client reads too slowly; resume from its last event'));
    else this.wake(this);
  }

  private dropBacklog(): void {
    this.backlog?.release?.();
    this.backlog = null;
    this.awaited = null;
  }

  /** A client discards an event that is cut short. */
  private cut(): void {
    this.stop();
    this.response.destroy();
  }
}
