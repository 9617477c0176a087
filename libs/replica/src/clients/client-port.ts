import type { SessionId } from '#tree';
import type { Link, LinkHandler } from '../environment.js';
import { TICK_MS } from '../options.js';
import type { Replica } from '../replica.js';
import { Connection } from './connection.js';
import { Traffic } from './traffic.js';

const HANDSHAKE_WAIT_MS = 10_000;
const AUTHENTICATION_WAIT_MS = 5000;
const SYNC_WAIT_MS = 1900;
/** Most elections are over by then. Holding a client that long is quicker than sending it round the other members. */
const ELECTION_WAIT_MS = 500;
const READ_ONLY_AFTER_MS = 2000;
const REVIEW_EVERY_MS = 1000;
/** Replies and events that all clients together may leave unread. */
const BACKLOG_BYTES_MAX = 256 << 20;

const TURNED_AWAY: LinkHandler = { received: () => {}, drained: () => {}, closed: () => {} };

/** All clients of the ZooKeeper port: who is let in, their deadlines, and the renewal of their sessions. */
export class ClientPort {
  readonly connections = new Set<Connection>();
  /** Counts ticks. */
  nowMs = 0;
  /** The low bits of the wall clock, read once for many requests. */
  clockMs = 0;
  isReadOnly = false;
  private readonly perAddress = new Map<string, number>();
  private readonly bySession = new Map<SessionId, Connection>();
  /** Those with a deadline running. */
  private readonly watched = new Set<Connection>();
  private heard: Connection[] = [];
  private lastTicket = 0;
  private leaderlessSinceMs = 0;
  private closedTraffic = new Traffic();

  constructor(readonly replica: Replica) {}

  get traffic(): Traffic {
    const total = new Traffic().add(this.closedTraffic);
    for (const { replies } of this.connections) total.add(replies.traffic);
    return total;
  }

  resetTraffic(): void {
    this.closedTraffic = new Traffic();
    for (const { replies } of this.connections) replies.traffic = new Traffic();
  }

  accept(link: Link): LinkHandler {
    const { connectionsMax, connectionsPerAddressMax } = this.replica.options.clients;
    const fromAddress = this.perAddress.get(link.address) ?? 0;
    const isOver = (count: number, limit: number): boolean => limit > 0 && count >= limit;
    if (isOver(fromAddress, connectionsPerAddressMax) || isOver(this.connections.size, connectionsMax)) {
      const limits = `maxClientCnxns is ${connectionsPerAddressMax} and maxCnxns is ${connectionsMax}`;
      this.replica.environment.log.warn(`Refused a client at ${link.address}: too many connections; ${limits}`);
      link.destroy();
      return TURNED_AWAY;
    }
    const connection = new Connection(this, link, (this.lastTicket = (this.lastTicket + 1) | 0));
    this.perAddress.set(link.address, fromAddress + 1);
    this.connections.add(connection);
    this.watched.add(connection);
    return connection;
  }

  forget(connection: Connection): void {
    const { address } = connection.link;
    const left = this.perAddress.get(address)! - 1;
    if (left > 0) this.perAddress.set(address, left);
    else this.perAddress.delete(address);
    this.connections.delete(connection);
    this.watched.delete(connection);
    if (this.bySession.get(connection.sessionId) === connection) this.bySession.delete(connection.sessionId);
    this.closedTraffic.add(connection.replies.traffic);
    this.replica.tree.dropWatches(connection);
  }

  readClock(): void {
    this.clockMs = this.replica.environment.clock.nowMs() | 0;
  }

  heardFrom(connection: Connection): void {
    if (connection.heardMs === this.nowMs) return;
    connection.heardMs = this.nowMs;
    this.heard.push(connection);
  }

  noteDenial(connection: Connection): void {
    if (this.nowMs - connection.deniedMs < REVIEW_EVERY_MS || !connection.credentials.isAdmitted) return;
    connection.deniedMs = this.nowMs;
    this.replica.application.gatekeeper.denied(connection.caller.principal, connection.link.address);
  }

  watchOver(connection: Connection): void {
    this.watched.add(connection);
  }

