import type { Zxid } from '#base';
import type { Gatekeeper } from '#replica';
import type { Change, Note, SessionId, Transaction, TreeView } from '#tree';

export type { Credential, Gatekeeper } from '#replica';

/** Who asked for a change, through which door, from where and why. */
export interface Origin {
  /** The account's name, or `system` for what the cluster does by itself. */
  readonly actor: string;
  readonly door: 'http' | 'console' | 'cli' | 'zookeeper' | 'system';
  readonly address: string | null;
  readonly reason?: string;
  /** The name of the API token that the actor used. */
  readonly token?: string;
  /** The request's `Idempotency-Key`: a repeat of the same command and input gets the first one's answer. */
  readonly idempotencyKey?: string;
  /** What such a repeat must match in place of the input, where that is large or not the same twice. */
  readonly requestDigest?: string;
  /** For the check given to `vet`. It travels with the command and is never logged. */
  readonly warrant?: unknown;
  /** Set by the leader for the handler of an essential command. */
  readonly essential?: boolean;
}

export const SYSTEM_ORIGIN: Origin = { actor: 'system', door: 'system', address: null };

export interface Committed<Result> {
  readonly result: Result;
  readonly revision: Zxid;
}

/** Runs on the leader, synchronously. Throw a `Problem` to refuse; then nothing changes. */
export type CommandHandler<Input, Result> = (transaction: Transaction, input: Input, origin: Origin) => Result;

/**
 * Resolves once this member has applied the transaction, after its listeners have heard of it. Input and result
 * cross the network through `v8.serialize`, so they may hold Buffers. Only the result is logged: keep it small, and
 * free of secrets. Rejects with the handler's `Problem`, or with `unavailable` or `outcome-unknown`.
 */
export type Command<Input, Result> = (input: Input, origin: Origin) => Promise<Committed<Result>>;

export interface CommandOptions<Input> {
  /**
   * It goes on while a member is out of room or the history is behind. This is for what takes access back, lets an
   * administrator in or frees room. A function is asked on the sender and again on the leader.
   */
  readonly essential?: boolean | ((input: Input) => boolean);
}

export interface Commit {
  readonly revision: Zxid;
  readonly timeMs: number;
  /** Only the changes under the listener's prefixes, in order. */
  readonly changes: readonly Change[];
  /** Only the notes on the listener's topics, in order. */
  readonly notes: readonly Note[];
}

/** Called on the apply path: be quick, and never throw, because that stops the member. */
export interface CommitListener {
  /** Plain string prefixes of paths. */
  readonly prefixes?: readonly string[];
  readonly topics?: readonly string[];
  /** One committed transaction that concerns this listener. The tree is exactly at `commit.revision`. */
  committed(commit: Commit): void;
  /**
   * The whole tree was replaced: at start-up, before the log since the last snapshot is replayed through
   * `committed`, and when a snapshot from the leader is installed. Rebuild whatever was derived from it.
   */
  reset?(): void;
  /**
   * Resolves once all that `committed` has been given so far is durable in the listener's own files. A snapshot waits
   * for this, so a restart replays everything that the listener might have lost.
   */
  flush?(): Promise<void>;
}

/** Sees, on the leader, the changes that no command made: ZooKeeper clients' writes, expiry and sweeps. */
export interface LeaderHook {
  /** Asked for every changed path, so it must be quick. */
  covers(path: string): boolean;
  /**
   * Returns what a create or setData stores in place of the client's data, or null to leave it. It is still one change,
   * with one version and one watch event. It may write only private nodes, and cannot refuse.
   */
  rewrite?(transaction: Transaction, path: string, data: Buffer): Buffer | null;
  amend(transaction: Transaction, changes: readonly Change[], origin: Origin): void;
}

export interface MemberInfo {
  readonly id: number;
  readonly host: string;
  readonly role: 'participant' | 'observer';
}

/** A connection to the ZooKeeper port. */
export interface ZooKeeperClient {
  /** As ZooKeeper's tools show it. */
  readonly session: string;
  readonly account: string;
  readonly address: string;
}

export interface StoreStatus {
  readonly memberId: number;
  /** `looking` until this member is in step with a leader. A single server is a `leader`. */
  readonly role: 'looking' | 'leader' | 'follower' | 'observer';
  readonly leaderId: number | null;
  readonly epoch: number;
  readonly members: readonly MemberInfo[];
  /** Why writes are refused although there is a leader, such as a full disk. */
  readonly refusal: string | null;
}

/**
 * All that features know of the replicated store. Define commands, listeners, hooks and member calls in constructors
 * or `onModuleInit`: the store recovers and joins the ensemble in `onApplicationBootstrap`.
 */
export abstract class ZnodeStore {
  /** This member's committed state. It may lag the leader's: `confirm` first for a linearizable read. */
  abstract readonly tree: TreeView;
  /** The last transaction in `tree`. */
  abstract readonly revision: Zxid;
  abstract readonly status: StoreStatus;

  /**
   * Resolves once `tree` holds every write that was acknowledged before the call. All who wait share one quorum
   * round. Rides out a quick election; without a quorum it rejects with `unavailable` within 2 s.
   */
  abstract confirm(): Promise<void>;
  /** Like `confirm`, and renews the session on the leader without a write. False if the session has ended. */
  abstract heartbeat(session: SessionId): Promise<boolean>;

  /** Defines a write. Every member defines the same commands; any may call one, and the leader runs it. */
  abstract command<Input, Result>(
    name: string,
    handler: CommandHandler<Input, Result>,
    options?: CommandOptions<Input>,
  ): Command<Input, Result>;
  /** Runs `check` on the leader before every command. It throws a `Problem` to refuse. */
  abstract vet(check: (origin: Origin) => void): void;
  abstract hook(hook: LeaderHook): void;
  abstract listen(listener: CommitListener): void;
  /** Calls `listener` whenever the role, the leader or the membership changes. */
  abstract onStatus(listener: (status: StoreStatus) => void): void;

  /**
   * Defines a question that members ask each other, with or without a quorum. Both directions use `v8.serialize` and
   * hold at most 16 MiB. Rejects with the handler's `Problem`, or with `unavailable` if the member does not answer.
   */
  abstract memberCall<Input, Result>(
    name: string,
    handler: (input: Input) => Result | Promise<Result>,
  ): (memberId: number, input: Input) => Promise<Result>;

  /**
   * Takes a snapshot if need be, and resolves once this member's log and snapshots hold nothing that was gone from the
   * tree at `revision`, which it has applied.
   */
  abstract purgeThrough(revision: Zxid): Promise<void>;

  /** This member's clients that would hear of a new child of `path`. It may be read over several turns. */
  abstract childWatchers(path: string): Iterable<ZooKeeperClient>;

  /** Until this is called, the ZooKeeper port admits nobody. */
  abstract setGatekeeper(gatekeeper: Gatekeeper): void;
  /** Asks the gatekeeper about every connection again, at the end of this turn. Call it when accounts change. */
  abstract reviewAccess(): void;
}
