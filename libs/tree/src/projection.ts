import { Queue, type Zxid } from '#base';
import { childOf, isWithin, nameOf, parentOf } from '#protocol';
import type { Nodes } from './nodes.js';
import { type Draft, Overlay } from './overlay.js';
import { NO_SLOT, type Slot } from './path-index.js';
import type { StoredSession } from './sessions.js';
import type { SessionId } from './transaction.js';
import type { Tree } from './tree.js';
import { isDue, isRoot, QUOTA_ROOT, sessionOf, sizeOf, type Znode } from './znode.js';

/** The tree as it will be once every proposal in flight, and the transaction being planned, is applied. */
export class Projection {
  private readonly committed: Nodes;
  private readonly quotaRoot: Slot;
  private readonly nodes = new Overlay<Znode>();
  private readonly sessions = new Overlay<StoredSession>();
  /** Paths that each session may have gained, so that closing one need not search all that is in flight. */
  private readonly newEphemerals = new Map<SessionId, Queue<string>>();
  private readonly newEphemeralsInOrder = new Queue<{ readonly session: SessionId; readonly zxid: Zxid }>();

  constructor(private readonly tree: Tree) {
    this.committed = tree.state.nodes;
    this.quotaRoot = this.committed.find(QUOTA_ROOT);
  }

  /** A copy, which the caller may change and then `stage`. */
  node(path: string): Znode | undefined {
    return this.copyFrom(this.nodes.get(path), path);
  }

  /** As `node`, without the changes of the transaction being planned. */
  nodeBefore(path: string): Znode | undefined {
    const draft = this.nodes.get(path);
    return this.copyFrom(draft?.open ? draft.hides : draft, path);
  }

  has(path: string): boolean {
    const draft = this.nodes.get(path);
    return draft === undefined ? this.committed.find(path) !== NO_SLOT : draft.value !== null;
  }

  /** False if there is certainly no quota. Asked for every write. */
  mayHaveQuotas(): boolean {
    return this.committed.childrenOf(this.quotaRoot).length > 0 || this.nodes.get(QUOTA_ROOT) !== undefined;
  }

  children(path: string): string[] {
    const committed = this.tree.view.children(path);
    // A child cannot come or go without a draft of its parent.
    if (!this.nodes.get(path)) return committed;
    const names = committed.filter((name) => !this.nodes.get(childOf(path, name)));
    for (const { key, value } of this.nodes.drafts()) {
      if (value !== null && key.startsWith(path) && parentOf(key) === path && !isRoot(key)) names.push(nameOf(key));
    }
    return names;
  }

  session(id: SessionId): StoredSession | undefined {
    const draft = this.sessions.isEmpty ? undefined : this.sessions.get(String(id));
    return draft === undefined ? this.tree.state.sessions.byId.get(id) : (draft.value ?? undefined);
  }

  ephemerals(id: SessionId): string[] {
    const committed = this.committed.ephemeralsOf(id);
    const gained = this.newEphemerals.get(id);
    const candidates = gained === undefined ? committed : [...new Set([...committed, ...gained])];
    return candidates.filter((path) => {
      const node = this.node(path);
      return node !== undefined && sessionOf(node) === id;
    });
  }

  /** Walks the subtree. */
  usage(top: string): { count: number; bytes: number } {
    const topSlot = this.committed.find(top);
    const usage = { count: 0, bytes: 0 };
    if (topSlot !== NO_SLOT) {
      this.committed.walk(topSlot, (slot) => {
        usage.count++;
        usage.bytes += sizeOf(this.committed.dataOf(slot));
      });
    }
    for (const { key, value } of this.nodes.drafts()) {
      if (!isWithin(key, top)) continue;
      const slot = this.committed.find(key);
      usage.count += Number(value !== null) - Number(slot !== NO_SLOT);
      usage.bytes += sizeOf(value?.data ?? null) - (slot === NO_SLOT ? 0 : sizeOf(this.committed.dataOf(slot)));
    }
    return usage;
  }

  dueNodes(nowMs: number, limit: number): string[] {
    const { committed } = this;
    const due: string[] = [];
    for (const { key, value } of this.nodes.drafts()) {
      if (due.length < limit && value !== null && isDue(value, nowMs)) due.push(key);
    }
    for (const slot of committed.sweepable) {
      if (due.length >= limit) break;
      if (committed.childrenOf(slot).length > 0) continue;
      const node = committed.copyOf(slot);
      if (isDue(node, nowMs) && !this.nodes.get(node.path)) due.push(node.path);
    }
    return due;
  }

  stage(path: string, node: Znode | null, zxid: Zxid): void {
    this.nodes.stage(path, node, zxid);
  }

  stageSession(id: SessionId, stored: StoredSession | null, zxid: Zxid): void {
    this.sessions.stage(String(id), stored, zxid);
  }

  noteEphemeral(session: SessionId, path: string, zxid: Zxid): void {
    let paths = this.newEphemerals.get(session);
    if (paths === undefined) this.newEphemerals.set(session, (paths = new Queue()));
    paths.push(path);
    this.newEphemeralsInOrder.push({ session, zxid });
  }

  commit(): void {
    this.nodes.commit();
    this.sessions.commit();
  }

  rollBack(): void {
    this.nodes.rollBack();
    this.sessions.rollBack();
  }

  settle(): void {
    const applied = this.tree.zxid;
    this.nodes.settle(applied);
    this.sessions.settle(applied);
    const inOrder = this.newEphemeralsInOrder;
    for (let oldest; (oldest = inOrder.at(0)) && oldest.zxid <= applied; inOrder.shift()) {
      const paths = this.newEphemerals.get(oldest.session)!;
      paths.shift();
      if (paths.length === 0) this.newEphemerals.delete(oldest.session);
    }
  }

  private copyFrom(draft: Draft<Znode> | undefined, path: string): Znode | undefined {
    if (draft !== undefined) return draft.value === null ? undefined : { ...draft.value };
    const slot = this.committed.find(path);
    return slot === NO_SLOT ? undefined : this.committed.copyOf(slot);
  }
}
