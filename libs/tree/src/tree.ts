import { type ByteReader, type ByteWriter, MalformedInput, type Zxid } from '#base';
import { ErrorCode, nameOf } from '#protocol';
import { Applier, type TreeObserver } from './applier.js';
import { Nodes } from './nodes.js';
import type { TreeOptions } from './options.js';
import { NO_SLOT } from './path-index.js';
import { Reads } from './reads.js';
import { Sessions } from './sessions.js';
import { TreeSnapshot } from './snapshot.js';
import type { Session, SessionId, TreeView } from './transaction.js';
import { type Client, Watches } from './watches.js';
import { viewOf } from './znode.js';

export interface TreeCounts {
  /** As ZooKeeper counts them: without private nodes and `/zabra`, and with the root twice. */
  readonly nodes: number;
  readonly ephemerals: number;
  /** Paths and data. */
  readonly dataBytes: number;
  readonly watches: number;
}

/** All that is replicated. Only this library looks inside. */
export class TreeState {
  readonly sessions = new Sessions();
  readonly nodes = new Nodes(this.sessions);
}

/** One member's committed znodes and sessions, and the watches of its own connections. */
export class Tree {
  /** The last transaction applied; the replica also moves it over zxids that hold no tree transaction. */
  zxid: Zxid = 0;
  readonly view: TreeView;
  private readonly watches: Watches;
  private readonly reads: Reads;
  private readonly applier: Applier;

  constructor(
    readonly options: TreeOptions,
    readonly state = new TreeState(),
  ) {
    state.nodes.restoreBuiltIns();
    this.view = viewOfState(state);
    this.watches = new Watches(options);
    this.reads = new Reads(state.nodes, this.watches, options);
    this.applier = new Applier(state.nodes, state.sessions, this.watches);
  }

  get observer(): TreeObserver | null {
    return this.applier.observer;
  }

  set observer(observer: TreeObserver | null) {
    this.applier.observer = observer;
  }

  get counts(): TreeCounts {
    const { count, ephemerals, bytes } = this.state.nodes.totals;
    return { nodes: count + 1, ephemerals, dataBytes: bytes, watches: this.watches.count };
  }

  *sessions(): Iterable<Session> {
    for (const { session } of this.state.sessions.byId.values()) yield session;
  }

  /** Writes the 8-byte id that clients know a session by. It differs from `id` only for imported sessions. */
  writeSessionId(id: SessionId, out: ByteWriter): void {
    this.state.sessions.writeWireId(id, out);
  }

  sessionIdOf(wireId: Buffer): SessionId {
    return this.state.sessions.fromWireId(wireId);
  }

  /**
   * Serves any request that changes no node: exists, getData, getACL, getChildren(2), multiRead, sync, getEphemerals,
   * getAllChildrenNumber, whoAmI and all watch operations. Appends the reply's body to `out` only if it returns 0.
   * A body that cannot be decoded gives -5. Only setWatches(2) calls `client.notify`, and it writes no body.
   */
  read(opcode: number, body: ByteReader, client: Client, out: ByteWriter): ErrorCode {
    try {
      return this.reads.serve(opcode, body, client, out);
    } catch (error) {
      if (error instanceof MalformedInput) return ErrorCode.Marshalling;
      throw error;
    }
  }

  dropWatches(client: Client): void {
    this.watches.drop(client);
  }

  /** Data watches, for the four-letter words. */
  dataWatches(): Iterable<[path: string, clients: Iterable<Client>]> {
    return this.watches.onData();
  }

  childWatchers(path: string): Client[] {
    return this.watches.onChildren(path);
  }

  /**
   * Applies one transaction as `Planner` wrote it (all that is left in `input`), firing watches. If `reply` is given
   * and it returns 0, the body of the reply to the client's request has been appended to it. For a session that was
   * opened or resumed, that is the handshake's `timeout int, sessionId long, password buffer`. Events and the body
   * are written by turns, so `reply` must not be where `Client.notify` writes.
   */
  apply(input: ByteReader, zxid: Zxid, timeMs: number, reply: ByteWriter | null): ErrorCode {
    this.zxid = zxid;
    return this.applier.apply(input, zxid, timeMs, reply);
  }

  /** Captures the tree exactly as it is now, without visiting its nodes, while `apply` goes on. One at a time. */
  snapshot(): TreeSnapshot {
    return new TreeSnapshot(this.state.nodes, this.state.sessions);
  }
}

function viewOfState({ nodes, sessions }: TreeState): TreeView {
  return {
    get(path) {
      const slot = nodes.find(path);
      return slot === NO_SLOT ? undefined : viewOf(nodes.copyOf(slot));
    },
    has: (path) => nodes.find(path) !== NO_SLOT,
    children(path) {
      const slot = nodes.find(path);
      return slot === NO_SLOT ? [] : nodes.childrenOf(slot).map((child) => nameOf(nodes.pathOf(child)));
    },
    session: (id) => sessions.byId.get(id)?.session,
    ephemerals: (id) => nodes.ephemeralsOf(id),
  };
}
