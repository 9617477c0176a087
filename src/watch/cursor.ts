import type { Zxid } from '#base';
import type { ChangeFeed } from './change-feed.js';
import type { RevisionChanges } from './change-ring.js';
import type { Frame } from './frames.js';
import type { Interest } from './interest.js';
import type { Outlet } from './outlets/outlet.js';
import type { Settings } from './settings-source.js';
import type { Snapshot } from './snapshot.js';
import type { SnapshotEvent } from './watch.schemas.js';

type Reason = SnapshotEvent['reason'];

/** After a step: go on, go on after others had their turn, or go on once this has settled. */
export type Step = 'more' | 'pause' | Promise<unknown>;

/** Work that takes several steps. */
type Task<Result = void> = Generator<Step, Result, void>;

/** Lets a task wait for a promise. */
function* valueOf<Value>(promise: Promise<Value>): Task<Value> {
  let value!: Value;
  yield promise.then((result) => (value = result));
  return value;
}

/** One client's place among the revisions. It finds what the client is to get next, and writes it to the outlet. */
export class Cursor {
  /** The client has been sent all that concerns it up to this revision. */
  revision: Zxid = 0;
  /** The same for the application's settings, which stay behind while they cannot be resolved. */
  settingsRevision: Zxid = 0;
  /** A part of an event has been written, and nothing else may come before the rest. */
  midEvent = false;
  /** Set from the moment that a snapshot is due until it is sent. */
  private startingOver: Reason | null = null;
  /** The next place to read in the ring. Null while nothing there concerns this client. */
  private position: number | null = null;
  private task: Task | null = null;
  private snapshot: Snapshot | null = null;
  /** Resolved settings, which go out with the last revision that changed them. */
  private settings: { readonly value: Settings; readonly dueAt: Zxid } | null = null;
  private sentTag: string | null = null;

  constructor(
    private readonly interest: Interest,
    private readonly outlet: Outlet,
    private readonly feed: ChangeFeed,
  ) {}

  get fellBehind(): boolean {
    return this.position !== null && this.position < this.feed.ring.start;
  }

  /** Not in the middle of an event. */
  startOver(reason: Reason): void {
    this.release();
    this.startingOver = reason;
    this.position = null;
  }

  resumeAfter(revision: Zxid): void {
    this.revision = this.settingsRevision = revision;
    this.position = this.feed.ring.positionAfter(revision) ?? this.feed.ring.start - 1;
  }

  /** Something at this place in the ring may concern the client. */
  concern(position: number): void {
    this.position ??= position;
  }

  /** Not in the middle of an event. */
  treeReplaced(): void {
    if (this.startingOver) this.startOver(this.startingOver);
    else this.concern(this.feed.ring.start - 1);
  }

  /** Gives up what it was doing. */
  release(): void {
    if (this.snapshot) this.feed.release(this.snapshot);
    this.snapshot = this.task = this.settings = null;
  }

  /** Null if the client has all that there is. Every `concern` that is due must have been raised. */
  step(): Step | null {
    if (this.task) {
      const { done, value } = this.task.next();
      if (!done) return value;
      this.task = null;
    } else if (this.startingOver) {
      this.task = this.sendSnapshot(this.startingOver);
    } else if (this.fellBehind) {
      this.task = this.catchUp();
    } else {
      const changes = this.position === null ? undefined : this.feed.ring.at(this.position++);
      if (!changes) return this.rest();
      if (this.interest.changesSettings(changes.items)) this.task = this.sendWithSettings(changes);
      else this.send(changes.revision, this.feed.encoder.sharedFrame(changes, this.interest));
    }
    return 'more';
  }

  private rest(): null {
    this.position = null;
    this.revision = this.feed.revision;
    return null;
  }

  private *sendSnapshot(reason: Reason): Task {
    const { feed, interest } = this;
    const { revision } = feed;
    this.position = feed.ring.end;
    const snapshot = (this.snapshot = feed.snapshot(interest));
    const settings = interest.application && (yield* valueOf(feed.settings.now(interest)));
    this.begin('snapshot', revision, `{"revision":"${revision}","reason":"${reason}",`);
    for (const slice of snapshot.slices()) {
      if (slice.length > 0) this.outlet.write(slice);
      // A whole slice that held nothing which the client may read is work enough for one turn.
      yield slice.length > 0 ? 'more' : 'pause';
    }
    this.finish(revision, settings);
    feed.release(snapshot);
    this.snapshot = this.startingOver = null;
  }

  /** The ring no longer holds the client's place in it. */
  private *catchUp(): Task {
    const { feed, interest } = this;
    this.settings = null;
    this.position = feed.ring.positionAfter(this.revision);
    if (this.position !== null) return;
    this.position = feed.ring.end;
    const past = yield* valueOf(feed.fromHistory(interest, this.revision));
    if (!past) return this.startOver('too-old');
    for (const changes of past) {
      if (interest.changesSettings(changes.items)) yield* this.sendWithSettings(changes, past);
      else this.send(changes.revision, feed.encoder.frame(changes, interest));
      yield 'more';
    }
  }

  /**
   * Settings can be resolved only as they are now. So a client that is behind skips those that are already superseded,
   * and gets the present ones with the last revision that changed them, where a resume finds them again.
   */
  private *sendWithSettings(changes: RevisionChanges, past?: readonly RevisionChanges[]): Task {
    const { feed, interest } = this;
    if (!this.settings) {
      const changesSettings = ({ items }: RevisionChanges): boolean => interest.changesSettings(items);
      const last = feed.ring.findLast(this.position!, changesSettings) ?? past?.findLast(changesSettings) ?? changes;
      this.settings = { dueAt: last.revision, value: yield* valueOf(feed.settings.now(interest)) };
    }
    const { revision } = changes;
    const { dueAt, value } = this.settings;
    const frame = past ? feed.encoder.frame(changes, interest) : feed.encoder.sharedFrame(changes, interest);
    if (revision < dueAt) return this.send(revision, frame);
    this.settings = null;
    if (value.tag !== null && value.tag === this.sentTag) {
      this.settingsRevision = revision;
      return this.send(revision, frame);
    }
    this.begin(
      'change',
      revision,
      frame?.data.subarray(0, -1) ?? `{"revision":"${revision}","config":[],"instances":[]`,
    );
    this.finish(revision, value);
  }

  private send(revision: Zxid, frame: Frame | null): void {
    if (frame) this.outlet.send(frame);
    this.revision = revision;
  }

  /** `opening` ends inside the event's JSON object. */
  private begin(name: 'snapshot' | 'change', revision: Zxid, opening: string | Buffer): void {
    this.midEvent = true;
    this.outlet.begin(name, revision);
    this.outlet.write(opening);
  }

  private finish(revision: Zxid, settings: Settings | undefined): void {
    if (settings) {
      this.outlet.write(',"application":');
      this.outlet.write(settings.json);
      this.sentTag = settings.tag;
      if (settings.tag !== null) this.settingsRevision = revision;
    }
    this.outlet.write('}');
    this.outlet.finish();
    this.midEvent = false;
    this.revision = revision;
  }
}
