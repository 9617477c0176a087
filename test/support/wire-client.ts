import { connect, type Socket } from 'node:net';
import { ByteReader, ByteWriter, Queue } from '#base';
import { ErrorCode, Op, Xid } from '#protocol';
import { eventually } from './eventually.js';
import { readEvent, requests, type WatchEvent, type WireRequest } from './wire-requests.js';

export { requests, type WatchEvent, type WireRequest } from './wire-requests.js';

export interface WireSession {
  id: bigint;
  password: Buffer;
  /** 0 if the server refused to resume the session. */
  timeoutMs: number;
}

export interface ConnectOptions {
  timeoutMs?: number;
  /** The session to resume. */
  session?: Pick<WireSession, 'id' | 'password'>;
  lastZxid?: number;
  /** Null leaves the byte out, as some clients do. */
  readOnly?: boolean | null;
  /** False lets the session expire. */
  pings?: boolean;
}

export interface WireReply<Value = any> {
  /** -4 if the connection ended first. */
  error: number;
  zxid: number;
  value?: Value;
  /** How many events had come on this connection before the reply. */
  eventsBefore: number;
}

interface Waiting {
  xid: number;
  request: WireRequest;
  resolve(reply: WireReply): void;
  reject(error: unknown): void;
}

type Calls = {
  [Name in keyof typeof requests]: (
    ...args: Parameters<(typeof requests)[Name]>
  ) => Promise<ReturnType<ReturnType<(typeof requests)[Name]>['decode']>>;
};

/** Each of `requests` is also a method, which resolves with the reply's value or rejects with an error that has a `code`. */
export type WireClient = WireConnection & Calls;

/**
 * Takes a loopback port, or a socket such as a TLS one. Rejects if the server closes it without a handshake.
 * The client never reconnects or retries by itself.
 */
export async function connectWire(target: number | Socket, options: ConnectOptions = {}): Promise<WireClient> {
  const socket = typeof target === 'number' ? connect({ host: '127.0.0.1', port: target, noDelay: true }) : target;
  const connection = new WireConnection(socket);
  await connection.handshake(options);
  const calls = Object.entries<(...args: any[]) => WireRequest>(requests).map(([name, build]) => [
    name,
    (...args: unknown[]) => connection.call(build(...args)),
  ]);
  return Object.assign(connection, Object.fromEntries(calls));
}

class WireConnection {
  session!: WireSession;
  /** Undefined if the handshake's reply had no such byte. */
  readOnly: boolean | undefined;
  lastZxid = 0;
  /** All so far, in order. */
  readonly events: WatchEvent[] = [];
  readonly closed: Promise<void>;
  private readonly inOrder = new Queue<Waiting>();
  /** auth and sasl, whose replies may overtake the others. */
  private readonly outOfTurn = new Queue<Waiting>();
  private nextXid = 1;
  private eventsTaken = 0;
  private chunks: Buffer[] = [];
  private buffered = 0;
  private needed = 4;
  private onFrame = (frame: ByteReader) => this.receive(frame);

  constructor(readonly socket: Socket) {
    socket.on('data', (chunk) => this.split(chunk)).on('error', () => {});
    this.closed = new Promise((resolve) => socket.on('close', () => resolve(this.failWaiting())));
  }

  async handshake({ timeoutMs = 30_000, session, lastZxid = 0, readOnly = false, pings = true }: ConnectOptions) {
    const out = new ByteWriter().int(0).int(0).long(lastZxid).int(timeoutMs);
    out.buffer.writeBigInt64BE(session?.id ?? 0n, out.claim(8));
    out.bytes(session?.password ?? Buffer.alloc(16));
    if (readOnly !== null) out.bool(readOnly);
    this.socket.write(out.endFrame(0).written());
    const { onFrame } = this;
    const reply = await new Promise<ByteReader>((resolve, reject) => {
      this.onFrame = (frame) => {
        this.onFrame = onFrame;
        resolve(frame);
      };
      this.closed.then(() => reject(wireError('the handshake', ErrorCode.ConnectionLoss)));
    });
    reply.int();
    this.session = { timeoutMs: reply.int(), id: reply.buffer.readBigInt64BE(reply.skip(8)), password: reply.bytes()! };
    this.readOnly = reply.remaining > 0 ? reply.bool() : undefined;
    this.lastZxid = lastZxid;
    if (!pings || this.session.timeoutMs === 0) return;
    const timer = setInterval(() => this.send(requests.ping()), this.session.timeoutMs / 3).unref();
    this.closed.then(() => clearInterval(timer));
  }

