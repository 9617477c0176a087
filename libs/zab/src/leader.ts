import { counterOf, encodeBatch, EPOCH_MAX, epochOf, invariant, NO_BYTES, Queue, zxidOf, type Zxid } from '#base';
import { compareHistories, type Election } from './election.js';
import type { History } from './history.js';
import { HEARTBEAT_MS, PENDING_BYTES_MAX } from './host.js';
import type { Channel, ChannelHandler, LeaderListener, Leadership, ZabHost } from './host.js';
import { Learner } from './learner.js';
import { Membership, type Member } from './membership.js';
import type { Status } from './messages.js';
import { Role } from './role.js';

const UNCOMMITTED_BYTES_MAX = 16 << 20;
const QUORUM_HEARD_WITHIN_MS = 1000;

/** In order. The two `saving` phases wait for the disk, and the others for a quorum. */
const PHASES = ['gathering', 'savingAccepted', 'discovery', 'savingCurrent', 'sync', 'broadcast'] as const;
type Phase = (typeof PHASES)[number];

export class Leader extends Role implements Leadership {
  epoch = 0;
  readonly origin = 1;
  private phase: Phase = 'gathering';
  private readonly learners = new Map<number, Learner>();
  private lastOrigin = this.origin;
  private listener: LeaderListener | null = null;
  private readonly confirmations = new Queue<{ round: number; confirmed: () => void }>();
  /** The last ping sent. */
  private round = 0;
  private sincePingMs = 0;
  private waitedMs = 0;
  private diskSilentMs = 0;
  private readonly id: number;

  constructor(
    host: ZabHost,
    history: History,
    private readonly election: Election,
    private readonly onEstablished: () => void,
    onEnd: (reason: string) => void,
  ) {
    super(host, history, onEnd);
    this.id = host.options.id;
  }

  start(): void {
    this.advance();
  }

  accept(peer: number, channel: Channel): ChannelHandler {
    const learner = new Learner(this, channel, peer, ++this.lastOrigin);
    this.learners.get(peer)?.close();
    this.learners.set(peer, learner);
    return learner;
  }

  forget(learner: Learner): void {
    if (this.learners.get(learner.peer) === learner) this.learners.delete(learner.peer);
    this.checkSupport();
  }

  /** Moves the leader and each learner as far through discovery and synchronization as they can go. */
  advance(): void {
    const { log } = this.host;
    if (this.phase === 'gathering' && this.quorumHasReached('introduced')) {
      const promised = [log, ...this.learners.values(), ...this.memberStatuses()].map((of) => of.acceptedEpoch);
      this.epoch = Math.max(...promised) + 1;
      invariant(this.epoch <= EPOCH_MAX, 'epochs fit in a zxid', this.epoch, EPOCH_MAX);
      this.save('savingAccepted', log.currentEpoch, 'discovery');
    } else if (this.phase === 'discovery' && this.quorumHasReached('promised')) {
      this.save('savingCurrent', this.epoch, 'sync');
    } else if (this.phase === 'sync' && this.quorumHasReached('synced')) {
      this.establish();
    }
    for (const learner of this.learners.values()) this.advanceLearner(learner);
    this.commitAcked();
  }

  /** Until a quorum has promised, a voter that is ahead, or that promised this epoch before, voids the attempt. */
  acceptsPromise(peer: number, first: boolean, standing: Pick<Status, 'currentEpoch' | 'lastLogged'>): boolean {
    if (this.phase !== 'discovery' || !this.history.membership.isVoter(peer)) return true;
    const own = { currentEpoch: this.host.log.currentEpoch, lastLogged: this.history.last };
    if (!first) this.end(`member ${peer} had promised epoch ${this.epoch} before`);
    else if (compareHistories(standing, own) > 0) this.end(`member ${peer} has newer data`);
    return !this.ended;
  }

  get nextZxid(): Zxid {
    return Math.max(this.history.last, zxidOf(this.epoch, 0)) + 1;
  }

