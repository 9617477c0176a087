import type { Acceptor, Endpoint, Link, LinkHandler, Network } from '#replica';
import type { Random } from './random.js';
import type { Scheduler } from './scheduler.js';

/** A process, as the network sees it. */
export interface Host {
  readonly address: string;
  /** Runs `task` in the process: later if it is paused, never if it is dead. */
  deliver(task: () => void): void;
}

/** What travels on a link: bytes, or the news that it was opened or closed. */
type Packet = Buffer | 'open' | 'close';

/** One end of a TCP connection. Packets keep their order, and wait out a partition as retransmissions would. */
class SimLink implements Link {
  readonly certificateSubject = null;
  handler: LinkHandler | null = null;
  other: SimLink | null = null;
  backlog = 0;
  private closed = false;
  private paused = false;
  private moving = false;
  /** The caller's own buffers, read only when they leave, so that reusing one too early shows. */
  private unsent: Packet[] = [];
  private inFlight: Packet[] = [];
  private unread: Packet[] = [];

  constructor(
    private readonly network: SimNetwork,
    readonly host: Host,
    readonly address: string,
    readonly port: number,
  ) {
    network.links.add(this);
  }

  send(bytes: Buffer): boolean {
    if (this.closed) return true;
    const taken = this.unsent.length === 0 && !this.network.random.chance(this.network.congestion);
    if (!taken) this.backlog += bytes.length;
    this.transmit(taken ? Buffer.from(bytes) : bytes, taken ? this.inFlight : this.unsent);
    return taken;
  }

  pause(): void {
    this.paused = true;
  }

  resume(): void {
    this.paused = false;
    this.network.scheduler.after(0, () => this.host.deliver(() => this.read()));
  }

  end(): void {
    if (this.closed) return;
    this.closed = true;
    this.transmit('close', this.unsent);
  }

  destroy(): void {
    this.unsent = [];
    this.backlog = 0;
    // A reset discards what the kernel had not sent yet.
    if (this.network.random.chance(0.3)) this.inFlight.length = this.network.random.int(0, this.inFlight.length);
    this.closed = false;
    this.end();
  }

  /** Its machine lost power: the other end learns of it only by sending something. */
  vanish(): void {
    this.closed = true;
    this.unsent = [];
    this.inFlight = [];
    this.network.links.delete(this);
  }

  /** Something between the two ends broke the connection. */
  cut(): void {
    this.reset();
    this.other?.reset();
  }

  /** Breaks the connection at this end only. */
  reset(): void {
    this.inFlight = [];
    this.unsent = [];
    this.unread = ['close'];
    this.network.scheduler.after(this.network.delayMs(), () => this.host.deliver(() => this.read()));
  }

  transmit(packet: Packet, queue = this.inFlight): void {
    queue.push(packet);
    this.move();
  }

  move(): void {
    if (this.moving || this.inFlight.length + this.unsent.length === 0) return;
    this.moving = true;
    this.network.scheduler.after(this.network.delayMs(), () => {
      this.moving = false;
      if (!this.network.reaches(this.host.address, this.address)) return;
      if (this.inFlight.length === 0) this.drain();
      for (let count = this.network.random.int(1, 4); count > 0 && this.inFlight.length > 0; count--) this.arrive();
      this.move();
    });
  }

  private drain(): void {
    this.inFlight = this.unsent.map((packet) => (typeof packet === 'string' ? packet : Buffer.from(packet)));
    this.unsent = [];
    if (this.backlog === 0) return;
    this.backlog = 0;
    this.host.deliver(() => this.closed || this.backlog > 0 || this.handler!.drained());
  }

  private arrive(): void {
    const { network, other } = this;
    let packet = this.inFlight.shift()!;
    if (packet === 'open') return network.accept(this);
    if (packet === 'close') network.links.delete(this);
    else if (packet.length > 1 && network.random.chance(0.1)) {
      const at = network.random.int(1, packet.length - 1);
      this.inFlight.unshift(packet.subarray(at));
      packet = packet.subarray(0, at);
    }
    if (other && !other.closed) {
      other.unread.push(packet);
      other.host.deliver(() => other.read());
    } else if (packet !== 'close' && (!other || !network.links.has(other))) {
      this.cut();
    }
  }

  private read(): void {
    while (!this.closed && !this.paused && this.unread.length > 0) {
      const packet = this.unread.shift()!;
      if (typeof packet === 'string') {
        this.vanish();
        return this.handler!.closed();
      }
      this.handler!.received(packet);
      // The chunk was only lent.
      packet.fill(0xdb);
      if (this.network.cutsAfterPacket(this.host.address, this.address)) this.cut();
    }
  }
}

export class SimNetwork {
  readonly links = new Set<SimLink>();
  /** The longest that a packet takes. */
  latencyMs = 2;
  /** The chance that the kernel does not take a send at once. */
  congestion = 0.05;
  /** Asked after each packet that a process has handled. */
  cutsAfterPacket: (receiver: string, sender: string) => boolean = () => false;
  private readonly listeners = new Map<string, { host: Host; accept: Acceptor }>();
  private readonly blocked = new Set<string>();
  private readonly unpowered = new Set<string>();
  private lastPort = 40_000;

  constructor(
    readonly scheduler: Scheduler,
    readonly random: Random,
  ) {}

  for(host: Host): Network {
    return {
      connect: (to: Endpoint, handler: LinkHandler) => {
        const link = new SimLink(this, host, to.host, to.port);
        link.handler = handler;
        link.transmit('open');
        return link;
      },
      listen: ({ port }: Endpoint, accept: Acceptor) => {
        const key = `${host.address}:${port}`;
        if (this.listeners.has(key)) throw new Error(`${key} is in use`);
        this.listeners.set(key, { host, accept });
        return () => void this.listeners.delete(key);
      },
    };
  }

  /** Holds back all that `from` sends to `to`, but not the reverse. */
  block(from: string, to: string): void {
    this.blocked.add(`${from}>${to}`);
  }

  heal(): void {
    this.blocked.clear();
    for (const link of this.links) link.move();
  }

  reaches(from: string, to: string): boolean {
    return !this.unpowered.has(to) && (this.blocked.size === 0 || !this.blocked.has(`${from}>${to}`));
  }

  /** The kernel closes a dead process's sockets, unless it died too. */
  disconnect(host: Host, lostPower: boolean): void {
    for (const [key, listener] of this.listeners) if (listener.host === host) this.listeners.delete(key);
    for (const link of [...this.links]) if (link.host === host) link[lostPower ? 'vanish' : 'destroy']();
    if (lostPower) this.unpowered.add(host.address);
  }

  powerOn(address: string): void {
    if (this.unpowered.delete(address)) for (const link of this.links) link.move();
  }

  delayMs(): number {
    return this.random.spread(this.latencyMs / 20, this.latencyMs);
  }

  accept(caller: SimLink): void {
    const listener = this.listeners.get(`${caller.address}:${caller.port}`);
    if (!listener) return caller.cut();
    const link = new SimLink(this, listener.host, caller.host.address, ++this.lastPort);
    [link.other, caller.other] = [caller, link];
    listener.host.deliver(() => (link.handler = listener.accept(link)));
  }
}
