import type { Zxid } from '#base';
import { ErrorCode, isWithin, parentOf, pathProblem, ZnodeError } from '#protocol';
import { Acl } from './acl.js';
import type { Edits } from './edits.js';
import type { Projection } from './projection.js';
import { NO_ANSWER, Step } from './steps.js';
import {
  PRIVATE_ROOT,
  type PutOptions,
  type Session,
  type SessionId,
  type Transaction,
  type ZnodeView,
} from './transaction.js';
import { isBuiltIn, NodeKind, sessionOf, viewOf, type Znode } from './znode.js';

/** What features write through. A method that throws has changed nothing. */
export class FeatureTransaction implements Transaction {
  private readonly projection: Projection;

  constructor(private readonly edits: Edits) {
    this.projection = edits.projection;
  }

  get zxid(): Zxid {
    return this.edits.zxid;
  }

  get timeMs(): number {
    return this.edits.timeMs;
  }

  get(path: string): ZnodeView | undefined {
    const node = this.projection.node(path);
    return node && viewOf(node);
  }

  has(path: string): boolean {
    return this.projection.has(path);
  }

  children(path: string): string[] {
    return this.projection.children(path);
  }

  session(id: SessionId): Session | undefined {
    return this.projection.session(id)?.session;
  }

  ephemerals(id: SessionId): string[] {
    return this.projection.ephemerals(id);
  }

  put(path: string, bytes: Buffer, { session, readOnly, containerParents }: PutOptions = {}): void {
    const problem = path.startsWith(`${PRIVATE_ROOT}/`) ? privatePathProblem(path) : pathProblem(path);
    if (problem !== null) throw new ZnodeError(ErrorCode.BadArguments, path, problem);
    if (session && !this.session(session))
      throw new ZnodeError(ErrorCode.SessionExpired, path, 'its session has ended');
    const data = bytes.toString('latin1');
    const node = this.projection.node(path);
    if (node !== undefined) {
      if (session === undefined || session === sessionOf(node)) return this.edits.setData(NO_ANSWER, node, data);
      this.delete(node);
    }
    const acl = readOnly ? Acl.LOCKED : Acl.OPEN;
    const parent = containerParents
      ? this.makeParents(path, NodeKind.Container, Acl.OPEN)
      : this.makeParents(path, NodeKind.Persistent, acl);
    const kind = session ? NodeKind.Ephemeral : NodeKind.Persistent;
    this.edits.create(NO_ANSWER, parent, path, data, acl, kind, session ?? 0);
  }

  remove(path: string, pruneBelow?: string): void {
    const node = this.projection.node(path);
    if (node === undefined) return;
    this.delete(node);
    if (pruneBelow === undefined) return;
    for (let above = parentOf(path); above !== pruneBelow && isWithin(above, pruneBelow); above = parentOf(above)) {
      const parent = this.projection.node(above)!;
      if (parent.childCount > 0 || parent.data || isBuiltIn(above)) return;
      this.delete(parent);
    }
  }

  openSession(owner: string, timeoutMs: number): SessionId {
    return this.edits.openSession(timeoutMs, owner, null);
  }

  closeSession(id: SessionId): void {
    if (this.session(id)) this.edits.closeSession(id);
  }

  note(topic: string, text: string): void {
    this.edits.step(Step.Note).text(topic).text(text);
  }

  private delete(node: Znode): void {
    if (isBuiltIn(node.path)) throw new ZnodeError(ErrorCode.BadArguments, node.path, 'it is built in');
    if (node.childCount > 0) throw new ZnodeError(ErrorCode.NotEmpty, node.path, 'it has children');
    this.edits.delete(NO_ANSWER, node);
  }

  /** Returns the parent of `path`. */
  private makeParents(path: string, kind: NodeKind, acl: Acl): Znode {
    const missing: string[] = [];
    let above = parentOf(path);
    for (; !this.has(above); above = parentOf(above)) missing.push(above);
    let parent = this.projection.node(above)!;
    if (parent.kind === NodeKind.Ephemeral) {
      throw new ZnodeError(ErrorCode.NoChildrenForEphemerals, path, `${above} is ephemeral and cannot have children`);
    }
    for (const next of missing.reverse()) {
      this.edits.create(NO_ANSWER, parent, next, '', acl, kind, 0);
      parent = this.projection.node(next)!;
    }
    return parent;
  }
}

function privatePathProblem(path: string): string | null {
  if (path.endsWith('/') || path.includes('//')) return 'a path must not hold an empty name';
  // UTF-8 cannot carry one, so the other members would apply a different path.
  return /\p{Surrogate}/u.test(path) ? 'a path must not hold half of a surrogate pair' : null;
}
