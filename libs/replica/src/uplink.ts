import { ByteReader, ByteWriter, invariant, MalformedInput, Queue } from '#base';
import type { ErrorCode } from '#protocol';
import type { SessionId } from '#tree';
import { RelayType, RequestKind } from './relay-format.js';
import type { Turn } from './turn.js';

/** What one member may have waiting at the leader. These bound the leader's intake too. */
const REQUESTS_MAX = 65_536;
const REQUEST_BYTES_MAX = 32 << 20;
const KEPT_BYTES_MAX = 4 << 20;

export interface Waiter {
  /** The request's entry has been applied here. `reply` and `result` are only lent. */
  answered(error: ErrorCode, reply: ByteWriter, result: Buffer | null): void;
  /** The leader was lost first. The request may yet commit. */
  abandoned(): void;
}

/** `ended` holds those of the sessions in this round that are over. Null: the leader was lost first. */
export type Confirmation = (ended: ReadonlySet<SessionId> | null) => void;

/**
 * A member's way to the leader while it serves; on the leader itself it leads straight to the sequencer. The leader
 * answers each request with one entry, in order, so the answers need no tags.
 */
export class Uplink {
  private readonly requests = new ByteWriter(16_384).byte(RelayType.Requests);
  private readonly waiters = new Queue<Waiter>();
  private readonly sizes = new Queue<number>();
  private waitingBytes = 0;
  /** Of requests that get no answer. They count until the next request's. */
  private unclaimedBytes = 0;
  private readonly wantRoom = new Queue<() => void>();
  private heardFrom: SessionId[] = [];
  private toConfirm: Confirmation[] = [];
  private readonly confirming = new Map<number, Confirmation[]>();
  private lastRound = 0;

  constructor(
    readonly epoch: number,
    readonly origin: number,
    private readonly turn: Turn,
    private readonly send: (lent: Buffer) => void,
  ) {}

  get isFull(): boolean {
    return this.waiters.length >= REQUESTS_MAX || this.waitingBytes >= REQUEST_BYTES_MAX;
  }

  /** Handshakes and commands may go past `isFull`, so that a flood of writes cannot keep them out. */
  get isOverflowing(): boolean {
    return this.waiters.length >= 2 * REQUESTS_MAX || this.waitingBytes >= 2 * REQUEST_BYTES_MAX;
  }

  get outstanding(): number {
    return this.waiters.length;
  }

  whenRoom(resume: () => void): void {
    this.wantRoom.push(resume);
  }

  /** `ticket` names the connection. The body is all that is left in `body`. */
  request(kind: number, ticket: number, body: ByteReader, waiter: Waiter | null): void {
    const size = body.end - body.at;
    this.requests
      .int(size + 8)
      .int(kind)
      .int(ticket)
      .raw(body.buffer, body.at, body.end);
    this.turn.request();
    this.waitingBytes += size;
    this.unclaimedBytes += size;
    if (!waiter) return;
    this.waiters.push(waiter);
    this.sizes.push(this.unclaimedBytes);
    this.unclaimedBytes = 0;
  }

  command(command: Buffer, waiter: Waiter): void {
    this.request(RequestKind.Command, 0, new ByteReader(command), waiter);
  }

  /** Renews a session with the next round. */
  touch(session: SessionId): void {
    this.heardFrom.push(session);
    this.turn.request();
  }

  /** Calls back once this member has applied all that was committed before the call. */
  confirm(confirmed: Confirmation): void {
    this.toConfirm.push(confirmed);
    this.turn.request();
  }

  endTurn(): void {
    while (!this.isFull && this.wantRoom.length > 0) this.wantRoom.shift()!();
    const { requests } = this;
    if (requests.length > 1) {
      this.send(requests.written());
      if (requests.buffer.length > KEPT_BYTES_MAX) requests.renew();
      requests.length = 0;
      requests.byte(RelayType.Requests);
    }
    if (this.toConfirm.length + this.heardFrom.length > 0) this.sendRound();
  }

  /** An entry with this uplink's origin has been applied. */
  answer(error: ErrorCode, reply: ByteWriter, result: Buffer | null): void {
    const waiter = this.waiters.shift();
    invariant(waiter, 'each entry of an origin answers one of its requests');
    this.waitingBytes -= this.sizes.shift()!;
    if (this.wantRoom.length > 0) this.turn.request();
    waiter.answered(error, reply, result);
  }

  relayed(bytes: Buffer): void {
    const input = new ByteReader(bytes);
    if (input.byte() !== RelayType.Confirmed) throw new MalformedInput('the leader relayed no confirmation');
    const round = input.long();
    const ended = new Set<SessionId>();
    while (input.remaining > 0) ended.add(input.long());
    const waiting = this.confirming.get(round) ?? [];
    this.confirming.delete(round);
    for (const confirmed of waiting) confirmed(ended);
  }

  close(): void {
    while (this.waiters.length > 0) this.waiters.shift()!.abandoned();
    for (const confirmed of [...this.confirming.values(), this.toConfirm].flat()) confirmed(null);
  }

  /** Round 0 only renews sessions, and gets no answer. */
  private sendRound(): void {
    const round = this.toConfirm.length > 0 ? ++this.lastRound : 0;
    const out = new ByteWriter(9 + this.heardFrom.length * 8).byte(RelayType.Confirm).long(round);
    for (const session of this.heardFrom) out.long(session);
    if (round > 0) this.confirming.set(round, this.toConfirm);
    this.heardFrom = [];
    this.toConfirm = [];
    this.send(out.written());
  }
}
