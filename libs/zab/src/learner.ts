import { epochOf, showZxid, type Batch, type Zxid } from '#base';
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
  private epochEnds: Zxid[] = [];
  private silentMs = 0;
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
    } else if (this.channel.backlog > BACKLOG_BYTES_MAX) {
      this.drop('it cannot keep up');
    }
  }

  /** Brings its log level with the leader's, then adds it to the broadcast with nothing missed in between. */
  async catchUp(): Promise<void> {
    const { history, host } = this.leader;
    this.phase = 'catchingUp';
    let sent = await this.agreeOnStart();
    while (sent !== null && !this.gone) {
      const rest = history.recentAfter(sent);
      if (rest) {
        for (const batch of rest) this.propose(batch);
        this.send({ kind: 'newLeader' });
        this.phase = 'joined';
        return;
      }
      if (sent < host.log.logStart) return this.drop('the log it needs was purged while it caught up');
      for await (const batch of host.log.readLog(sent)) {
        this.propose(batch);
        sent = batch.last;
        if (!(await this.hasRoom())) return;
      }
    }
  }

  propose(batch: Batch): void {
    this.send({ kind: 'proposal', committed: this.leader.history.committed, batch });
  }

  /** Logs that hold entries of one epoch agree up to the last that both hold, since one leader wrote them all. */
  private async agreeOnStart(): Promise<Zxid | null> {
    for (const end of this.epochEnds) {
      const shared = await this.leader.history.floor(end);
      if (shared === null) return this.sendSnapshot();
      if (epochOf(shared) !== epochOf(end)) continue;
      this.send({ kind: 'diff', shared });
      return shared;
    }
    const epoch = epochOf(this.epochEnds.at(-1)!);
    this.drop(`it holds committed data of epoch ${epoch} that this ensemble, at ${this.position}, never had`);
    return null;
  }

  private async sendSnapshot(): Promise<Zxid> {
    const { log } = this.leader.host;
    const { zxid } = log.snapshot!;
    this.send({ kind: 'snap', zxid });
    for await (const chunk of log.readSnapshot()) {
      this.send({ kind: 'snapChunk', chunk });
      if (!(await this.hasRoom())) return zxid;
    }
    this.send({ kind: 'snapChunk', chunk: null });
    return zxid;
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

  private get position(): string {
    return showZxid(this.leader.history.last);
  }

  private drop(reason: string): void {
    if (this.gone) return;
    this.leader.host.warn(`Dropped member ${this.peer}: ${reason}`);
    this.closed();
  }
}
