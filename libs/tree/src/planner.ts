import { timingSafeEqual } from 'node:crypto';
import { type ByteReader, type ByteWriter, MalformedInput, type Zxid } from '#base';
import { CONFIG_PATH, ErrorCode, Op, Permission, ZnodeError } from '#protocol';
import type { Caller } from './caller.js';
import { ClientWrites } from './client-writes.js';
import { Edits } from './edits.js';
import { FeatureTransaction } from './feature-transaction.js';
import { AMENDED_TRANSACTION_BYTES_MAX } from './limits.js';
import { Projection } from './projection.js';
import { Quotas } from './quotas.js';
import { NO_ANSWER } from './steps.js';
import type { Change, SessionId, Transaction } from './transaction.js';
import type { Tree } from './tree.js';
import { bytesOf, isDue } from './znode.js';

/** Sees the transactions that no feature wrote. Their caller is a ZooKeeper client, or null for expiry and sweeps. */
export interface PlanHook {
  covers(path: string): boolean;
  /**
   * Called for each valid create or setData of a covered path. What it returns, unless null, is stored in place of
   * `data` by that same step, so versions, watches and the reply know of one change. It may write only private nodes.
   */
  rewrite?(transaction: Transaction, path: string, data: Buffer): Buffer | null;
  /** Called when a valid request changes covered paths. What it adds commits with them, outside the client's reply. */
  amend(transaction: Transaction, changes: readonly Change[], caller: Caller | null): void;
}

/** ZooKeeper gives `/zookeeper/config` this version with every membership. */
const CONFIG_NODE_VERSION = -1;

/**
 * The leader's side: checks requests against the tree plus all proposals in flight, and turns them into transactions.
 * After `begin`, exactly one of the methods from `request` to `sweep` appends exactly one transaction to `out`; a
 * refused request appends an error transaction. If a hook or a feature's code throws, nothing is appended or changed,
 * the error passes on, and `begin` holds. Lives as long as one leadership, and leaves the tree untouched when it is
 * dropped.
 */
export class Planner {
  private readonly projection: Projection;
  private readonly edits: Edits;
  private readonly writes: ClientWrites;
  private readonly transaction: Transaction;

  constructor(
    private readonly tree: Tree,
    private readonly hook: PlanHook,
    private readonly warn: (message: string) => void = () => {},
  ) {
    this.projection = new Projection(tree);
    this.edits = new Edits(this.projection, new Quotas(this.projection, warn), (path, data) => {
      return hook.rewrite?.(this.transaction, path, bytesOf(data))?.toString('latin1') ?? data;
    });
    this.writes = new ClientWrites(this.edits, tree.options);
    this.transaction = new FeatureTransaction(this.edits);
  }

  begin(zxid: Zxid, timeMs: number, out: ByteWriter): this {
    this.edits.begin(zxid, timeMs, out);
    return this;
  }

  /** create (all kinds), delete, setData, setACL, multi and closeSession. A body that cannot be decoded gives -5. */
  request(opcode: number, body: ByteReader, session: SessionId, caller: Caller): void {
    if (!this.isLive(session)) return this.refuse(ErrorCode.SessionExpired);
    if (opcode === Op.CloseSession) return this.closeSession(session, caller);
    this.edits.open(this.hook);
    try {
      const error = this.writes.plan(opcode, body, session, caller);
      if (error !== ErrorCode.Ok) this.edits.refuse(error);
    } catch (error) {
      if (!(error instanceof MalformedInput)) {
        this.edits.abandon();
        throw error;
      }
      this.edits.refuse(ErrorCode.Marshalling);
    }
    this.amendAndCommit(caller);
  }

  refuse(error: ErrorCode): void {
    this.edits.open(null);
    this.edits.refuse(error);
    this.edits.commit();
  }

  /** Opens a ZooKeeper client's session, whose `owner` is null. */
  openSession(timeoutMs: number, password: Buffer): SessionId {
    this.edits.open(null);
    const id = this.edits.openSession(timeoutMs, null, password.toString('latin1'));
    this.edits.commit();
    return id;
  }

