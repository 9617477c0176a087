import {
  ByteReader,
  ByteWriter,
  epochOf,
  firstZxidOf,
  invariant,
  InvariantViolation,
  showZxid,
  type Batch,
  type Zxid,
} from '#base';
import type { Storage, StorageEvents } from '#storage';
import { Tree, type TreeObserver } from '#tree';
import { Zab, type History, type LeaderListener, type Leadership, type Member, type Membership } from '#zab';
import type { Relay, StateMachine } from '#zab';
import type { Application } from './application.js';
import { ClientPort } from './clients/client-port.js';
import type { Environment, Link, LinkHandler } from './environment.js';
import { configText, isStandalone } from './leading/reconfig.js';
import { Sequencer } from './leading/sequencer.js';
import { TICK_MS, type ReplicaOptions } from './options.js';
import { Peers } from './peers/peers.js';
import { loadSnapshot, Snapshotter } from './snapshots.js';
import { Turn } from './turn.js';
import { Uplink } from './uplink.js';

export type Mode = 'looking' | 'read-only' | 'standalone' | 'leader' | 'follower' | 'observer';

/** Stands in for the only member of a single server, which has no peer ports. */
const loneMember = (id: number): Member => ({
  id,
  host: 'localhost',
  quorumPort: 1,
  electionPort: 2,
  role: 'participant',
  client: null,
});

/** One whole server: consensus, storage, the tree and the ZooKeeper port, over the parts that its host supplies. */
export class Replica implements StateMachine {
  /** Committed state only. Replaced when a snapshot is loaded. */
  tree: Tree;
  /** Null while this member is not in step with a leader. */
  uplink: Uplink | null = null;
  leaderId: number | null = null;
  readonly clients: ClientPort;
  readonly turn: Turn;
  storage!: Storage;
  private zab!: Zab;
  private sequencer: Sequencer | null = null;
  private snapshotter!: Snapshotter;
  private readonly peers: Peers;
  /** Between recovery and shutdown. */
  isRunning = false;
  private readonly entries = new ByteReader();
  private readonly transaction = new ByteReader();
  private readonly reply = new ByteWriter();

  constructor(
    readonly options: ReplicaOptions,
    readonly environment: Environment,
    readonly application: Application,
  ) {
    this.tree = new Tree(options.tree);
    this.turn = new Turn(environment.clock, () => this.endTurn());
    this.clients = new ClientPort(this);
    const context = { id: options.id, clusterSecret: options.clusterSecret, environment, turn: this.turn };
    this.peers = new Peers(context, options.members, {
      met: (id) => this.zab.met(id),
      heard: (status) => {
        this.peers.heard(status, this.history);
        this.zab.heard(status);
      },
      lost: (id) => this.zab.lost(id),
      accept: (peer, channel) => this.zab.accept(peer, channel),
      answer: (question) => application.answer(question),
    });
  }

  /** Recovers from the disk, opens the peer ports and starts looking for a leader. */
  async start(open: (events: StorageEvents) => Promise<Storage>): Promise<void> {
    const { options, environment, application } = this;
    const fatal = (error: unknown): void => environment.fatal(error);
    const warn = (message: string): void => environment.log.warn(message);
    this.storage = await open({ durable: () => this.zab.logged(), failed: fatal, warn });
    this.snapshotter = new Snapshotter(this.storage, options.snapCount, () => application.flush(), fatal);
    const members = options.members.length > 0 ? options.members : [loneMember(options.id)];
    this.zab = new Zab({
      options: { ...options, members, admitsJoiners: options.reconfigEnabled },
      log: this.storage,
      machine: this,
      transport: this.peers,
      randomBytes: (count) => environment.randomBytes(count),
      info: (message) => environment.log.info(message),
      warn,
      fatal,
    });
    await this.history.recover();
    this.isRunning = true;
    this.membershipChanged();
    this.peers.tick(0);
    this.zab.start();
  }

  /** The host calls this every `TICK_MS`. It is the replica's only sense of passing time. */
  tick(): void {
    this.clients.tick();
    if (!this.isRunning) return;
    this.peers.tick(TICK_MS);
    this.zab.tick(TICK_MS);
    this.sequencer?.tick();
    this.snapshotter.takeIfDue(this.tree, this.history.committedMembership);
  }

  acceptClient(link: Link): LinkHandler {
    return this.clients.accept(link);
  }

  /** Asks another member's application. Answers null if it cannot be reached. */
  ask(member: number, question: Buffer, answered: (answer: Buffer | null) => void): void {
    this.peers.mesh.ask(member, question, answered);
  }

  /** True once no log segment or snapshot is left from up to `zxid`, which is applied. Ask again until then. */
  async purgeThrough(zxid: Zxid): Promise<boolean> {
    if (!this.isRunning) return false;
    const wanted = await this.storage.purgeThrough(zxid);
    if (wanted !== null) this.snapshotter.wanted = wanted;
    return wanted === null;
  }

