import { epochOf, InvariantViolation, showZxid, type Batch, type Zxid } from '#base';
import type { Channel, ChannelHandler, Relay } from './host.js';
import type { Leader } from './leader.js';
import type { Message, MessageOf } from './messages.js';

/** Catching up reads the disk only as fast as the link takes it. */
const CATCH_UP_BACKLOG_BYTES = 1 << 20;
/** A follower further behind than this is dropped, and catches up from the disk instead of from memory. */
const BACKLOG_BYTES_MAX = 128 << 20;

/** In order. From `joined` on it gets every proposal and commit; from `synced` on its answers count. */
const PHASES = ['connected', 'introduced', 'asked', 'promised', 'catchingUp', 'joined', 'synced', 'serving'] as const;
type Phase = (typeof PHASES)[number];

/** The leader's side of its link with one follower or observer. */
export class Learner implements ChannelHandler, Relay {
  phase: Phase = 'connected';
  acceptedEpoch = 0;
  acked: Zxid = 0;
  /** The last ping that it answered. */
  round = 0;
  silentMs = 0;
  private sent: Zxid = 0;
  /** Allowed on top of the backlog, so that no single batch can be too large to replicate. */
  private largestBatchBytes = 0;
  private epochEnds: Zxid[] = [];
  private gone = false;
  private onDrained: (() => void) | null = null;

  constructor(
    private readonly leader: Leader,
    private readonly channel: Channel,
    readonly peer: number,
    readonly origin: number,
  ) {}

  hasReached(phase: Phase): boolean {
    return PHASES.indexOf(this.phase) >= PHASES.indexOf(phase);
  }

  received(message: Message): void {
    this.silentMs = 0;
    if (message.kind === 'ack' && this.hasReached('synced')) {
      this.acked = message.zxid;
      this.leader.commitAcked();
    } else if (message.kind === 'relay' && this.phase === 'serving') {
      this.leader.relayed(this, message.bytes);
    } else if (message.kind === 'pong') {
      this.round = Math.max(this.round, message.round);
      this.leader.answerConfirmed();
    } else if (message.kind === 'followerInfo' && this.phase === 'connected') {
      this.acceptedEpoch = message.acceptedEpoch;
      this.enter('introduced');
    } else if (message.kind === 'ackEpoch' && this.phase === 'asked') {
      this.onAckEpoch(message);
    } else if (message.kind === 'ackNewLeader' && this.phase === 'joined') {
      this.acked = message.zxid;
      this.enter('synced');
    } else {
      this.drop(`it sent ${message.kind} out of turn`);
    }
  }

  drained(): void {
    this.onDrained?.();
    this.onDrained = null;
  }

  closed(): void {
    this.close();
    this.leader.forget(this);
  }

  close(): void {
    this.gone = true;
    this.channel.close();
    this.drained();
  }

  send(message: Message): void {
    this.channel.send(message);
  }

  relay(bytes: Buffer): void {
    this.channel.send({ kind: 'relay', bytes });
  }

  tick(elapsedMs: number): void {
    const { initLimitMs, syncLimitMs } = this.leader.host.options;
    this.silentMs += elapsedMs;
    if (this.silentMs > (this.phase === 'serving' ? syncLimitMs : initLimitMs)) {
      this.drop(`it was silent for ${this.silentMs} ms`);
    } else if (this.channel.backlog > BACKLOG_BYTES_MAX + 2 * this.largestBatchBytes) {
      this.drop('it cannot keep up');
    }
  }

  /** Brings its log level with the leader's, then adds it to the broadcast with nothing missed in between. */
  async catchUp(): Promise<void> {
    const { history, host } = this.leader;
    this.phase = 'catchingUp';
    this.send({ kind: 'lineage', lineage: host.log.lineage });
    try {
      await this.agreeOnStart();
      while (!this.gone) {
        const rest = history.recentAfter(this.sent);
        if (rest) return this.join(rest);
        if (this.sent < host.log.logStart) return this.drop('the log it needs was purged while it caught up');
        await this.sendLog(host.log.readLog(this.sent));
      }
    } catch (error) {
      if (error instanceof InvariantViolation) throw error;
      // Damage to an old file costs this attempt, not the leader.
      this.drop(`its history could not be read: ${String(error)}`);
    }
  }

  propose(batch: Batch): void {
    this.sent = batch.last;
    this.largestBatchBytes = Math.max(this.largestBatchBytes, batch.bytes.length);
    this.send({ kind: 'proposal', committed: this.leader.history.committed, batch });
  }

  /** Logs that hold entries of one epoch agree up to the last that both hold, since one leader wrote them all. */
  private async agreeOnStart(): Promise<void> {
    for (const end of this.epochEnds) {
      const shared = await this.leader.history.floor(end);
      if (this.gone) return;
      if (shared === null) return this.sendSnapshot();
      if (epochOf(shared) !== epochOf(end)) continue;
      this.sent = shared;
      return this.send({ kind: 'diff', shared });
    }
    const [theirs, ours] = [this.epochEnds.at(-1)!, this.leader.history.last].map(showZxid);
    this.drop(`it holds committed data (${theirs}) that this ensemble (at ${ours}) never had`);
  }

  private async sendSnapshot(): Promise<void> {
    const { log } = this.leader.host;
    this.sent = log.snapshot!.zxid;
    // Opened now, so that purging spares it however long the snapshot takes.
    const following = log.readLog(this.sent);
    try {
      this.send({ kind: 'snap', zxid: this.sent });
      for await (const chunk of log.readSnapshot()) {
        this.send({ kind: 'snapChunk', chunk });
        if (!(await this.hasRoom())) return;
      }
      this.send({ kind: 'snapChunk', chunk: null });
      await this.sendLog(following);
    } finally {
      await following.return();
    }
  }

  private async sendLog(batches: AsyncIterable<Batch>): Promise<void> {
    for await (const batch of batches) {
      this.propose(batch);
      if (!(await this.hasRoom())) return;
    }
  }

  private join(rest: readonly Batch[]): void {
    for (const batch of rest) this.propose(batch);
    this.send({ kind: 'newLeader' });
    this.phase = 'joined';
  }

  /** False once the link is gone. */
  private async hasRoom(): Promise<boolean> {
    if (!this.gone && this.channel.backlog > CATCH_UP_BACKLOG_BYTES) {
      await new Promise<void>((resolve) => (this.onDrained = resolve));
    }
    return !this.gone;
  }

  private onAckEpoch({ firstPromise, currentEpoch, epochEnds }: MessageOf<'ackEpoch'>): void {
    this.epochEnds = epochEnds;
    const standing = { currentEpoch, lastLogged: epochEnds[0]! };
    if (this.leader.acceptsPromise(this.peer, firstPromise, standing)) this.enter('promised');
  }

  private enter(phase: Phase): void {
    this.phase = phase;
    this.leader.advance();
  }

  drop(reason: string): void {
    if (this.gone) return;
    this.leader.host.warn(`Dropped member ${this.peer}: ${reason}`);
    this.closed();
  }
}
