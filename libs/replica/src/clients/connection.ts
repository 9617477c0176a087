import { ByteReader, MalformedInput, NO_BYTES, type ByteWriter } from '#base';
import { ErrorCode, Op } from '#protocol';
import type { Caller, Client, SessionId } from '#tree';
import type { Link, LinkHandler } from '../environment.js';
import { Inbox } from '../inbox.js';
import { mayGrowTree } from '../leading/growth.js';
import { encodeCaller, RequestKind } from '../relay-format.js';
import type { Replica } from '../replica.js';
import type { Uplink, Waiter } from '../uplink.js';
import { authenticate } from './authentication.js';
import type { ClientPort } from './client-port.js';
import { Credentials } from './credentials.js';
import { Handshake } from './handshake.js';
import { kindOf, Kind } from './request-kinds.js';
import { Replies } from './replies.js';
import { ReplyOrder } from './reply-order.js';

const HANDSHAKE_BYTES_MAX = 1024;
const STRANGER_FRAME_BYTES_MAX = 256 << 10;
/** A connection that cannot go on is read no further than this. */
const INBOX_BYTES_PAUSE = 256 << 10;
const SLOW_MS_PER_TURN = 5;

type State = 'new' | 'waitingForService' | 'opening' | 'open' | 'ending' | 'closed';

/** One client of the ZooKeeper port: reads its requests in place, serves or forwards each, and keeps their order. */
export class Connection implements LinkHandler, Client, Waiter {
  state: State = 'new';
  /** 0 until the handshake is answered, and in read-only mode. */
  sessionId: SessionId = 0;
  handshake: Handshake | null = null;
  /** The port's time when the present state began, when the client was last heard, and when a sync was asked for. */
  sinceMs: number;
  heardMs = -1;
  deniedMs = -Infinity;
  syncSinceMs = Infinity;
  readonly acceptedMs: number;
  /** By the wall clock. */
  readonly establishedAtMs: number;
  lastOpcode = 0;
  lastXid = 0;
  readonly credentials: Credentials;
  readonly replies: Replies;
  readonly order = new ReplyOrder();
  private readonly replica: Replica;
  private readonly inbox = new Inbox();
  private readonly frame = new ByteReader();
  /** Null in read-only mode. */
  private uplink: Uplink | null = null;
  /** The caller that the leader knows this connection as. */
  private identified: Caller | null = null;
  private receivedBytes = 0;
  /** A sync within this many received bytes has had its quorum round. */
  private confirmedBytes = 0;
  private isStalled = false;
  private isPaused = false;
  private wantsRoom = false;
  private slowMs = 0;

  constructor(
    private readonly port: ClientPort,
    readonly link: Link,
    private readonly ticket: number,
  ) {
    const { replica } = port;
    this.replica = replica;
    this.sinceMs = this.acceptedMs = port.nowMs;
    this.establishedAtMs = replica.environment.clock.nowMs();
    this.credentials = new Credentials(
      link,
      replica.options.clients,
      replica.application.gatekeeper,
      replica.environment,
    );
    this.replies = new Replies(link, replica.turn, { sent: () => this.goOn(), denied: () => port.noteDenial(this) });
  }

  get caller(): Caller {
    return this.credentials.caller;
  }

  received(chunk: Buffer): void {
    if (this.state === 'ending') return;
    this.receivedBytes += chunk.length;
    this.port.heardFrom(this);
    this.inbox.add(chunk);
    this.readFrames();
  }

  drained(): void {
    this.replies.drained();
  }

  closed(): void {
    this.close(false);
  }

  notify(frame: Buffer): void {
    this.replies.out.raw(frame);
    this.replies.added();
  }

  answered(error: ErrorCode, reply: ByteWriter): void {
    if (this.state === 'opening') return this.opened(error === ErrorCode.Ok ? reply.written() : null);
    if (this.state === 'closed') return;
    if (error === ErrorCode.SessionMoved) return this.close(true);
    const { order, replies } = this;
    order.shift();
    const start = replies.begin(order.xid, this.replica.tree.zxid);
    if (error === ErrorCode.Ok) replies.out.raw(reply.buffer, 0, reply.length);
    replies.end(start, error);
    this.noteWait();
    if (order.opcode === Op.CloseSession) return this.close(true);
    for (let next = order.next; next === 'read' || next === 'refusal'; next = order.next) {
      order.shift();
      if (next === 'read') this.serve(order.xid, order.opcode, order.body);
      else this.fail(order.xid, order.opcode);
      this.noteWait();
    }
  }

  abandoned(): void {
    this.close(true);
  }

