import type { Zxid } from '#base';
import { CONFIG_PATH, READ_ACL } from '#protocol';
import { Acl } from './acl.js';
import { type Change, PRIVATE_ROOT, PUBLISHED_ROOT, type ZnodeView } from './transaction.js';

export const QUOTA_ROOT = '/zookeeper/quota';

export const NodeKind = { Persistent: 0, Ephemeral: 1, Container: 2, Ttl: 3 } as const;
export type NodeKind = (typeof NodeKind)[keyof typeof NodeKind];

/** One character a byte. Null and empty data are distinct. */
export type Data = string | null;

/** All there is to know of one node, as a short-lived copy: the tree itself keeps no object for a node. */
export interface Znode {
  readonly path: string;
  data: Data;
  acl: Acl;
  kind: NodeKind;
  /** What the node lives by: the session of an ephemeral node, the milliseconds of a TTL node, otherwise 0. */
  lease: number;
  czxid: Zxid;
  mzxid: Zxid;
  pzxid: Zxid;
  ctime: number;
  mtime: number;
  version: number;
  aversion: number;
  /** How many children it ever had, which is the next sequence number. */
  childrenCreated: number;
  childCount: number;
}

export function newZnode(
  path: string,
  data: Data,
  acl: Acl,
  kind: NodeKind,
  lease: number,
  zxid: Zxid,
  timeMs: number,
): Znode {
  return {
    path,
    data,
    acl,
    kind,
    lease,
    czxid: zxid,
    mzxid: zxid,
    pzxid: zxid,
    ctime: timeMs,
    mtime: timeMs,
    version: 0,
    aversion: 0,
    childrenCreated: 0,
    childCount: 0,
  };
}

const builtIn = (path: string, acl = Acl.OPEN): Znode => newZnode(path, '', acl, NodeKind.Persistent, 0, 0, 0);

/** In every tree, and never deleted. */
export const BUILT_IN_NODES: readonly Readonly<Znode>[] = [
  builtIn('/'),
  builtIn('/zookeeper'),
  builtIn(QUOTA_ROOT),
  { ...builtIn(CONFIG_PATH, Acl.of(READ_ACL)), aversion: -1 },
  builtIn(PUBLISHED_ROOT, Acl.LOCKED),
  builtIn(PRIVATE_ROOT),
];

const BUILT_IN_PATHS = BUILT_IN_NODES.map(({ path }) => path);

export const isBuiltIn = (path: string): boolean => BUILT_IN_PATHS.includes(path);

/** The top of one of the tree's three parts, which is no node's child. */
export const isRoot = (path: string): boolean => path === '/' || path === PUBLISHED_ROOT || path === PRIVATE_ROOT;

/** Versions wrap around, and skip the -1 that means "any". */
export const nextVersion = (version: number): number => (version === -2 ? 0 : (version + 1) | 0);

export const sizeOf = (data: Data): number => (data === null ? 0 : data.length);

export const bytesOf = (data: Data): Buffer => Buffer.from(data ?? '', 'latin1');

export const sessionOf = (node: Znode): number => (node.kind === NodeKind.Ephemeral ? node.lease : 0);

/** Whether the leader's sweep should delete the node. */
export function isDue(node: Znode, nowMs: number): boolean {
  if (node.childCount > 0) return false;
  if (node.kind === NodeKind.Container) return node.childrenCreated !== 0;
  return node.kind === NodeKind.Ttl && nowMs - node.mtime > node.lease;
}

export function viewOf(node: Znode): ZnodeView {
  return {
    data: bytesOf(node.data),
    version: node.version,
    created: node.czxid,
    modified: node.mzxid,
    createdAtMs: node.ctime,
    modifiedAtMs: node.mtime,
    session: sessionOf(node),
    childCount: node.childCount,
    readOnly: node.acl === Acl.LOCKED,
  };
}

export function changeOf(kind: Change['kind'], path: string, before: Data, after: Data): Change {
  return {
    kind,
    path,
    before: kind === 'created' ? null : bytesOf(before),
    after: kind === 'deleted' ? null : bytesOf(after),
  };
}
