import { epochOf, invariant, Queue, type Batch, type Zxid } from '#base';
import type { DurableLog, StateMachine, ZabHost } from './host.js';
import { Membership, type Member } from './membership.js';

/** Committed batches kept in memory, so that a follower that was briefly away costs no disk read. */
const RECENT_BYTES_MAX = 4 << 20;

/** The log as consensus sees it: what is logged, what of that is committed, and which membership is in force. */
export class History {
  committed: Zxid = 0;
  uncommittedBytes = 0;
  /** The newest one logged: the one in force. */
  membership: Membership;
  committedMembership: Membership;
  /** The end of the log: every batch that is not both committed and durable, and some before those. */
  private recent = new Queue<Batch>();
  private recentBytes = 0;
  /** How many of `recent` are committed. */
  private applied = 0;
  private readonly log: DurableLog;
  private readonly machine: StateMachine;

  constructor(private readonly host: ZabHost) {
    this.log = host.log;
    this.machine = host.machine;
    this.membership = this.committedMembership = new Membership(0, host.options.members);
  }

  get last(): Zxid {
    return this.log.last;
  }

  /** Loads the newest snapshot, then applies as much of the log as is known to be committed. The rest waits. */
  async recover(): Promise<void> {
    const stored = await this.machine.restore();
    this.committed = this.log.snapshot?.zxid ?? 0;
    this.committedMembership = stored?.version ? stored : new Membership(0, this.host.options.members);
    this.keepRecent(0);
    const { recoveredCommit } = this.log;
    for await (const batch of this.log.readLog(this.committed)) {
      this.remember(batch);
      if (batch.last <= recoveredCommit) this.commit(batch.last);
    }
  }

  /** `knownCommitted` may run ahead of this log, as it does while a follower catches up. */
  append(batch: Batch, knownCommitted: Zxid): void {
    invariant(batch.previous === this.last, 'the log has no holes', batch.previous, this.last);
    this.log.append(batch, Math.min(Math.max(knownCommitted, this.committed), batch.last));
    this.remember(batch);
  }

  commit(upTo: Zxid): void {
    let batch: Batch | undefined;
    while ((batch = this.recent.at(this.applied)) && batch.last <= upTo) {
      invariant(batch.previous === this.committed, 'batches commit in order', batch.previous, this.committed);
      this.applied++;
      this.committed = batch.last;
      this.uncommittedBytes -= batch.bytes.length;
      if (batch.membership.length > 0) this.committedMembership = Membership.decode(batch.membership);
      this.machine.apply(batch);
      if (batch.membership.length > 0) this.machine.membershipChanged();
    }
    this.forgetOld();
  }

  truncateAfter(zxid: Zxid): Promise<void> {
    invariant(zxid >= this.committed, 'truncation keeps every committed entry', zxid, this.committed);
    this.keepRecent(zxid);
    return this.log.truncateAfter(zxid);
  }

  /** A membership change is logged and not finished. */
  get isChangingMembership(): boolean {
    return this.committedMembership.isJoint || this.membership.version !== this.committedMembership.version;
  }

  /** A member's addresses, also while it is being added or removed. */
  findMember(id: number): Member | undefined {
    const listed = this.membership.find(id) ?? this.committedMembership.find(id);
    return listed ?? this.host.options.members.find((member) => member.id === id);
  }

  /** The last zxid of each epoch, newest first, back to the commit point's. */
  epochEnds(): Zxid[] {
    const ends = [this.last];
    for (let index = this.recent.length - 1; index >= this.applied; index--) {
      const { previous, last } = this.recent.at(index)!;
      if (epochOf(previous) !== epochOf(last)) ends.push(previous);
    }
    return ends;
  }

  /** The batches that end after `zxid`, if memory still holds them all. */
  recentAfter(zxid: Zxid): Batch[] | null {
    if (zxid < (this.recent.at(0)?.previous ?? this.last)) return null;
    return [...this.recent].filter((batch) => batch.last > zxid);
  }

  /** The end of the last batch at or before `zxid`; null if the log no longer reaches back that far. */
  async floor(zxid: Zxid): Promise<Zxid | null> {
    const recent = this.recentAfter(zxid);
    if (recent) return recent[0]?.previous ?? this.last;
    if (zxid < this.log.logStart) return null;
    for await (const batch of this.log.readLog(zxid)) return batch.previous;
    return null;
  }

  private remember(batch: Batch): void {
    this.recent.push(batch);
    this.recentBytes += batch.bytes.length;
    this.uncommittedBytes += batch.bytes.length;
    if (batch.membership.length === 0) return;
    this.membership = Membership.decode(batch.membership);
    this.machine.membershipChanged();
  }

  /** Keeps in memory only the uncommitted batches up to `zxid`, and the membership that they leave in force. */
  private keepRecent(zxid: Zxid): void {
    const kept = [...this.recent].filter((batch) => batch.last > this.committed && batch.last <= zxid);
    this.recent = new Queue();
    this.applied = this.recentBytes = this.uncommittedBytes = 0;
    this.membership = this.committedMembership;
    for (const batch of kept) this.remember(batch);
    this.machine.membershipChanged();
  }

  private forgetOld(): void {
    while (this.applied > 0 && this.recentBytes > RECENT_BYTES_MAX && this.recent.at(0)!.last <= this.log.durable) {
      this.recentBytes -= this.recent.shift()!.bytes.length;
      this.applied--;
    }
  }
}
