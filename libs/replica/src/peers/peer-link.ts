import { createHmac, timingSafeEqual } from 'node:crypto';
import { ByteReader, ByteWriter, MalformedInput } from '#base';
import type { Endpoint, Environment, Link, LinkHandler } from '../environment.js';
import { Inbox } from '../inbox.js';
import { sendAll } from '../outbox.js';
import type { Turn } from '../turn.js';

const MAGIC = 0x5a425241;
/** The versions of the peer protocol that this release speaks. A link needs one in common. */
const PROTOCOL = { oldest: 1, newest: 1 };
const NONCE_BYTES = 16;
const STRANGER_FRAME_BYTES_MAX = 256;
const FRAME_BYTES_MAX = 1 << 30;
const KEPT_BYTES_MAX = 4 << 20;

export interface PeerContext {
  readonly id: number;
  readonly clusterSecret: string | null;
  readonly environment: Environment;
  readonly turn: Turn;
}

export interface PeerHandler {
  /** Both ends have proved who they are. */
  opened(): void;
  /** May throw `MalformedInput`, which closes the link. The frame is only lent. */
  frame(frame: ByteReader): void;
  drained(): void;
  closed(): void;
}

/**
 * Frames between two members. Each end first says who it is, with a nonce. Then the dialer, and after it the other
 * end, proves that it knows the cluster's secret; that order gives a stranger who dials nothing to crack.
 */
export class PeerLink implements LinkHandler {
  /** Claimed until the link is open. */
  peer = -1;
  handler!: PeerHandler;
  silentMs = 0;
  state: 'greeting' | 'proving' | 'open' | 'closed' = 'greeting';
  private link!: Link;
  private readonly inbox = new Inbox();
  private readonly reader = new ByteReader();
  private readonly out = new ByteWriter(4096);
  private readonly hello: Buffer;
  private peerHello: Buffer | null = null;
  private isPaused = false;
  private isReading = false;
  private isDirty = false;

  private constructor(
    private readonly context: PeerContext,
    readonly isDialer: boolean,
  ) {
    const hello = new ByteWriter().int(MAGIC).int(PROTOCOL.oldest).int(PROTOCOL.newest).long(context.id);
    this.hello = hello.raw(context.environment.randomBytes(NONCE_BYTES)).written();
  }

  static dial(context: PeerContext, peer: number, to: Endpoint): PeerLink {
    const self = new PeerLink(context, true);
    self.peer = peer;
    self.link = context.environment.network.connect(to, self);
    self.sendNow(self.hello);
    return self;
  }

  static accept(context: PeerContext, link: Link): PeerLink {
    const self = new PeerLink(context, false);
    self.link = link;
    return self;
  }

  get backlog(): number {
    return this.link.backlog + this.out.length;
  }

  /** Queues one frame, to leave at the end of the turn or once the link is open. */
  send(write: (out: ByteWriter) => unknown): void {
    if (this.state === 'closed') return;
    const start = this.out.beginFrame();
    write(this.out);
    this.out.endFrame(start);
    this.flushSoon();
  }

  flush(): void {
    this.isDirty = false;
    if (this.state !== 'open') return;
    sendAll(this.out, this.link, KEPT_BYTES_MAX);
    if (this.link.backlog === 0) this.handler.drained();
  }

  pause(): void {
    this.isPaused = true;
    this.link.pause();
  }

  resume(): void {
    if (this.state === 'closed') return;
    this.isPaused = false;
    this.link.resume();
    this.read();
  }

  /** What is queued still goes out if the link is keeping up: a leader's last commit, for one. */
  close(): void {
    if (this.state === 'closed') return;
    const isKeepingUp = this.state === 'open' && this.link.backlog === 0;
    this.state = 'closed';
    if (!isKeepingUp) return this.link.destroy();
    sendAll(this.out, this.link, 0);
    this.link.end();
  }

  received(chunk: Buffer): void {
    if (this.state === 'open') this.silentMs = 0;
    this.inbox.add(chunk);
    this.read();
  }

  drained(): void {
    if (this.state === 'open') this.handler.drained();
  }

  closed(): void {
    if (this.state === 'closed') return;
    this.state = 'closed';
    this.link.destroy();
    this.handler.closed();
  }

  private read(): void {
    if (this.isReading) return;
    this.isReading = true;
    try {
      while (!this.isPaused && this.state !== 'closed' && this.inbox.length >= 4) {
        const length = this.inbox.frameLength;
        if (length < 0 || length > (this.state === 'open' ? FRAME_BYTES_MAX : STRANGER_FRAME_BYTES_MAX)) {
          throw new MalformedInput('it does not speak the peer protocol, or only one end uses TLS');
        }
        if (!this.inbox.peek(this.reader, length)) break;
        this.inbox.take(length);
        if (this.state === 'open') this.handler.frame(this.reader);
        else if (this.state === 'greeting') this.onHello(this.reader);
        else this.onProof(this.reader.rest());
      }
    } catch (error) {
      if (!(error instanceof MalformedInput)) throw error;
      this.context.environment.log.warn(`Closed the peer link with ${this.link.address}: ${error.message}`);
      this.closed();
    }
    this.inbox.keep();
    this.isReading = false;
  }

  private onHello(frame: ByteReader): void {
    this.peerHello = Buffer.from(frame.rest());
    const hello = new ByteReader(this.peerHello);
    if (hello.int() !== MAGIC) throw new MalformedInput('it is not a Zabra member');
    const [oldest, newest, peer] = [hello.int(), hello.int(), hello.long()];
    if (oldest > PROTOCOL.newest || newest < PROTOCOL.oldest) {
      throw new MalformedInput(`it speaks peer protocol ${oldest} to ${newest}, and this release ${PROTOCOL.newest}`);
    }
    if (peer === this.context.id) throw new MalformedInput(`it has this member's own id, ${peer}`);
    if (this.isDialer && peer !== this.peer) throw new MalformedInput(`it is member ${peer}, not ${this.peer}`);
    this.peer = peer;
    this.state = 'proving';
    this.sendNow(this.isDialer ? this.proof(this.hello, this.peerHello) : this.hello);
  }

  private onProof(given: Buffer): void {
    const expected = this.proof(this.peerHello!, this.hello, !this.isDialer);
    if (given.length !== expected.length || !timingSafeEqual(given, expected)) {
      throw new MalformedInput(`member ${this.peer} has another clusterSecret`);
    }
    if (!this.isDialer) this.sendNow(this.proof(this.hello, this.peerHello!));
    this.state = 'open';
    this.flushSoon();
    this.handler.opened();
  }

  private proof(proverHello: Buffer, checkerHello: Buffer, byDialer = this.isDialer): Buffer {
    const message = new ByteWriter().bool(byDialer).bytes(proverHello).bytes(checkerHello).written();
    return createHmac('sha256', this.context.clusterSecret ?? '')
      .update(message)
      .digest();
  }

  private sendNow(frame: Buffer): void {
    this.link.send(new ByteWriter().bytes(frame).written());
  }

  private flushSoon(): void {
    if (this.isDirty) return;
    this.isDirty = true;
    this.context.turn.flushPeer(this);
  }
}
