// What consensus needs from its surroundings, and what it offers the state machine above it.
import type { Batch, Zxid } from '#base';
import type { Member, Membership } from './membership.js';
import type { Message, Status } from './messages.js';

/** A promise resolves once its change and all earlier ones are durable. */
export interface DurableLog {
  readonly acceptedEpoch: number;
  readonly currentEpoch: number;
  /** Chosen at random by an ensemble's first leader. Equal zxids mean equal entries only within one lineage. */
  readonly lineage: number;
  readonly last: Zxid;
  readonly durable: Zxid;
  readonly recoveredCommit: Zxid;
  readonly pendingBytes: number;
  readonly logStart: Zxid;
  readonly snapshot: { readonly zxid: Zxid } | null;
  saveEpochs(accepted: number, current: number): Promise<void>;
  saveLineage(lineage: number): Promise<void>;
  append(batch: Batch, committed: Zxid): void;
  flush(): Promise<void>;
  truncateAfter(zxid: Zxid): Promise<void>;
  readLog(zxid: Zxid): AsyncGenerator<Batch, void>;
  readSnapshot(): AsyncGenerator<Buffer, void>;
  createSnapshot(zxid: Zxid): IncomingSnapshot;
}

export interface IncomingSnapshot {
  write(chunk: Buffer): Promise<void>;
  install(): Promise<void>;
  discard(): Promise<void>;
}

/** An ordered link between a leader and one follower. Any fault closes it. */
export interface Channel {
  readonly backlog: number;
  send(message: Message): void;
  /** No message is delivered between these two calls. */
  pause(): void;
  resume(): void;
  /** Its handler hears nothing more. */
  close(): void;
}

export interface ChannelHandler {
  received(message: Message): void;
  drained(): void;
  closed(): void;
}

export interface Transport {
  /** To one member, or to all that can be reached. */
  announce(status: Status, to?: number): void;
  connect(leader: number, host: string, port: number, handler: ChannelHandler): Channel;
}

/** The link between the state machines of a leader and a follower. */
export interface Relay {
  /** Unique within the epoch, so that a member can tell which entries answer its own requests. */
  readonly origin: number;
  readonly peer: number;
  /** Arrives behind every commit made before it. */
  relay(bytes: Buffer): void;
}

export interface Leadership {
  readonly epoch: number;
  readonly origin: number;
  /** The zxid of the next entry. */
  readonly nextZxid: Zxid;
  /** How many entries a proposal may hold now; 0 means wait for `LeaderListener.ready`. */
  readonly room: number;
  /** A quorum was heard from within the last second. */
  readonly hearsQuorum: boolean;
  readonly pendingConfirmations: number;
  readonly learnerIds: { readonly connected: number[]; readonly synced: number[] };
  /** Proposes the entries from `nextZxid` to `last`, and with them a change to `members` if given. */
  propose(last: Zxid, payload: Buffer, members?: readonly Member[]): void;
  /**
   * Calls back once a quorum has shown, after this call, that it still follows. A follower that asked for this has
   * shown it by asking. Never calls back if the leadership ends first.
   */
  confirm(confirmed: () => void, askedBy?: number): void;
}

export interface LeaderListener {
  relayed(from: Relay, bytes: Buffer): void;
  /** `room` may have grown. */
  ready(): void;
}

export interface StateMachine {
  /** Committed batches, in order, each once. */
  apply(batch: Batch): void;
  /** Replaces the state with the log's newest snapshot, and returns the membership stored in it. */
  restore(): Promise<Membership | null>;
  /** This member holds and has applied all that was committed, and may serve. */
  lead(leadership: Leadership): LeaderListener;
  follow(leader: Relay, epoch: number): { relayed(bytes: Buffer): void };
  /** The service that `lead` or `follow` began is over. Entries in flight may yet commit. */
  stop(): void;
  membershipChanged(): void;
}

export interface ZabOptions {
  readonly id: number;
  /** In force until the log holds a membership. */
  readonly members: readonly Member[];
  /** Lets members that the leader does not know yet catch up, so that they can be added. */
  readonly admitsJoiners: boolean;
  readonly initLimitMs: number;
  readonly syncLimitMs: number;
  readonly counterMax: number;
}

export interface ZabHost {
  readonly options: ZabOptions;
  readonly log: DurableLog;
  readonly machine: StateMachine;
  readonly transport: Transport;
  randomBytes(count: number): Buffer;
  info(message: string): void;
  warn(message: string): void;
  fatal(error: unknown): void;
}

/** How often statuses and pings are repeated when nothing else happens. */
export const HEARTBEAT_MS = 200;

/** Bytes that may wait for the disk before their source is made to wait too. */
export const PENDING_BYTES_MAX = 32 << 20;