  /** Answers the handshake now that there is a leader, or in read-only mode. */
  attach(): void {
    const { uplink, tree, environment } = this.replica;
    const handshake = this.handshake!;
    // Serving it would take it back in time.
    if (handshake.lastZxidSeen > tree.zxid) return this.close(false);
    this.enter('opening');
    this.uplink = uplink;
    if (uplink) {
      const { kind, body } = handshake.request;
      uplink.request(kind, this.ticket, body, this);
    } else if (handshake.acceptsReadOnly && !handshake.sessionId) {
      this.opened(handshake.localGrant((count) => environment.randomBytes(count)));
    } else this.close(false);
  }

  /** Closes a connection that has no account, and its session, which would keep its locks by reconnecting. */
  dismiss(): void {
    if (this.state === 'open') {
      this.endSession();
      this.enter('ending');
    }
    this.close(true);
  }

  close(gently: boolean): void {
    if (this.state === 'closed') return;
    // Nobody has a use for a new session that was never heard of or never let in.
    const isUnused = this.state === 'opening' || (this.state === 'open' && !this.credentials.isAdmitted);
    if (isUnused && !this.handshake!.sessionId) this.endSession();
    this.state = 'closed';
    this.replies.close(gently);
    this.port.forget(this);
  }

  private endSession(): void {
    if (this.uplink !== this.replica.uplink) return;
    this.uplink?.request(Op.CloseSession, this.ticket, new ByteReader(NO_BYTES), this);
  }

  private opened(grant: Buffer | null): void {
    this.handshake!.writeReply(this.replies.out, grant, !this.uplink);
    this.replies.added();
    if (!grant) return this.close(true);
    if (this.uplink) this.sessionId = this.replica.tree.sessionIdOf(grant.subarray(4, 12));
    this.enter('open');
    this.credentials.begin();
    this.port.opened(this);
  }

  /** Whatever stalled it may have passed. Runs after each flush, never in the middle of applying a batch. */
  private goOn(): void {
    if (this.isStalled) this.readFrames();
  }

  private readFrames(): void {
    const { inbox } = this;
    this.isStalled = false;
    this.port.readClock();
    try {
      while (inbox.length >= 4 && this.readFrame(inbox.frameLength));
    } catch (error) {
      if (!(error instanceof MalformedInput)) throw error;
      this.close(true);
    }
    inbox.keep();
    const shouldPause = this.isStalled && inbox.length > INBOX_BYTES_PAUSE;
    if (shouldPause === this.isPaused || this.state === 'closed') return;
    this.isPaused = shouldPause;
    if (shouldPause) this.link.pause();
    else this.link.resume();
  }

  /** False if it must stop: for more bytes, for good, or (`isStalled`) until something else happens. */
  private readFrame(length: number): boolean {
    if (this.state !== 'open') return this.state === 'new' ? this.readFirstFrame(length) : this.stall();
    const { frameBytesMax } = this.replica.options.clients;
    if (length < 0 || length > frameBytesMax || (length > STRANGER_FRAME_BYTES_MAX && !this.credentials.isAdmitted)) {
      const limit = `jute.maxbuffer is ${frameBytesMax}`;
      this.replica.environment.log.warn(`Closed a client at ${this.link.address}: a request is too large; ${limit}`);
      throw new MalformedInput(limit);
    }
    const { frame } = this;
    if (!this.inbox.peek(frame, length)) return false;
    if (this.order.isFull || this.replies.isCongested) return this.stall();
    const xid = frame.int();
    const opcode = frame.int();
    if (!this.dispatch(xid, opcode, frame)) return this.stall();
    this.inbox.take(length);
    this.replies.traffic.received++;
    this.lastOpcode = opcode;
    if (xid >= 0) this.lastXid = xid;
    return true;
  }

  private readFirstFrame(length: number): boolean {
    if (length < 0 || length > HANDSHAKE_BYTES_MAX) {
      this.port.answerWord(this, length);
      return false;
    }
    if (!this.inbox.peek(this.frame, length)) return false;
    this.inbox.take(length);
    this.replies.traffic.received++;
    this.handshake = new Handshake(this.frame, this.replica.options.clients);
    this.enter('waitingForService');
    this.port.offerService(this);
    return true;
  }

  /** False leaves the request where it is, to be tried again. */
  private dispatch(xid: number, opcode: number, body: ByteReader): boolean {
    const kind = kindOf(opcode);
    if (kind === Kind.Read && this.credentials.isAdmitted) return this.read(xid, opcode, body);
    if (kind === Kind.Ping) return this.read(xid, opcode, body);
    if (kind === Kind.Authentication) return this.slowly(xid, opcode, body);
    if (kind === Kind.Unknown) return this.refuseAndClose(xid, ErrorCode.Unimplemented);
    if (opcode === Op.CloseSession) return this.uplink ? this.write(xid, opcode, body) : this.refuseAndClose(xid, 0);
    if (this.credentials.lacksRequiredScheme) return this.refuseAndClose(xid, ErrorCode.AuthRequired);
    if (!this.credentials.isAdmitted) return this.refuse(xid, ErrorCode.NoAuth);
    // Not queued, because queued reads are answered in one burst.
    if (kind === Kind.SlowRead) return this.order.length === 0 && this.slowly(xid, opcode, body);
    if (!this.uplink) return this.refuse(xid, ErrorCode.NotReadOnly);
    if (kind === Kind.Sync) return this.isConfirmed(this.uplink) && this.read(xid, opcode, body);
    const isOutOfRoom = this.replica.application.refusal !== null && mayGrowTree(opcode, body);
    return isOutOfRoom ? this.refuse(xid, ErrorCode.QuotaExceeded) : this.write(xid, opcode, body);
  }