  /** Checks the password in constant time and logs the new timeout. Returns 0, with error -112, if it cannot resume. */
  resumeSession(wireId: Buffer, password: Buffer, timeoutMs: number): SessionId {
    const stored = this.projection.session(this.tree.state.sessions.fromWireId(wireId));
    if (
      stored?.password?.length !== password.length ||
      !timingSafeEqual(Buffer.from(stored.password, 'latin1'), password)
    ) {
      this.refuse(ErrorCode.SessionExpired);
      return 0;
    }
    this.edits.open(null);
    this.edits.resumeSession(stored, timeoutMs);
    this.edits.commit();
    return stored.session.id;
  }

  expireSession(id: SessionId): void {
    if (this.isLive(id)) this.closeSession(id, null);
    else this.refuse(ErrorCode.SessionExpired);
  }

  /** Runs a feature's code. */
  run(fill: (transaction: Transaction) => void): void {
    this.edits.open(null);
    this.fillAndCommit(fill);
  }

  /** Sets the data of `/zookeeper/config`; the reply is that of reconfig. */
  setEnsembleConfig(text: string, caller: Caller | null): void {
    const data = Buffer.from(text).toString('latin1');
    this.plan(caller, () =>
      this.edits.setData(Op.Reconfig, this.projection.node(CONFIG_PATH)!, data, CONFIG_NODE_VERSION),
    );
  }

  /** Deletes a container or TTL node that `dueNodes` named, unless it has stopped being due. */
  sweep(path: string): void {
    const node = this.projection.node(path);
    if (node === undefined) return this.refuse(ErrorCode.NoNode);
    if (!isDue(node, this.edits.timeMs)) return this.refuse(ErrorCode.NotEmpty);
    this.plan(null, () => this.edits.delete(NO_ANSWER, node));
  }

  /** Containers and TTL nodes that are due for deletion, counting what is in flight. Needs no `begin`. */
  dueNodes(nowMs: number, limit: number): string[] {
    return this.projection.dueNodes(nowMs, limit);
  }

  /** Whether the session exists and no close is in flight. */
  isLive(id: SessionId): boolean {
    return this.projection.session(id) !== undefined;
  }

  mayReconfigure(caller: Caller): boolean {
    return typeof this.writes.writable(CONFIG_PATH, Permission.Write, caller) !== 'number';
  }

  /** The tree has applied more: forget what is no longer in flight. Called once a batch. */
  settle(): void {
    this.projection.settle();
  }

  private closeSession(id: SessionId, caller: Caller | null): void {
    this.plan(caller, () => this.edits.closeSession(id));
  }

  /** The leader's own duties go ahead without the hook if it fails, or each new leader would fail at the same one. */
  private plan(caller: Caller | null, edit: () => void): void {
    this.edits.open(this.hook);
    edit();
    try {
      this.amendAndCommit(caller);
    } catch (error) {
      if (caller !== null) throw error;
      this.warn(`An expiry, a sweep or a membership is committed without its history: ${String(error)}`);
      this.edits.open(null);
      edit();
      this.edits.commit();
    }
  }

  private amendAndCommit(caller: Caller | null): void {
    const changes = this.edits.takeChanges();
    if (changes === null) this.edits.commit();
    else this.amend(changes, caller);
  }

  private amend(changes: readonly Change[], caller: Caller | null): void {
    this.fillAndCommit((transaction) => this.hook.amend(transaction, changes, caller));
  }

  private fillAndCommit(fill: (transaction: Transaction) => void): void {
    try {
      fill(this.transaction);
      if (this.edits.bytes > AMENDED_TRANSACTION_BYTES_MAX) {
        throw new ZnodeError(
          ErrorCode.BadArguments,
          '/',
          `it takes over ${AMENDED_TRANSACTION_BYTES_MAX} bytes to log`,
        );
      }
    } catch (error) {
      this.edits.abandon();
      throw error;
    }
    this.edits.commit();
  }
}
