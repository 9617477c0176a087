import { ByteWriter, invariant, type Zxid } from '#base';
import { type ErrorCode, parentOf } from '#protocol';
import { type Acl, aclChangeOf } from './acl.js';
import type { Projection } from './projection.js';
import type { Quotas } from './quotas.js';
import { type StoredSession, withTimeout } from './sessions.js';
import { Step } from './steps.js';
import type { Change, SessionId } from './transaction.js';
import { changeOf, type Data, newZnode, nextVersion, NodeKind, sizeOf, type Znode } from './znode.js';

/**
 * The transaction being planned. Each edit, already found valid, is both written as a step and staged in the
 * projection. The nodes passed in are fresh copies from the projection.
 */
export class Edits {
  zxid: Zxid = 0;
  timeMs = 0;
  private out = new ByteWriter();
  /** Where the transaction starts in `out`; -1 between transactions. */
  private start = -1;
  private follower: { covers(path: string): boolean } | null = null;
  private changes: Change[] | null = null;

  constructor(
    readonly projection: Projection,
    readonly quotas: Quotas,
    private readonly rewrite: (path: string, data: Data) => Data,
  ) {}

  begin(zxid: Zxid, timeMs: number, out: ByteWriter): void {
    this.zxid = zxid;
    this.timeMs = timeMs;
    this.out = out;
  }

  /** Starts the transaction, and rewrites and collects the changes that `follower` covers. */
  open(follower: { covers(path: string): boolean } | null): void {
    this.start = this.out.length;
    this.follower = follower;
    this.changes = null;
  }

  /** Stops collecting changes, and returns them, or null if there are none. */
  takeChanges(): Change[] | null {
    this.follower = null;
    return this.changes;
  }

  commit(): void {
    for (const path of this.quotas.takeChanged()) {
      const node = this.projection.node(path);
      if (node === undefined) continue;
      this.step(Step.QuotaUsage).text(path).binary(node.data);
      this.quotas.checkSoftLimits(node, this.timeMs);
    }
    this.projection.commit();
    this.start = -1;
  }

  get bytes(): number {
    return this.out.length - this.start;
  }

  /** Takes back every edit so far. */
  rollBack(): void {
    this.out.length = this.start;
    this.changes = null;
    this.quotas.takeChanged();
    this.projection.rollBack();
  }

  /** Ends the transaction with nothing written. */
  abandon(): void {
    this.rollBack();
    this.start = -1;
  }

  step(step: Step): ByteWriter {
    invariant(this.start !== -1, 'a transaction is changed only while it is being planned');
    return this.out.byte(step);
  }

  refuse(error: ErrorCode): void {
    this.rollBack();
    this.step(Step.Refusal).int(error);
  }

  refuseMulti(operations: number, failed: number, error: ErrorCode): void {
    this.rollBack();
    this.step(Step.MultiRefusal).int(operations).int(failed).int(error);
  }

  create(answer: number, parent: Znode, path: string, sent: Data, acl: Acl, kind: NodeKind, lease: number): void {
    const { projection, zxid } = this;
    const isCovered = this.covers(path);
    const data = isCovered ? this.rewritten(path, sent) : sent;
    const out = this.step(Step.Create).byte(answer).text(path).binary(data).binary(acl.key).byte(kind);
    if (kind !== NodeKind.Persistent) out.long(lease);
    if (kind === NodeKind.Ephemeral) projection.noteEphemeral(lease, path, zxid);
    parent.childCount++;
    parent.childrenCreated = (parent.childrenCreated + 1) | 0;
    projection.stage(parent.path, parent, zxid);
    projection.stage(path, newZnode(path, data, acl, kind, lease, zxid, this.timeMs), zxid);
    this.quotas.account(path, 1, sizeOf(data), zxid);
    if (isCovered) this.collect('created', path, null, data);
  }

  delete(answer: number, node: Znode, parent = this.projection.node(parentOf(node.path))!): void {
    this.step(Step.Delete).byte(answer).text(node.path);
    this.stageDeletion(node, parent);
  }

  setData(answer: number, node: Znode, sent: Data, version = nextVersion(node.version)): void {
    const { path, data: before } = node;
    const isCovered = this.covers(path);
    const data = isCovered ? this.rewritten(path, sent) : sent;
    this.step(Step.SetData).byte(answer).text(path).binary(data).int(version);
    node.data = data;
    node.version = version;
    node.mzxid = this.zxid;
    node.mtime = this.timeMs;
    this.projection.stage(path, node, this.zxid);
    this.quotas.account(path, 0, sizeOf(data) - sizeOf(before), this.zxid);
    if (isCovered) this.collect('changed', path, before, data);
  }

  setAcl(answer: number, node: Znode, acl: Acl): void {
    this.step(Step.SetAcl).byte(answer).text(node.path).binary(acl.key);
    if (this.covers(node.path)) (this.changes ??= []).push(aclChangeOf(node.path, node.acl, acl));
    node.acl = acl;
    node.aversion = nextVersion(node.aversion);
    this.projection.stage(node.path, node, this.zxid);
  }

  openSession(timeoutMs: number, owner: string | null, password: string | null): SessionId {
    const id = this.zxid;
    if (this.projection.session(id) !== undefined) throw new Error('A transaction opens at most one session');
    this.step(Step.OpenSession).int(timeoutMs).text(owner).binary(password);
    this.projection.stageSession(id, { session: { id, timeoutMs, owner }, password, importedId: null }, id);
    return id;
  }

  resumeSession(stored: StoredSession, timeoutMs: number): void {
    this.step(Step.ResumeSession).long(stored.session.id).int(timeoutMs);
    this.projection.stageSession(stored.session.id, withTimeout(stored, timeoutMs), this.zxid);
  }

  closeSession(id: SessionId): void {
    const { projection } = this;
    this.step(Step.CloseSession).long(id);
    for (const path of projection.ephemerals(id).sort()) {
      this.stageDeletion(projection.node(path)!, projection.node(parentOf(path))!);
    }
    projection.stageSession(id, null, this.zxid);
  }

  private stageDeletion({ path, data }: Znode, parent: Znode): void {
    parent.childCount--;
    this.projection.stage(parent.path, parent, this.zxid);
    this.projection.stage(path, null, this.zxid);
    this.quotas.account(path, -1, -sizeOf(data), this.zxid);
    if (this.covers(path)) this.collect('deleted', path, data, null);
  }

  private covers(path: string): boolean {
    return this.follower !== null && this.follower.covers(path);
  }

  /** What the rewriting itself changes is neither rewritten nor collected. */
  private rewritten(path: string, sent: Data): Data {
    const { follower } = this;
    this.follower = null;
    const data = this.rewrite(path, sent);
    this.follower = follower;
    return data;
  }

  private collect(kind: Change['kind'], path: string, before: Data, after: Data): void {
    (this.changes ??= []).push(changeOf(kind, path, before, after));
  }
}
