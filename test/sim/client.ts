import { ByteReader, NO_BYTES, showZxid, type Zxid } from '#base';
import { EventType, Xid } from '#protocol';
import type { Link } from '#replica';
import type { Cluster } from './cluster.js';
import type { Machine } from './machine.js';
import { check } from './violation.js';
import { decodeHandshake, encodeHandshake, encodeRequest, type Request, type Session } from './wire.js';

export const CLIENT_PORT = 2181;
export const SESSION_TIMEOUT_MS = 3000;
const NO_SESSION: Session = { id: 0, password: Buffer.alloc(16), timeoutMs: SESSION_TIMEOUT_MS };
const FIXED_XIDS: Partial<Record<Request['kind'], number>> = {
  ping: Xid.Ping,
  auth: Xid.Auth,
  setWatches: Xid.SetWatches,
};

export interface Call {
  readonly xid: number;
  readonly request: Request;
  readonly session: number;
  /** The newest zxid that any client had seen when it was sent. */
  readonly sentAfter: Zxid;
  /** `lost`: the connection ended first, so it may or may not have happened. */
  outcome: { error: number; zxid: Zxid } | 'lost' | null;
}

/** A client that behaves as ZooKeeper's does: it pings, pipelines, moves between members and sets its watches again. */
export class Client {
  readonly address: string;
  session = NO_SESSION;
  connected = false;
  /** The members that it may connect to. */
  servers: readonly Machine[];
  /** Sent first on each connection. */
  credential: string | null = null;
  readonly calls: Call[] = [];
  expiries = 0;
  private link: Link | null = null;
  private unparsed = NO_BYTES;
  private lastSeen: Zxid = 0;
  private lastXid = 0;
  private heardMs = 0;
  private stopped = false;
  /** The zxid at which each watch was set, by `get /path` or `children /path`. */
  private readonly watches = new Map<string, Zxid>();

  constructor(
    private readonly cluster: Cluster,
    readonly name: number,
    servers: readonly Machine[],
  ) {
    this.address = `10.1.0.${name}`;
    this.servers = servers;
    this.tick();
  }

  /** Call it only while `connected`. */
  send(request: Request): Call {
    const xid = FIXED_XIDS[request.kind] ?? ++this.lastXid;
    const call: Call = { xid, request, session: this.session.id, sentAfter: this.cluster.model.seen, outcome: null };
    this.cluster.model.sent(call);
    this.calls.push(call);
    this.link!.send(encodeRequest(xid, request));
    return call;
  }

  /** Stops without closing its session. */
  abandon(): void {
    this.stopped = true;
    this.disconnect();
  }

  disconnect(): void {
    this.link?.destroy();
    this.link = null;
    this.connected = false;
    this.unparsed = NO_BYTES;
    for (const call of this.calls.splice(0)) call.outcome = 'lost';
  }

  private tick(): void {
    if (this.stopped) return;
    const { scheduler, random } = this.cluster;
    const silentMs = scheduler.nowMs - this.heardMs;
    if (this.link && silentMs > SESSION_TIMEOUT_MS / 3) this.disconnect();
    if (!this.link) this.connect(random.pick(this.servers));
    else if (this.connected && this.calls.length === 0 && silentMs > SESSION_TIMEOUT_MS / 10)
      this.send({ kind: 'ping' });
    scheduler.after(random.int(50, 150), () => this.tick());
  }

  private connect({ address }: Machine): void {
    const { cluster } = this;
    const network = cluster.network.for({ address: this.address, deliver: (task) => task() });
    const to = { host: address, port: CLIENT_PORT };
    this.heardMs = cluster.scheduler.nowMs;
    this.link = network.connect(to, {
      received: (chunk) => this.received(chunk),
      drained() {},
      closed: () => this.disconnect(),
    });
    this.link.send(encodeHandshake(this.session, this.lastSeen));
  }

  private received(chunk: Buffer): void {
    this.heardMs = this.cluster.scheduler.nowMs;
    this.unparsed = Buffer.concat([this.unparsed, chunk]);
    while (this.unparsed.length >= 4 && this.unparsed.length >= 4 + this.unparsed.readInt32BE(0)) {
      const frame = new ByteReader(this.unparsed, 4, 4 + this.unparsed.readInt32BE(0));
      this.unparsed = this.unparsed.subarray(frame.end);
      if (this.connected) this.onFrame(frame.int(), frame.long(), frame.int(), frame);
      else this.onHandshake(decodeHandshake(frame));
    }
  }

  private onHandshake(granted: Session): void {
    const { model, coverage } = this.cluster;
    if (granted.id === 0) {
      check(
        !model.latest.sessions.has(this.session.id),
        'only a session that has ended is told it expired',
        `client ${this.name}`,
      );
      this.expiries++;
      return this.forgetSession();
    }
    check([0, granted.id].includes(this.session.id), 'a session keeps its id', `client ${this.name}`);
    if (this.session.id !== 0) coverage.add('session resumed');
    this.session = granted;
    this.connected = true;
    if (this.credential) this.send({ kind: 'auth', credential: this.credential });
    if (this.watches.size === 0) return;
    const watched = (kind: string) =>
      [...this.watches.keys()].filter((key) => key.startsWith(kind)).map((key) => key.split(' ')[1]!);
    this.send({ kind: 'setWatches', since: this.lastSeen, data: watched('get'), children: watched('children') });
  }

  private forgetSession(): void {
    this.session = NO_SESSION;
    this.watches.clear();
    this.disconnect();
  }

  private onFrame(xid: number, zxid: Zxid, error: number, body: ByteReader): void {
    if (xid === Xid.Event) return this.onEvent(body.int(), (body.int(), body.text()!));
    const call = this.calls.shift();
    check(call?.xid === xid, 'replies come in the order of the requests', `client ${this.name} got xid ${xid}`);
    const { request } = call;
    call.outcome = { error, zxid };
    if (xid < 0) return;

    const { model } = this.cluster;
    const detail = `client ${this.name} got ${request.kind} at ${showZxid(zxid)} after ${showZxid(this.lastSeen)}`;
    check(zxid >= this.lastSeen, 'the state that a session sees never moves back', detail);
    this.lastSeen = zxid;
    model.answered(call, zxid, error, body);
    if (request.kind === 'close') return this.forgetSession();
    for (const [watch, since] of this.watches) {
      check(!model.changed(watch, since, zxid), 'a watch fires before its change is visible', `${detail}; ${watch}`);
    }
    if ('watch' in request && request.watch && error === 0) this.watches.set(`${request.kind} ${request.path}`, zxid);
  }

  private onEvent(type: number, path: string): void {
    const watch = `${type === EventType.ChildrenChanged ? 'children' : 'get'} ${path}`;
    const since = this.watches.get(watch);
    const detail = `client ${this.name}; ${watch}`;
    check(since !== undefined, 'a watch fires once', detail);
    check(this.cluster.model.changed(watch, since, Infinity), 'a watch fires only for a committed change', detail);
    this.watches.delete(watch);
    this.cluster.coverage.add(
      this.calls.some(({ xid }) => xid === Xid.SetWatches) ? 'watch fired on reconnect' : 'watch fired',
    );
  }
}
