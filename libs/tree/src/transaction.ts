import type { Zxid } from '#base';

/** The zxid of the transaction that opened the session. */
export type SessionId = number;

export interface Session {
  readonly id: SessionId;
  readonly timeoutMs: number;
  /** Whom a session opened by a feature belongs to; null for a ZooKeeper client's. */
  readonly owner: string | null;
}

/**
 * Paths under this root are private: no ZooKeeper request, watch or count reaches them. Their segments may hold any
 * character but a slash.
 */
export const PRIVATE_ROOT = '~';

/** Reachable by path, but left out of the children, counts and recursive watches of `/`. */
export const PUBLISHED_ROOT = '/zabra';

/** A znode as it was when it was read. */
export interface ZnodeView {
  /** Null data reads as empty. */
  readonly data: Buffer;
  readonly version: number;
  readonly created: Zxid;
  readonly modified: Zxid;
  readonly createdAtMs: number;
  readonly modifiedAtMs: number;
  /** The session that an ephemeral node lives by; otherwise 0. */
  readonly session: SessionId;
  readonly childCount: number;
  /** It was put with `readOnly`, so no ZooKeeper client wrote it. */
  readonly readOnly: boolean;
}

/** Reads with no permission check, for the product's own features. */
export interface TreeView {
  get(path: string): ZnodeView | undefined;
  has(path: string): boolean;
  /** Names in no particular order; none if the node is missing. */
  children(path: string): string[];
  session(id: SessionId): Session | undefined;
  /** The paths of a session's ephemeral nodes. */
  ephemerals(id: SessionId): string[];
}

export interface PutOptions {
  /** Makes the node ephemeral. A node that exists with another owner is deleted and created again. */
  readonly session?: SessionId;
  /**
   * Clients of the ZooKeeper port, the super user too, may read the new node but not change it, delete it or give it
   * children. The same goes for missing parents, unless they are containers.
   */
  readonly readOnly?: boolean;
  /** Missing parents are created as containers, which the leader removes once they are empty. */
  readonly containerParents?: boolean;
}

/**
 * One transaction being put together on the leader. Reads see the tree with every proposal in flight and this
 * transaction's own changes. If the code that fills it throws, none of it happens.
 */
export interface Transaction extends TreeView {
  readonly zxid: Zxid;
  readonly timeMs: number;
  /** Creates the node and any missing parents, or sets its data. Throws `ZnodeError` if the tree cannot hold it. */
  put(path: string, data: Buffer, options?: PutOptions): void;
  /**
   * Deletes the node if it exists, then its childless and empty parents below `pruneBelow`. Throws `ZnodeError` if it
   * has children.
   */
  remove(path: string, pruneBelow?: string): void;
  /** At most once a transaction. */
  openSession(owner: string, timeoutMs: number): SessionId;
  /** Ends a session and deletes its ephemeral nodes. */
  closeSession(id: SessionId): void;
  /** Attaches text that changes no node and reaches every member with the transaction. */
  note(topic: string, text: string): void;
}

export interface Change {
  readonly kind: 'created' | 'changed' | 'deleted' | 'acl';
  readonly path: string;
  /** Null where the node did not exist. For `acl`, the list as lines such as `digest:orders:x:rw`, digests hidden. */
  readonly before: Buffer | null;
  readonly after: Buffer | null;
}

export interface Note {
  readonly topic: string;
  readonly text: string;
}