  /** Group commit: what arrives while one batch is being written and acknowledged makes up the next. */
  get room(): number {
    const { pendingBytes } = this.host.log;
    const { uncommittedBytes, isChangingMembership } = this.history;
    if (this.ended || isChangingMembership || (pendingBytes > 0 && uncommittedBytes > 0)) return 0;
    return pendingBytes > PENDING_BYTES_MAX || uncommittedBytes > UNCOMMITTED_BYTES_MAX ? 0 : this.countersLeft;
  }

  get hearsQuorum(): boolean {
    return this.reachedByQuorum(1, (learner) => (learner.silentMs < QUORUM_HEARD_WITHIN_MS ? 1 : 0)) === 1;
  }

  get pendingConfirmations(): number {
    return this.confirmations.length;
  }

  get learnerIds(): { connected: number[]; synced: number[] } {
    const connected = [...this.learners.keys()];
    return { connected, synced: connected.filter((id) => this.learners.get(id)!.hasReached('synced')) };
  }

  propose(last: Zxid, payload: Buffer, members?: readonly Member[]): void {
    invariant(last >= this.nextZxid && last < this.nextZxid + this.room, 'a proposal fits', last, this.nextZxid);
    this.broadcast(last, payload, members && new Membership(last, members, this.history.membership.members));
  }

  confirm(confirmed: () => void, askedBy?: number): void {
    if (this.history.membership.hasQuorum((id) => id === this.id || id === askedBy)) confirmed();
    else this.confirmations.push({ round: this.round + 1, confirmed });
  }

  /** Sends one ping for all the confirmations asked for in this turn. */
  endTurn(): void {
    if (this.confirmations.at(this.confirmations.length - 1)?.round === this.round + 1) this.ping();
  }

  answerConfirmed(): void {
    if (this.confirmations.length === 0) return;
    const round = this.reachedByQuorum(Infinity, (learner) => learner.round);
    while (!this.ended && (this.confirmations.at(0)?.round ?? Infinity) <= Math.min(round, this.round)) {
      this.confirmations.shift()!.confirmed();
    }
  }

  relayed(from: Learner, bytes: Buffer): void {
    this.listener?.relayed(from, bytes);
  }

  logged(): void {
    this.diskSilentMs = 0;
    this.commitAcked();
    if (!this.ended) this.listener?.ready();
  }

  commitAcked(): void {
    if (this.ended || this.phase !== 'broadcast') return;
    const zxid = this.reachedByQuorum(this.host.log.durable, (learner) => learner.acked);
    if (zxid <= this.history.committed) return;
    this.commit(zxid);
    this.afterCommit();
  }

  tick(elapsedMs: number): void {
    this.sincePingMs += elapsedMs;
    if (this.sincePingMs >= HEARTBEAT_MS) this.ping();
    for (const learner of this.learners.values()) learner.tick(elapsedMs);
    this.checkSupport();
    this.checkDisk(elapsedMs);
    // Synchronization takes as long as the data needs; each learner has its own limit on silence.
    if (this.hasReached('sync')) return;
    this.waitedMs += elapsedMs;
    if (this.waitedMs > this.host.options.initLimitMs) this.end('no quorum joined in time');
  }

  /** Steps down as soon as a quorum is out of reach, rather than after a timeout. */
  checkSupport(): void {
    const mayJoin = (id: number): boolean => this.learners.has(id) || this.election.statusOf(id)?.vote === this.id;
    const supported = this.serving
      ? this.quorumHasReached('synced')
      : this.history.membership.hasQuorum((id) => id === this.id || mayJoin(id));
    if (!supported) this.end('it has no quorum');
  }

  protected release(): void {
    for (const learner of this.learners.values()) learner.close();
    this.learners.clear();
  }

  /** Its pings would go on while its backlog held up all writes. The others are better off with one of them leading. */
  private checkDisk(elapsedMs: number): void {
    this.diskSilentMs = this.host.log.pendingBytes > 0 ? this.diskSilentMs + elapsedMs : 0;
    if (this.diskSilentMs <= this.host.options.syncLimitMs) return;
    const canSucceed = (id: number): boolean => !!this.learners.get(id)?.hasReached('synced');
    if (this.history.membership.hasQuorum(canSucceed)) this.end(`its disk wrote nothing for ${this.diskSilentMs} ms`);
  }

