import type { Zxid } from '#base';
import { type AclEntry, OPEN_ACL, parentOf } from '#protocol';
import { type ImportedNode, QUOTA_ROOT } from '#tree';

export type Lifetime = ImportedNode['lifetime'];

export type ZooKeeperNode = { -readonly [Field in Exclude<keyof ImportedNode, 'acl'>]: ImportedNode[Field] } & {
  /** Undefined where a snapshot cites a list that was first used after its table of lists was written. */
  acl: readonly AclEntry[] | undefined;
};

export function newNode(
  path: string,
  data: string | null,
  acl: readonly AclEntry[],
  lifetime: Lifetime,
  zxid: Zxid,
  timeMs: number,
): ZooKeeperNode {
  return {
    path,
    data,
    acl,
    czxid: zxid,
    mzxid: zxid,
    ctime: timeMs,
    mtime: timeMs,
    version: 0,
    childrenCreated: 0,
    aversion: 0,
    lifetime,
    pzxid: zxid,
  };
}

const sessionOf = ({ lifetime }: ZooKeeperNode): bigint | null =>
  typeof lifetime === 'object' && 'session' in lifetime ? lifetime.session : null;

/**
 * ZooKeeper's nodes and sessions, while its log is replayed over a snapshot. That snapshot is fuzzy: it holds any part
 * of what followed its zxid, even half a multi. So nothing is validated here, and a create replaces what it finds,
 * since all that happened to the node from then on is still to come in the log.
 */
export class ZooKeeperTree {
  readonly nodes = new Map<string, ZooKeeperNode>();
  /** Timeouts by session id. */
  readonly sessions = new Map<bigint, number>();
  private readonly ephemerals = new Map<bigint, Set<string>>();

  constructor() {
    for (const path of ['/', parentOf(QUOTA_ROOT), QUOTA_ROOT])
      this.put(newNode(path, '', OPEN_ACL, 'persistent', 0, 0));
  }

  put(node: ZooKeeperNode): void {
    this.disown(node.path);
    this.nodes.set(node.path, node);
    const session = sessionOf(node);
    if (session !== null)
      this.ephemerals.set(session, (this.ephemerals.get(session) ?? new Set<string>()).add(node.path));
  }

  /** `childrenCreated` is the parent's count after this create. Only very old logs leave it out. */
  create(node: ZooKeeperNode, childrenCreated: number | null): void {
    this.put(node);
    const parent = this.nodes.get(parentOf(node.path));
    if (!parent) return;
    const count = childrenCreated ?? parent.childrenCreated + (node.czxid > parent.pzxid ? 1 : 0);
    if (count <= parent.childrenCreated) return;
    parent.childrenCreated = count;
    parent.pzxid = node.czxid;
  }

  /** Any children that it has are from a later life of the node, and will be created again. */
  delete(path: string, zxid: Zxid): void {
    this.disown(path);
    this.nodes.delete(path);
    const parent = this.nodes.get(parentOf(path));
    if (parent && zxid > parent.pzxid) parent.pzxid = zxid;
  }

  update(path: string, fields: Partial<ZooKeeperNode>): void {
    const node = this.nodes.get(path);
    if (node) Object.assign(node, fields);
  }

  closeSession(id: bigint, zxid: Zxid): void {
    for (const path of this.ephemerals.get(id) ?? []) this.delete(path, zxid);
    this.ephemerals.delete(id);
    this.sessions.delete(id);
  }

  /** As ZooKeeper does when it starts. Returns the paths. */
  dropEphemeralsOfNoSession(zxid: Zxid): string[] {
    const paths = [...this.ephemerals].flatMap(([id, owned]) => (this.sessions.has(id) ? [] : [...owned]));
    for (const path of paths) this.delete(path, zxid);
    return paths;
  }

  private disown(path: string): void {
    const node = this.nodes.get(path);
    const session = node ? sessionOf(node) : null;
    if (session !== null) this.ephemerals.get(session)?.delete(path);
  }
}