  async close(): Promise<void> {
    if (!this.isRunning) return;
    this.isRunning = false;
    const left = this.zab.close();
    this.clients.closeAll();
    this.peers.close();
    await left;
    await this.snapshotter.cancel();
    await this.storage.close();
  }

  get history(): History {
    return this.zab.history;
  }

  /** The committed membership; the configured one until the disk has been read. */
  get members(): readonly Member[] {
    return this.isRunning ? this.history.committedMembership.members : this.options.members;
  }

  get leadership(): Leadership | null {
    return this.sequencer?.leadership ?? null;
  }

  get mode(): Mode {
    if (!this.uplink) return this.clients.isReadOnly ? 'read-only' : 'looking';
    if (this.sequencer) return this.isStandalone ? 'standalone' : 'leader';
    return this.history.membership.find(this.options.id)?.role === 'observer' ? 'observer' : 'follower';
  }

  get proposalBytes(): Sequencer['proposalBytes'] | undefined {
    return this.sequencer?.proposalBytes;
  }

  get isStandalone(): boolean {
    return isStandalone(this.options, this.history.membership);
  }

  get configText(): string {
    return configText(this.members, this.history.committedMembership.version);
  }

  apply(batch: Batch): void {
    try {
      this.applyEntries(batch);
    } catch (cause) {
      // Whatever the error, it must not pass for a peer's bad frame, which would only close a link.
      throw new InvariantViolation(`batch ${showZxid(batch.last)} was applied only in part: ${String(cause)}`, {
        cause,
      });
    }
  }

  private applyEntries(batch: Batch): void {
    const { tree, application, transaction, reply } = this;
    const entries = this.entries.reset(batch.payload, 0, batch.payload.length);
    const uplink = this.uplink?.epoch === epochOf(batch.last) ? this.uplink : null;
    const timeMs = entries.remaining > 0 ? entries.long() : 0;
    let zxid = firstZxidOf(batch);
    this.clients.readClock();
    this.snapshotter.transactionsSince += batch.last - zxid + 1;
    for (; entries.remaining > 0; zxid++) {
      const isOwn = entries.int() === uplink?.origin;
      transaction.reset(entries.buffer, entries.skip(entries.int()), entries.at);
      const result = entries.bytes();
      reply.length = 0;
      const error = tree.apply(transaction, zxid, timeMs, isOwn ? reply : null);
      application.applied(zxid, timeMs);
      if (isOwn) uplink.answer(error, reply, result);
    }
    invariant(zxid === batch.last + 1 || batch.payload.length === 0, 'one entry for each zxid', zxid, batch.last);
    tree.zxid = batch.last;
    this.sequencer?.applied();
  }

  async restore(): Promise<Membership | null> {
    const { tree, membership } = await loadSnapshot(this.storage, this.options.tree);
    this.clients.closeReadOnly();
    this.tree = tree;
    tree.observer = this.observer();
    this.snapshotter.transactionsSince = 0;
    this.application.reset();
    return membership;
  }

  lead(leadership: Leadership): LeaderListener {
    const sequencer = new Sequencer(this, leadership);
    const { id } = this.options;
    const self: Relay = { origin: leadership.origin, peer: id, relay: (bytes) => uplink.relayed(bytes) };
    const uplink = new Uplink(leadership.epoch, self.origin, this.turn, (bytes) => sequencer.relayed(self, bytes));
    this.sequencer = sequencer;
    this.serve(uplink, id);
    return sequencer;
  }

  follow(leader: Relay, epoch: number): Uplink {
    return this.serve(new Uplink(epoch, leader.origin, this.turn, (bytes) => leader.relay(bytes)), leader.peer);
  }

  stop(): void {
    const { uplink } = this;
    this.uplink = this.sequencer = this.leaderId = null;
    this.clients.serviceEnded();
    uplink?.close();
    this.application.statusChanged();
  }

  membershipChanged(): void {
    if (!this.isRunning) return;
    if (!this.isStandalone) this.peers.update(this.history);
    this.application.statusChanged();
  }

  private serve(uplink: Uplink, leaderId: number): Uplink {
    this.uplink = uplink;
    this.leaderId = leaderId;
    this.environment.log.info(`Serving as ${this.mode} in epoch ${uplink.epoch}; member ${leaderId} leads`);
    this.application.statusChanged();
    this.clients.serviceBegan();
    return uplink;
  }

  private endTurn(): void {
    this.uplink?.endTurn();
    this.sequencer?.endTurn();
    if (this.isRunning) this.zab.endTurn();
  }

  private observer(): TreeObserver {
    const { observer } = this.application;
    return {
      covers: (path) => observer.covers(path),
      changed: (change) => observer.changed(change),
      noted: (note) => observer.noted(note),
      sessionOpened: (session) => this.sequencer?.sessionOpened(session),
      sessionClosed: (id) => {
        this.sequencer?.sessionClosed(id);
        this.clients.sessionClosed(id);
      },
    };
  }
}
