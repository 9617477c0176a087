import type { Zxid } from '#base';
import { type AclEntry, ErrorCode, ZnodeError } from '#protocol';
import { inUsersTree } from './access.js';
import { Acl } from './acl.js';
import { SnapshotWriter } from './snapshot-format.js';
import { PUBLISHED_ROOT, type SessionId } from './transaction.js';
import { type Data, newZnode, NodeKind } from './znode.js';

export interface ImportedSession {
  /** As ZooKeeper's clients know it. */
  readonly id: bigint;
  readonly password: Buffer;
  readonly timeoutMs: number;
}

export interface ImportedNode {
  /** The root is `/`. */
  readonly path: string;
  readonly data: Data;
  readonly acl: readonly AclEntry[];
  readonly lifetime: 'persistent' | 'container' | { readonly ttlMs: number } | { readonly session: bigint };
  readonly czxid: Zxid;
  readonly mzxid: Zxid;
  readonly pzxid: Zxid;
  readonly ctime: number;
  readonly mtime: number;
  readonly version: number;
  readonly aversion: number;
  /** What ZooKeeper stores as cversion. */
  readonly childrenCreated: number;
}

/**
 * Writes the chunks that `TreeLoader` reads, from another store's records. Nodes come in any order, but after their
 * session. Built-in nodes that are left out get their defaults.
 */
export class ImportEncoder {
  private readonly writer = new SnapshotWriter();
  /** Imported sessions are numbered from 1: zxids of epoch 0, which no leader has. */
  private readonly sessionIds = new Map<bigint, SessionId>();
  private readonly acls = new WeakMap<readonly AclEntry[], Acl>();

  constructor(private readonly emit: (chunk: Buffer) => void) {}

  session({ id: importedId, password, timeoutMs }: ImportedSession): void {
    if (this.sessionIds.has(importedId)) throw new Error(`Session 0x${importedId.toString(16)} is imported twice`);
    const id = this.sessionIds.size + 1;
    this.sessionIds.set(importedId, id);
    this.writer.session({ session: { id, timeoutMs, owner: null }, password: password.toString('latin1'), importedId });
    this.flush();
  }

  node(node: ImportedNode): void {
    if (!inUsersTree(node.path)) {
      throw new ZnodeError(
        ErrorCode.BadArguments,
        node.path,
        `only paths under / and outside ${PUBLISHED_ROOT} can be imported`,
      );
    }
    let acl = this.acls.get(node.acl);
    if (!acl) this.acls.set(node.acl, (acl = Acl.of(node.acl)));
    const [kind, lease] = this.leaseOf(node);
    // Field by field: a spread that adds fields is many times slower.
    const stored = newZnode(node.path, node.data, acl, kind, lease, node.czxid, node.ctime);
    stored.mzxid = node.mzxid;
    stored.pzxid = node.pzxid;
    stored.mtime = node.mtime;
    stored.version = node.version;
    stored.aversion = node.aversion;
    stored.childrenCreated = node.childrenCreated;
    this.writer.node(stored);
    this.flush();
  }

  finish(): void {
    this.writer.end();
    this.flush();
  }

  private leaseOf({ path, lifetime }: ImportedNode): [NodeKind, number] {
    if (lifetime === 'persistent') return [NodeKind.Persistent, 0];
    if (lifetime === 'container') return [NodeKind.Container, 0];
    if ('ttlMs' in lifetime) return [NodeKind.Ttl, lifetime.ttlMs];
    const session = this.sessionIds.get(lifetime.session);
    if (session === undefined) throw new ZnodeError(ErrorCode.SessionExpired, path, 'its session was not imported');
    return [NodeKind.Ephemeral, session];
  }

  private flush(): void {
    for (let chunk; (chunk = this.writer.takeChunk()) !== null;) this.emit(chunk);
  }
}