  /** The first four bytes were no plausible length. */
  answerWord(connection: Connection, firstBytes: number): void {
    const word = Buffer.alloc(4);
    word.writeInt32BE(firstBytes);
    const answer = this.replica.application.fourLetterWord(word.toString('latin1'), connection.link.address);
    if (answer !== null) connection.replies.out.raw(Buffer.from(answer));
    connection.close(answer !== null);
  }

  /** A handshake waits for a leader only while an election is young. */
  offerService(connection: Connection): void {
    const { uplink, application } = this.replica;
    if (!uplink && !this.isReadOnly) {
      if (this.nowMs - this.leaderlessSinceMs >= ELECTION_WAIT_MS) connection.close(false);
    } else if (application.gatekeeper.ready && !uplink?.isOverflowing) connection.attach();
  }

  opened(connection: Connection): void {
    if (connection.sessionId === 0) return;
    this.bySession.get(connection.sessionId)?.close(true);
    this.bySession.set(connection.sessionId, connection);
  }

  sessionClosed(id: SessionId): void {
    const connection = this.bySession.get(id);
    // One that asked for the close still gets its replies.
    if (connection?.state !== 'ending') connection?.close(true);
  }

  serviceBegan(): void {
    this.closeReadOnly();
    for (const connection of this.watched) if (connection.state === 'waitingForService') this.offerService(connection);
  }

  /** Clients cannot know what became of their writes, and must reconnect to find out where they stand. */
  serviceEnded(): void {
    this.leaderlessSinceMs = this.nowMs;
    this.closeAttached();
  }

  closeReadOnly(): void {
    if (!this.isReadOnly) return;
    this.isReadOnly = false;
    this.closeAttached();
  }

  closeAll(): void {
    for (const connection of this.connections) connection.close(true);
  }

  /** Ends the connections, and the sessions, whose account or credential is gone. */
  reviewAccess(): void {
    for (const connection of this.connections) if (!connection.credentials.refresh()) connection.dismiss();
  }

  tick(): void {
    const { uplink, options, isRunning } = this.replica;
    this.nowMs += TICK_MS;
    for (const { sessionId } of this.heard) if (sessionId !== 0) uplink?.touch(sessionId);
    this.heard = [];
    const hasWaited = this.nowMs - this.leaderlessSinceMs >= READ_ONLY_AFTER_MS;
    if (isRunning && !uplink && hasWaited && options.clients.readOnlyModeEnabled) this.isReadOnly = true;
    for (const connection of this.watched) this.checkDeadline(connection);
    if (this.nowMs % REVIEW_EVERY_MS === 0) this.review();
  }

  private checkDeadline(connection: Connection): void {
    const waitedMs = this.nowMs - connection.sinceMs;
    if (connection.state !== 'open') {
      if (waitedMs > HANDSHAKE_WAIT_MS) connection.close(false);
      else if (connection.state === 'waitingForService') this.offerService(connection);
    } else if (!connection.credentials.isAdmitted) {
      if (waitedMs <= AUTHENTICATION_WAIT_MS) return;
      this.replica.application.gatekeeper.refused(connection.link.address);
      connection.dismiss();
    } else if (connection.syncSinceMs === Infinity) this.watched.delete(connection);
    else if (this.nowMs - connection.syncSinceMs >= SYNC_WAIT_MS) connection.close(true);
  }

  private review(): void {
    this.reviewAccess();
    let backlog = 0;
    for (const connection of this.connections) {
      backlog += connection.replies.backlog;
      // Its pings may be unread behind writes that wait for this member, which is no fault of the client's.
      if (connection.order.length > 0) this.heardFrom(connection);
      const isLocalSession = this.isReadOnly && connection.state === 'open';
      if (isLocalSession && this.nowMs - connection.heardMs > connection.handshake!.timeoutMs) connection.close(false);
    }
    if (backlog <= BACKLOG_BYTES_MAX) return;
    for (const connection of [...this.connections].sort((a, b) => b.replies.backlog - a.replies.backlog)) {
      backlog -= connection.replies.backlog;
      this.replica.environment.log.warn(`Closed a client at ${connection.link.address}: it does not read its replies`);
      connection.close(false);
      if (backlog <= BACKLOG_BYTES_MAX) return;
    }
  }

  private closeAttached(): void {
    for (const connection of this.connections) {
      if (connection.state !== 'new' && connection.state !== 'waitingForService') connection.close(true);
    }
  }
}
