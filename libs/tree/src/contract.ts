// The shapes that the replica codes against. Replace this file with the real classes, exported under the same names.
import type { ByteReader, ByteWriter, Zxid } from '#base';
import type { Caller } from './caller.js';
import type { Change, Note, Session, SessionId, Transaction, TreeView } from './transaction.js';

type ErrorCode = number;

export interface TreeOptions {
  readonly skipAcl: boolean;
  readonly extendedTypesEnabled: boolean;
  readonly enforceQuota: boolean;
}

/** A connection, as reads and watches see it. */
export interface Client {
  readonly sessionId: SessionId;
  readonly caller: Caller;
  /** Takes a whole event frame, length included, that is shared with the other watchers. Copies it at once. */
  notify(frame: Buffer): void;
}

export interface TreeObserver {
  /** Asked for every changed path, so that changes nobody follows cost no allocation. */
  covers(path: string): boolean;
  changed(change: Change): void;
  noted(note: Note): void;
  sessionOpened(session: Session): void;
  sessionClosed(id: SessionId): void;
}

export interface TreeCounts {
  /** As ZooKeeper counts them: without private nodes and `/zabra`. */
  readonly nodes: number;
  readonly ephemerals: number;
  readonly dataBytes: number;
  readonly watches: number;
}

export declare class Tree {
  constructor(options: TreeOptions);
  /** The last transaction applied; the replica also moves it over zxids that hold no tree transaction. */
  zxid: Zxid;
  observer: TreeObserver | null;
  readonly view: TreeView;
  readonly counts: TreeCounts;
  sessions(): Iterable<Session>;
  /** Writes the 8-byte id that clients know a session by. It differs from `id` only for imported sessions. */
  writeSessionId(id: SessionId, out: ByteWriter): void;
  /**
   * Serves any request that changes no node: exists, getData, getACL, getChildren(2), multiRead, sync, getEphemerals,
   * getAllChildrenNumber, whoAmI and all watch operations. Appends the reply's body to `out` only if it returns 0.
   * A body that cannot be decoded gives -5. Only setWatches(2) calls `client.notify`, and it writes no body.
   */
  read(opcode: number, body: ByteReader, client: Client, out: ByteWriter): ErrorCode;
  dropWatches(client: Client): void;
  /** Data watches, for the four-letter words. */
  dataWatches(): Iterable<[path: string, clients: Iterable<Client>]>;
  /**
   * Applies one transaction as `Planner` wrote it (all that is left in `input`), firing watches. If `reply` is given
   * and it returns 0, the body of the reply to the client's request has been appended to it. For a session that was
   * opened or resumed, that is the handshake's `timeout int, sessionId long, password buffer`.
   */
  apply(input: ByteReader, zxid: Zxid, timeMs: number, reply: ByteWriter | null): ErrorCode;
  /** Captures the tree exactly as it is now, in time independent of its size, while `apply` goes on. One at a time. */
  snapshot(): TreeSnapshot;
}

export interface TreeSnapshot {
  /** The next chunk, of about 256 KiB and a few milliseconds' work; null after the last. The caller owns it. */
  next(): Buffer | null;
  close(): void;
}

export declare class TreeLoader {
  constructor(options: TreeOptions);
  add(chunk: Buffer): void;
  finish(zxid: Zxid): Tree;
}

/** Who caused a transaction that no feature wrote: a ZooKeeper client, or the leader itself (expiry, sweeps). */
export interface PlanHook {
  covers(path: string): boolean;
  /** Called when a valid request changes covered paths. What it adds commits with them, outside the client's reply. */
  amend(transaction: Transaction, changes: readonly Change[], caller: Caller | null): void;
}

/**
 * The leader's side: checks requests against the tree plus all proposals in flight, and turns them into transactions.
 * After `begin`, exactly one of the methods below appends exactly one transaction to `out`; a refused request
 * appends an error transaction. Lives as long as one leadership, and leaves the tree untouched when it is dropped.
 */
export declare class Planner {
  constructor(tree: Tree, hook: PlanHook);
  begin(zxid: Zxid, timeMs: number, out: ByteWriter): this;
  /** create (all kinds), delete, setData, setACL, multi and closeSession. A body that cannot be decoded gives -5. */
  request(opcode: number, body: ByteReader, session: SessionId, caller: Caller): void;
  refuse(error: ErrorCode): void;
  /** `owner` of the session is null; `principal` is stored nowhere. */
  openSession(timeoutMs: number, password: Buffer): SessionId;
  /** Checks the password in constant time and logs the new timeout. Returns 0, with error -112, if it cannot resume. */
  resumeSession(wireId: Buffer, password: Buffer, timeoutMs: number): SessionId;
  expireSession(id: SessionId): void;
  /** Runs a feature's code. If that throws, nothing is appended or changed, the error passes on, and `begin` holds. */
  run(fill: (transaction: Transaction) => void): void;
  /** Sets the data of `/zookeeper/config`; the reply is that of reconfig. */
  setEnsembleConfig(text: string): void;
  /** Deletes a container or TTL node that `dueNodes` named. */
  sweep(path: string): void;

  /** Containers and TTL nodes that are due for deletion, counting what is in flight. Needs no `begin`. */
  dueNodes(nowMs: number, limit: number): string[];
  /** Whether the session exists and no close is in flight. */
  isLive(id: SessionId): boolean;
  mayReconfigure(caller: Caller): boolean;
  /** The tree has applied more: forget what is no longer in flight. Called once a batch. */
  settle(): void;
}
