import { invariant, showZxid, type Zxid } from '#base';
import type { History } from './history.js';
import { HEARTBEAT_MS, PENDING_BYTES_MAX } from './host.js';
import type { Channel, ChannelHandler, IncomingSnapshot, ZabHost } from './host.js';
import type { Message, MessageOf } from './messages.js';
import { Role } from './role.js';

type Phase = 'discovery' | 'comparing' | 'snapshot' | 'catchingUp' | 'synced' | 'serving';

const EXPECTED: Record<Phase, readonly Message['kind'][]> = {
  discovery: ['ping', 'leaderInfo'],
  comparing: ['ping', 'lineage', 'diff', 'snap'],
  snapshot: ['ping', 'snapChunk'],
  catchingUp: ['ping', 'proposal', 'newLeader'],
  synced: ['ping', 'proposal', 'commit', 'upToDate'],
  serving: ['proposal', 'commit', 'relay', 'ping'],
};

export interface LeaderAddress {
  readonly id: number;
  readonly host: string;
  readonly port: number;
}

/** A follower or an observer. They differ only in whether the leader counts their answers. */
export class Follower extends Role implements ChannelHandler {
  private channel!: Channel;
  private phase: Phase = 'discovery';
  private epoch = 0;
  private acked: Zxid = 0;
  private snapshot: IncomingSnapshot | null = null;
  private listener: { relayed(bytes: Buffer): void } | null = null;
  private waitsForDisk = false;
  private silentMs = 0;
  private sinceHeartbeatMs = 0;

  constructor(
    host: ZabHost,
    history: History,
    readonly leader: LeaderAddress,
    onEnd: (reason: string) => void,
  ) {
    super(host, history, onEnd);
  }

  start(): void {
    this.channel = this.host.transport.connect(this.leader.id, this.leader.host, this.leader.port, this);
    this.channel.send({ kind: 'followerInfo', acceptedEpoch: this.host.log.acceptedEpoch });
  }

  received(message: Message): void {
    this.silentMs = 0;
    if (!EXPECTED[this.phase].includes(message.kind)) return this.end(`it sent ${message.kind} out of turn`);
    switch (message.kind) {
      case 'proposal':
        return this.onProposal(message);
      case 'commit':
        return this.history.commit(message.zxid);
      case 'relay':
        return this.listener?.relayed(message.bytes);
      case 'ping':
        return this.channel.send({ kind: 'pong', round: message.round });
      case 'leaderInfo':
        return this.onLeaderInfo(message.epoch);
      case 'lineage':
        return this.onLineage(message.lineage);
      case 'diff':
        return this.onDiff(message.shared);
      case 'snap':
        return this.onSnap(message.zxid);
      case 'snapChunk':
        return this.onSnapChunk(message.chunk);
      case 'newLeader':
        return this.onNewLeader();
      case 'upToDate':
        return this.onUpToDate(message);
      default:
        return;
    }
  }

  drained(): void {}

  closed(): void {
    this.end('the link closed');
  }

  /** An ack promises "this survives my crash", so only the disk causes one. */
  logged(): void {
    const { durable } = this.host.log;
    if ((this.phase !== 'synced' && this.phase !== 'serving') || durable <= this.acked) return;
    this.acked = durable;
    this.channel.send({ kind: 'ack', zxid: durable });
  }

  tick(elapsedMs: number): void {
    const { initLimitMs, syncLimitMs } = this.host.options;
    this.silentMs += elapsedMs;
    // The leader pings from the first moment, so only this member's own disk excuses a longer silence.
    if (this.silentMs > (this.waitsForDisk && !this.serving ? Infinity : Math.min(initLimitMs, syncLimitMs))) {
      return this.end(this.waitsForDisk ? "this member's disk is too slow" : `it was silent for ${this.silentMs} ms`);
    }
    this.sinceHeartbeatMs += elapsedMs;
    if (this.serving || this.sinceHeartbeatMs < HEARTBEAT_MS) return;
    // Its pings queue behind the history that it is sending. Round 0 confirms nothing.
    this.sinceHeartbeatMs = 0;
    this.channel.send({ kind: 'pong', round: 0 });
  }