  /** Writes the request at once, so calls that are not awaited are pipelined. A refusal resolves too. */
  send<Value>(request: WireRequest<Value>): Promise<WireReply<Value>> {
    const { opcode, body, xid = this.nextXid++ } = request;
    return new Promise((resolve, reject) => {
      (opcode === Op.Auth || opcode === Op.Sasl ? this.outOfTurn : this.inOrder).push({
        xid,
        request,
        resolve,
        reject,
      });
      if (this.socket.closed) return this.failWaiting();
      this.socket.write(new ByteWriter(body.length + 12).int(0).int(xid).int(opcode).raw(body).endFrame(0).written());
    });
  }

  async call<Value>(request: WireRequest<Value>): Promise<Value> {
    const { error, value } = await this.send(request);
    if (error !== ErrorCode.Ok) throw wireError(`opcode ${request.opcode}`, error);
    return value!;
  }

  /** The oldest event that this method has not yet returned. */
  async nextEvent(): Promise<WatchEvent> {
    const index = this.eventsTaken++;
    return eventually(() => this.events[index] ?? null);
  }

  /** Drops the connection and leaves the session open. */
  disconnect(): Promise<void> {
    this.socket.destroy();
    return this.closed;
  }

  /** Drops the connection, and takes its session to `target`. */
  async resume(target: number | Socket, options?: ConnectOptions): Promise<WireClient> {
    await this.disconnect();
    const { session, lastZxid } = this;
    return connectWire(target, { session, lastZxid, timeoutMs: session.timeoutMs, ...options });
  }

  /** Ends the session, if the connection is still up. */
  async close(): Promise<void> {
    await this.send(requests.closeSession());
    await this.disconnect();
  }

  private split(chunk: Buffer): void {
    this.chunks.push(chunk);
    if ((this.buffered += chunk.length) < this.needed) return;
    let rest = Buffer.concat(this.chunks);
    while (rest.length >= (this.needed = rest.length < 4 ? 4 : 4 + rest.readInt32BE())) {
      this.onFrame(new ByteReader(rest, 4, this.needed));
      rest = rest.subarray(this.needed);
    }
    this.chunks = [rest];
    this.buffered = rest.length;
  }

  private receive(frame: ByteReader): void {
    const [xid, zxid, error] = [frame.int(), frame.long(), frame.int()];
    if (xid === Xid.Event) return void this.events.push(readEvent(frame, zxid));
    const waiting = (this.outOfTurn.at(0)?.xid === xid ? this.outOfTurn : this.inOrder).shift();
    if (waiting === undefined) throw new Error(`A reply with xid ${xid} to no request`);
    try {
      if (waiting.xid !== xid) throw new Error(`A reply with xid ${xid} where ${waiting.xid} was next`);
      const value = error === ErrorCode.Ok ? waiting.request.decode(frame) : undefined;
      if (error === ErrorCode.Ok && frame.remaining > 0)
        throw new Error(`${frame.remaining} bytes too many in a reply`);
      this.lastZxid = Math.max(this.lastZxid, zxid);
      waiting.resolve({ error, zxid, value, eventsBefore: this.events.length });
    } catch (failure) {
      waiting.reject(failure);
    }
  }

  private failWaiting(): void {
    for (let waiting; (waiting = this.inOrder.shift() ?? this.outOfTurn.shift());) {
      waiting.resolve({ error: ErrorCode.ConnectionLoss, zxid: -1, eventsBefore: this.events.length });
    }
  }
}

function wireError(what: string, code: number) {
  const name = Object.entries(ErrorCode).find(([, value]) => value === code)?.[0];
  return Object.assign(new Error(`${what} failed: ${name} (${code})`), { code });
}
