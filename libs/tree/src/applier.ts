import { type ByteReader, type ByteWriter, invariant, type Zxid } from '#base';
import { ErrorCode, EventType, Op, parentOf } from '#protocol';
import { aclChangeOf } from './acl.js';
import type { Nodes } from './nodes.js';
import { NO_SLOT, type Slot } from './path-index.js';
import { type Sessions, type StoredSession, withTimeout } from './sessions.js';
import { NO_ANSWER, Step } from './steps.js';
import type { Change, Note, Session, SessionId } from './transaction.js';
import type { Watches } from './watches.js';
import { writeMultiEnd, writeMultiError, writeMultiHeader } from './wire.js';
import { changeOf, type Data, newZnode, NodeKind } from './znode.js';

export interface TreeObserver {
  /** Asked for every changed path, so that changes nobody follows cost no allocation. */
  covers(path: string): boolean;
  changed(change: Change): void;
  noted(note: Note): void;
  sessionOpened(session: Session): void;
  sessionClosed(id: SessionId): void;
}

/** Carries out committed transactions. The leader has checked them, so a step that does not fit is a broken invariant. */
export class Applier {
  observer: TreeObserver | null = null;
  private zxid: Zxid = 0;
  private timeMs = 0;
  private reply: ByteWriter | null = null;
  private inMulti = false;

  constructor(
    private readonly nodes: Nodes,
    private readonly sessions: Sessions,
    private readonly watches: Watches,
  ) {}

  apply(input: ByteReader, zxid: Zxid, timeMs: number, reply: ByteWriter | null): ErrorCode {
    this.zxid = zxid;
    this.timeMs = timeMs;
    this.reply = reply;
    while (input.remaining > 0) {
      const step = input.byte() as Step;
      if (step === Step.Refusal) return input.int() as ErrorCode;
      this.take(step, input);
    }
    return ErrorCode.Ok;
  }

  private take(step: Step, input: ByteReader): void {
    switch (step) {
      case Step.Create:
        return this.create(input.byte(), input);
      case Step.Delete:
        this.answer(input.byte());
        return this.delete(input.text()!);
      case Step.SetData:
        return this.setData(input.byte(), input.text()!, input.binary(), input.int());
      case Step.SetAcl:
        return this.setAcl(input.byte(), input.text()!, input.binary());
      case Step.Check:
        return void this.answer(input.byte());
      case Step.MultiStart:
        this.inMulti = true;
        return;
      case Step.MultiEnd:
        this.inMulti = false;
        if (this.reply !== null) writeMultiEnd(this.reply);
        return;
      case Step.MultiRefusal:
        return this.refuseMulti(input.int(), input.int(), input.int() as ErrorCode);
      case Step.OpenSession:
        return this.openSession(input.int(), input.text(), input.binary());
      case Step.ResumeSession:
        return this.putSession(withTimeout(this.sessions.byId.get(input.long())!, input.int()));
      case Step.CloseSession:
        return this.closeSession(input.long());
      case Step.Note: {
        const note = { topic: input.text()!, text: input.text()! };
        return this.observer?.noted(note);
      }
      case Step.QuotaUsage:
        return this.nodes.replaceData(this.existing(input.text()!), input.binary());
      default:
        invariant(false, `a transaction holds only known steps, not ${step}`, this.zxid);
    }
  }

  /** Where the step's answer goes, if anyone waits for it. */
  private answer(opcode: number): ByteWriter | null {
    if (this.reply === null || opcode === NO_ANSWER) return null;
    if (this.inMulti) writeMultiHeader(this.reply, opcode);
    return this.reply;
  }

  private existing(path: string): Slot {
    const slot = this.nodes.find(path);
    if (slot === NO_SLOT) invariant(false, `a transaction names only nodes that exist, not ${path}`, this.zxid);
    return slot;
  }

  private create(opcode: number, input: ByteReader): void {
    const { nodes, zxid } = this;
    const path = input.text()!;
    const data = input.binary();
    const acl = nodes.aclTable.byKey(input.binary());
    const kind = input.byte() as NodeKind;
    const lease = kind === NodeKind.Persistent ? 0 : input.long();
    const parent = this.existing(parentOf(path));
    const slot = nodes.insert(newZnode(path, data, acl, kind, lease, zxid, this.timeMs), parent);
    nodes.childrenChanged(parent, 1, zxid);
    this.watches.fire(EventType.Created, path, acl, zxid);
    this.watches.fire(EventType.ChildrenChanged, nodes.pathOf(parent), nodes.aclOf(parent), zxid);
    this.report('created', path, null, data);
    const out = this.answer(opcode)?.text(path);
    if (out && opcode === Op.Create2) nodes.writeStat(slot, out);
  }

  private delete(path: string): void {
    const { nodes, zxid } = this;
    const slot = this.existing(path);
    const parent = this.existing(parentOf(path));
    const acl = nodes.aclOf(slot);
    const data = nodes.dataOf(slot);
    nodes.remove(slot, parent);
    nodes.childrenChanged(parent, 0, zxid);
    this.watches.fire(EventType.Deleted, path, acl, zxid);
    this.watches.fire(EventType.ChildrenChanged, nodes.pathOf(parent), nodes.aclOf(parent), zxid);
    this.report('deleted', path, data, null);
  }

  private setData(opcode: number, path: string, data: Data, version: number): void {
    const { nodes } = this;
    const slot = this.existing(path);
    const before = nodes.dataOf(slot);
    nodes.setData(slot, data, version, this.zxid, this.timeMs);
    this.watches.fire(EventType.DataChanged, path, nodes.aclOf(slot), this.zxid);
    this.report('changed', path, before, data);
    const out = this.answer(opcode);
    if (out === null) return;
    if (opcode === Op.Reconfig) out.binary(data);
    nodes.writeStat(slot, out);
  }

  private setAcl(opcode: number, path: string, key: string | null): void {
    const { nodes } = this;
    const slot = this.existing(path);
    const before = nodes.aclOf(slot);
    nodes.setAcl(slot, nodes.aclTable.byKey(key));
    if (this.observer?.covers(path)) this.observer.changed(aclChangeOf(path, before, nodes.aclOf(slot)));
    const out = this.answer(opcode);
    if (out !== null) nodes.writeStat(slot, out);
  }

  private refuseMulti(operations: number, failed: number, error: ErrorCode): void {
    if (this.reply === null) return;
    for (let index = 0; index < operations; index++) {
      if (index === failed) writeMultiError(this.reply, error);
      else writeMultiError(this.reply, index < failed ? ErrorCode.Ok : ErrorCode.RuntimeInconsistency);
    }
    writeMultiEnd(this.reply);
  }

  private openSession(timeoutMs: number, owner: string | null, password: string | null): void {
    const session = { id: this.zxid, timeoutMs, owner };
    this.putSession({ session, password, importedId: null });
    this.observer?.sessionOpened(session);
  }

  private putSession(stored: StoredSession): void {
    this.sessions.put(stored);
    if (this.reply === null || stored.password === null) return;
    this.sessions.writeWireId(stored.session.id, this.reply.int(stored.session.timeoutMs));
    this.reply.binary(stored.password);
  }

  private closeSession(id: SessionId): void {
    // Sorted, so that every member reports the same order, however it came by its tree.
    for (const path of this.nodes.ephemeralsOf(id).sort()) this.delete(path);
    this.sessions.remove(id);
    this.observer?.sessionClosed(id);
  }

  private report(kind: Change['kind'], path: string, before: Data, after: Data): void {
    if (this.observer?.covers(path)) this.observer.changed(changeOf(kind, path, before, after));
  }
}