  protected release(): void {
    this.channel.close();
    this.afterDisk(async () => this.snapshot?.discard());
  }

  private onLeaderInfo(epoch: number): void {
    const { log } = this.host;
    if (epoch < log.acceptedEpoch) return this.end(`its epoch ${epoch} is below ${log.acceptedEpoch}`);
    // A second promise for one epoch may be to a second leader, so it must not count towards a quorum.
    const firstPromise = epoch > log.acceptedEpoch;
    this.epoch = epoch;
    this.phase = 'comparing';
    this.pauseFor(
      async () => (firstPromise ? log.saveEpochs(epoch, log.currentEpoch) : undefined),
      () => {
        const epochEnds = this.history.epochEnds();
        this.channel.send({ kind: 'ackEpoch', firstPromise, currentEpoch: log.currentEpoch, epochEnds });
      },
    );
  }

  /** Taken only from a leader past discovery, which holds the lineage of any epoch that was ever established. */
  private onLineage(lineage: number): void {
    const { log } = this.host;
    if (lineage === log.lineage) return;
    if (log.last > 0) return this.end('it leads another ensemble');
    this.pauseFor(() => log.saveLineage(lineage));
  }

  private onDiff(shared: Zxid): void {
    this.requireNoLoss(shared);
    this.phase = 'catchingUp';
    if (shared === this.history.last) return this.reportSync('DIFF', shared);
    this.reportSync('TRUNC', shared);
    this.pauseFor(() => this.history.truncateAfter(shared));
  }

  private onSnap(zxid: Zxid): void {
    this.requireNoLoss(zxid);
    this.reportSync('SNAP', zxid);
    this.phase = 'snapshot';
    this.snapshot = this.host.log.createSnapshot(zxid);
  }

  private onSnapChunk(chunk: Buffer | null): void {
    const snapshot = this.snapshot!;
    if (chunk) return this.pauseFor(() => snapshot.write(chunk));
    this.snapshot = null;
    this.phase = 'catchingUp';
    this.pauseFor(async () => {
      await snapshot.install();
      await this.history.recover();
    });
  }

  private onProposal({ batch, committed }: MessageOf<'proposal'>): void {
    const { log } = this.host;
    this.history.append(batch, committed);
    this.history.commit(committed);
    if (log.pendingBytes > PENDING_BYTES_MAX) this.pauseFor(() => log.flush());
  }

  /** History first, epoch second: the epoch claims the history, and would win an election without it. */
  private onNewLeader(): void {
    const { log } = this.host;
    this.pauseFor(
      () => (log.currentEpoch === this.epoch ? log.flush() : log.saveEpochs(this.epoch, this.epoch)),
      () => {
        this.phase = 'synced';
        this.acked = log.durable;
        this.channel.send({ kind: 'ackNewLeader', zxid: this.acked });
      },
    );
  }

  private onUpToDate({ committed, origin }: MessageOf<'upToDate'>): void {
    this.history.commit(committed);
    this.phase = 'serving';
    this.serving = true;
    const relay = (bytes: Buffer): void => this.channel.send({ kind: 'relay', bytes });
    this.listener = this.host.machine.follow({ origin, peer: this.leader.id, relay }, this.epoch);
  }

  /** Between imported copies that end differently, or after a majority lost its disks, the leader can be behind. */
  private requireNoLoss(kept: Zxid): void {
    const rule =
      "This member holds committed data that the leader lacks. To take the leader's data, empty this data folder";
    invariant(kept >= this.history.committed, rule, kept, this.history.committed);
  }

  private pauseFor(step: () => Promise<void>, next?: () => void): void {
    this.waitsForDisk = true;
    this.channel.pause();
    this.afterDisk(step, () => {
      this.waitsForDisk = false;
      this.silentMs = 0;
      next?.();
      this.channel.resume();
    });
  }

  private reportSync(how: 'DIFF' | 'TRUNC' | 'SNAP', zxid: Zxid): void {
    this.host.info(`Synchronizing with member ${this.leader.id} by ${how} at ${showZxid(zxid)}`);
  }
}
