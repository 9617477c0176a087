import { connect } from 'node:net';
import { type AclEntry, ErrorCode, Op } from '#protocol';
import { isWrite } from '../../support/tree-rig.js';
import {
  type ConnectOptions,
  connectWire,
  requests,
  type WatchEvent,
  type WireClient,
  type WireReply,
  type WireRequest,
} from '../../support/wire-client.js';

/** Replies that the protocol leaves in no order. */
const UNORDERED: number[] = [Op.GetChildren, Op.GetChildren2, Op.GetEphemerals, Op.WhoAmI, Op.MultiRead];

/** The `auth` scheme becomes one entry for each of the caller's digests, in no particular order. All else is in order. */
function comparableAcl(acl: AclEntry[]): string[][] {
  const runs: string[][] = [];
  for (const [at, { permissions, scheme, id }] of acl.entries()) {
    const before = acl[at - 1];
    if (scheme !== 'digest' || before?.scheme !== scheme || before.permissions !== permissions) runs.push([]);
    runs.at(-1)!.push(`${permissions} ${scheme} ${id}`);
  }
  return runs.map((run) => run.sort());
}

interface Write {
  zxid: number;
  closesSession: boolean;
  sentAtMs: number;
  answeredAtMs: number;
  /** The time that the server gave it, once a Stat has shown that. */
  timeMs?: number;
}

/**
 * One server's sessions. What it returns is comparable with the other server's: a zxid or a time becomes the number
 * of the write that it belongs to, and a session id the number of the session.
 */
export class Side {
  readonly clients: WireClient[] = [];
  private readonly writes: Write[] = [{ zxid: 0, closesSession: false, sentAtMs: 0, answeredAtMs: 0 }];
  private readonly sessionIds: bigint[] = [0n];
  private readonly eventsShown = new WeakMap<WireClient, number>();

  constructor(private readonly port: number) {}

  /** The zxid of the write `back` writes before the last. */
  zxidBefore(back: number): number {
    return this.writes[Math.max(0, this.writes.length - 1 - back)].zxid;
  }

  async open(index: number, localAddress: string, options: ConnectOptions) {
    const socket = connect({ host: '127.0.0.1', port: this.port, localAddress, noDelay: true });
    const client = (this.clients[index] = await connectWire(socket, { ...options, pings: false }));
    const { id, timeoutMs, password } = client.session;
    if (!this.sessionIds.includes(id)) this.sessionIds.push(id);
    return {
      session: this.sessionIds.indexOf(id),
      timeoutMs,
      passwordBytes: password.length,
      readOnly: client.readOnly,
    };
  }

  /** Sends the requests all at once. Each reply comes with the events that reached the client since the one before. */
  async send(index: number, burst: WireRequest[]) {
    const client = this.clients[index];
    const sentAtMs = Date.now();
    client.socket.cork();
    const pending = burst.map((request) => client.send(request));
    client.socket.uncork();
    const replies = await Promise.all(pending);
    for (const [at, { error, zxid }] of replies.entries()) {
      if (error !== ErrorCode.Ok || !isWrite(burst[at])) continue;
      if (zxid <= this.zxidBefore(0))
        throw new Error(`The zxid of a write, ${zxid}, is not above that of the one before`);
      this.writes.push({
        zxid,
        closesSession: burst[at].opcode === Op.CloseSession,
        sentAtMs,
        answeredAtMs: Date.now(),
      });
    }
    return replies.map((reply, at) => ({
      events: this.eventsBefore(client, reply),
      error: reply.error,
      // Either server may spend zxids on more than these writes.
      after: reply.zxid <= 0 ? reply.zxid : this.latestWriteUpTo(reply.zxid),
      value: this.comparable(reply.value, UNORDERED.includes(burst[at].opcode)),
    }));
  }

  async close(): Promise<void> {
    await Promise.all(
      this.clients.map((client) => client.send(requests.closeSession()).then(() => client.disconnect())),
    );
  }

  private eventsBefore(client: WireClient, { eventsBefore }: WireReply): string[] {
    const events = client.events.slice(this.eventsShown.get(client) ?? 0, eventsBefore);
    this.eventsShown.set(client, eventsBefore);
    const lines: string[] = [];
    for (let start = 0, end = 0; start < events.length; start = end) {
      const { zxid } = events[start];
      while (events[end]?.zxid === zxid) end++;
      const ofOneWrite = events.slice(start, end).map((event) => this.showEvent(event));
      // A session's ephemeral nodes go in no particular order.
      lines.push(
        ...(zxid > 0 && this.writes[this.latestWriteUpTo(zxid)].closesSession ? ofOneWrite.sort() : ofOneWrite),
      );
    }
    return lines;
  }

  private showEvent({ type, state, path, zxid }: WatchEvent): string {
    return `type ${type}, state ${state}, ${path}, ${zxid === -1 ? 'no write' : this.nameOf(zxid)}`;
  }

  private comparable(value: any, unordered: boolean): any {
    if (value === null || typeof value !== 'object') return value;
    if (Buffer.isBuffer(value)) return value.toString('latin1');
    if (Array.isArray(value)) {
      if (value[0]?.scheme !== undefined) return comparableAcl(value);
      const items = value.map((item) => this.comparable(item, unordered));
      return unordered && typeof items[0] === 'string' ? items.sort() : items;
    }
    if (!('czxid' in value)) {
      return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, this.comparable(field, unordered)]));
    }
    return {
      ...value,
      czxid: this.nameOf(value.czxid),
      mzxid: this.nameOf(value.mzxid),
      pzxid: this.nameOf(value.pzxid),
      ctime: this.nameOfTime(value.ctime, value.czxid),
      mtime: this.nameOfTime(value.mtime, value.mzxid),
      ephemeralOwner: this.sessionIds.includes(value.ephemeralOwner)
        ? this.sessionIds.indexOf(value.ephemeralOwner)
        : `${value.ephemeralOwner}`,
    };
  }

  private nameOf(zxid: number): string {
    const number = this.latestWriteUpTo(zxid);
    return this.writes[number].zxid === zxid ? `write ${number}` : `unknown zxid ${zxid} on port ${this.port}`;
  }

  private nameOfTime(timeMs: number, zxid: number): string {
    const write = this.writes[this.latestWriteUpTo(zxid)];
    write.timeMs ??= timeMs;
    const fits = timeMs === write.timeMs && timeMs >= write.sentAtMs && timeMs <= write.answeredAtMs;
    return fits ? `time of ${this.nameOf(zxid)}` : `wrong time ${timeMs} on port ${this.port}`;
  }

  private latestWriteUpTo(zxid: number): number {
    let [low, high] = [0, this.writes.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if (this.writes[middle].zxid <= zxid) low = middle;
      else high = middle - 1;
    }
    return low;
  }
}