  private read(xid: number, opcode: number, body: ByteReader): true {
    if (this.order.length === 0) this.serve(xid, opcode, body);
    else this.order.pushRead(xid, opcode, this.port.clockMs, body);
    return true;
  }

  private serve(xid: number, opcode: number, body: ByteReader): void {
    const { replies } = this;
    const { tree } = this.replica;
    // The events that these catch up on go out before the reply.
    if (opcode === Op.SetWatches || opcode === Op.SetWatches2) {
      return this.fail(xid, tree.read(opcode, body, this, replies.out));
    }
    const start = replies.begin(xid, tree.zxid);
    replies.end(start, opcode === Op.Ping ? ErrorCode.Ok : tree.read(opcode, body, this, replies.out));
  }

  private write(xid: number, opcode: number, body: ByteReader): boolean {
    const uplink = this.uplink!;
    if (uplink.isFull) return this.waitForRoom(uplink);
    const { caller } = this.credentials;
    if (caller !== this.identified) {
      uplink.request(RequestKind.Identify, this.ticket, new ByteReader(encodeCaller(caller)), null);
      this.identified = caller;
    }
    this.order.pushWrite(xid, opcode, this.port.clockMs, body.remaining);
    uplink.request(opcode, this.ticket, body, this);
    if (opcode === Op.CloseSession) this.enter('ending');
    return true;
  }

  private waitForRoom(uplink: Uplink): false {
    if (this.wantsRoom) return false;
    this.wantsRoom = true;
    uplink.whenRoom(() => {
      this.wantsRoom = false;
      this.goOn();
    });
    return false;
  }

  /** One quorum round covers every sync that had arrived when it was asked for. */
  private isConfirmed(uplink: Uplink): boolean {
    if (this.receivedBytes - this.inbox.length + 4 + this.inbox.frameLength <= this.confirmedBytes) return true;
    if (this.syncSinceMs !== Infinity) return false;
    const { receivedBytes } = this;
    this.syncSinceMs = this.port.nowMs;
    this.port.watchOver(this);
    uplink.confirm((ended) => {
      if (!ended) return;
      this.syncSinceMs = Infinity;
      this.confirmedBytes = receivedBytes;
      this.goOn();
    });
    return false;
  }

  /** Once such work has taken its share of a turn, the rest waits until everyone else has been heard. */
  private slowly(xid: number, opcode: number, body: ByteReader): boolean {
    const { clock } = this.replica.environment;
    if (this.slowMs >= SLOW_MS_PER_TURN) return false;
    const startMs = clock.nowMs();
    if (kindOf(opcode) === Kind.SlowRead) this.serve(xid, opcode, body);
    else if (!authenticate(xid, opcode, body, this.credentials, this.replies)) this.close(true);
    this.slowMs += Math.max(0, clock.nowMs() - startMs);
    if (this.slowMs < SLOW_MS_PER_TURN) return true;
    clock.defer(() => {
      this.slowMs = 0;
      this.goOn();
    });
    return true;
  }

  private refuse(xid: number, error: ErrorCode): true {
    if (this.order.length > 0) this.order.pushRefusal(xid, error, this.port.clockMs);
    else this.fail(xid, error);
    return true;
  }

  /** Waits for the replies that are due first. */
  private refuseAndClose(xid: number, error: ErrorCode): boolean {
    if (this.order.length > 0) return false;
    this.replies.end(this.replies.begin(xid, error === ErrorCode.Unimplemented ? -1 : this.replica.tree.zxid), error);
    if (error === ErrorCode.AuthRequired) this.dismiss();
    else this.close(true);
    return true;
  }

  /** A reply with no body. */
  private fail(xid: number, error: number): void {
    this.replies.end(this.replies.begin(xid, this.replica.tree.zxid), error);
  }

  private noteWait(): void {
    this.replies.traffic.noteWait(Math.max(0, (this.port.clockMs - this.order.arrivedMs) | 0));
  }

  private stall(): false {
    this.isStalled = this.state !== 'closed';
    return false;
  }

  private enter(state: State): void {
    this.state = state;
    this.sinceMs = this.port.nowMs;
  }
}