  private advanceLearner(learner: Learner): void {
    if (learner.phase === 'introduced' && this.hasReached('discovery')) {
      // It could never join this epoch. The next one will be above its promise.
      if (learner.acceptedEpoch > this.epoch && this.history.membership.find(learner.peer)) {
        return this.end(`member ${learner.peer} has promised epoch ${learner.acceptedEpoch}`);
      }
      learner.phase = 'asked';
      learner.send({ kind: 'leaderInfo', epoch: this.epoch });
    } else if (learner.phase === 'promised' && this.hasReached('sync')) {
      const { log } = this.host;
      const { logStart } = log;
      // A log that meets damage in a part that its snapshot covers gives that part up, so the next try is a SNAP.
      learner
        .catchUp()
        .catch((error) => (log.logStart > logStart ? learner.drop(String(error)) : this.host.fatal(error)));
    } else if (learner.phase === 'synced' && this.serving) {
      learner.phase = 'serving';
      learner.send({ kind: 'upToDate', committed: this.history.committed, origin: learner.origin });
    }
  }

  private save(during: Phase, currentEpoch: number, next: Phase): void {
    this.phase = during;
    const { log } = this.host;
    const isFounding = next === 'sync' && log.lineage === 0;
    this.afterDisk(
      async () => {
        if (isFounding) await log.saveLineage(this.host.randomBytes(6).readUIntBE(0, 6) + 1);
        await log.saveEpochs(this.epoch, currentEpoch);
      },
      () => {
        this.phase = next;
        this.advance();
      },
    );
  }

  /** A quorum holds this leader's whole log under the new epoch, which commits it. */
  private establish(): void {
    this.phase = 'broadcast';
    this.commit(this.history.last);
    this.serving = true;
    this.listener = this.host.machine.lead(this);
    this.onEstablished();
    this.afterCommit();
  }

  private broadcast(last: Zxid, payload: Buffer, membership?: Membership): void {
    invariant(epochOf(last) === this.epoch, 'a leader proposes in its own epoch', last, zxidOf(this.epoch, 0));
    const batch = encodeBatch(this.history.last, last, membership?.encode() ?? NO_BYTES, payload);
    for (const learner of this.learners.values()) if (learner.hasReached('joined')) learner.propose(batch);
    this.history.append(batch, this.history.committed);
  }

  private commit(zxid: Zxid): void {
    for (const learner of this.learners.values()) {
      if (learner.hasReached('joined')) learner.send({ kind: 'commit', zxid });
    }
    this.history.commit(zxid);
  }

  private afterCommit(): void {
    const { membership, committedMembership, isChangingMembership, uncommittedBytes } = this.history;
    if (membership.isJoint && committedMembership.isJoint) {
      this.broadcast(this.nextZxid, NO_BYTES, new Membership(membership.version, membership.members));
    } else if (!isChangingMembership && !membership.isVoter(this.id)) {
      this.end('it is no longer a voter');
    } else if (uncommittedBytes === 0 && this.countersLeft === 0) {
      this.end('the epoch has run out of zxids');
    } else {
      this.listener?.ready();
    }
  }

  /** One is held back for the second step of a membership change. */
  private get countersLeft(): number {
    return Math.max(0, this.host.options.counterMax - counterOf(this.nextZxid));
  }

  private ping(): void {
    this.sincePingMs = 0;
    this.round++;
    for (const learner of this.learners.values()) learner.send({ kind: 'ping', round: this.round });
    this.answerConfirmed();
  }

  private hasReached(phase: Phase): boolean {
    return PHASES.indexOf(this.phase) >= PHASES.indexOf(phase);
  }

  private quorumHasReached(phase: Learner['phase']): boolean {
    return this.history.membership.hasQuorum((id) => id === this.id || !!this.learners.get(id)?.hasReached(phase));
  }

  private reachedByQuorum(own: number, valueOf: (learner: Learner) => number): number {
    return this.history.membership.reachedByQuorum((id) => {
      const learner = this.learners.get(id);
      return id === this.id ? own : learner?.hasReached('synced') ? valueOf(learner) : 0;
    });
  }

  private memberStatuses(): Status[] {
    return this.election.statuses.filter(({ id }) => this.history.membership.find(id));
  }
}
