import { LRUCache } from 'lru-cache';
import { type ByteWriter, invariant, type Zxid } from '#base';
import { nameOf, parentOf } from '#protocol';
import { inUsersTree } from './access.js';
import { type Acl, AclTable } from './acl.js';
import { IntColumns, LongColumns, ObjectColumn } from './columns.js';
import { NO_SLOT, PathIndex, type Slot } from './path-index.js';
import type { Sessions } from './sessions.js';
import type { SessionId } from './transaction.js';
import { BUILT_IN_NODES, type Data, isRoot, nextVersion, NodeKind, sizeOf, type Znode } from './znode.js';

const CZXID = 0;
const MZXID = 1;
const PZXID = 2;
const CTIME = 3;
const MTIME = 4;
const LEASE = 5;
const LONG_FIELDS = 6;

const VERSION = 0;
const AVERSION = 1;
const CHILDREN_CREATED = 2;
const KIND = 3;
/** Where the node is in its parent's list, so that it can leave the list in constant time. */
const PLACE_AS_CHILD = 4;
/** Likewise in its session's list, or in that of containers and TTL nodes. */
const PLACE_AS_LEASED = 5;
const INT_FIELDS = 6;

const NO_SLOTS: readonly Slot[] = [];

/** The committed znodes, in columns by slot. It checks nothing and tells nobody, but for a running snapshot. */
export class Nodes {
  readonly index = new PathIndex();
  readonly aclTable = new AclTable();
  /** Of the users' tree alone. `bytes` counts paths as well as data. */
  readonly totals = { count: 0, bytes: 0, ephemerals: 0 };
  /** Containers and TTL nodes. */
  readonly sweepable: Slot[] = [];
  /** Told of a slot before its node is created, changed or deleted. */
  beforeChange: ((slot: Slot) => void) | null = null;

  private readonly longs = new LongColumns(LONG_FIELDS);
  private readonly ints = new IntColumns(INT_FIELDS);
  private readonly data = new ObjectColumn<Data>();
  private readonly acls = new ObjectColumn<Acl>();
  private readonly children = new ObjectColumn<Slot[]>();
  private readonly ephemerals = new Map<SessionId, Slot[]>();
  private readonly encodedChildren = new LRUCache<Slot, Buffer>({
    max: 4096,
    maxSize: 64 * 1024 * 1024,
    sizeCalculation: (list) => list.length,
  });

  constructor(private readonly sessions: Sessions) {}

  find(path: string): Slot {
    return this.index.find(path);
  }

  /** False for a free slot, and for a parent that a loading snapshot has yet to bring. */
  holdsNode(slot: Slot): boolean {
    return slot !== NO_SLOT && this.acls.get(slot) !== undefined;
  }

  pathOf(slot: Slot): string {
    return this.index.pathAt(slot)!;
  }

  dataOf(slot: Slot): Data {
    return this.data.get(slot) ?? null;
  }

  aclOf(slot: Slot): Acl {
    return this.acls.get(slot)!;
  }

  mzxidOf(slot: Slot): Zxid {
    return this.longs.get(slot, MZXID);
  }

  pzxidOf(slot: Slot): Zxid {
    return this.longs.get(slot, PZXID);
  }

  childrenOf(slot: Slot): readonly Slot[] {
    return this.children.get(slot) ?? NO_SLOTS;
  }

  ephemeralsOf(session: SessionId): string[] {
    return (this.ephemerals.get(session) ?? NO_SLOTS).map((slot) => this.pathOf(slot));
  }

  /** The sessions that own a node. */
  owners(): Iterable<SessionId> {
    return this.ephemerals.keys();
  }

  copyOf(slot: Slot): Znode {
    const { longs, ints } = this;
    return {
      path: this.pathOf(slot),
      data: this.dataOf(slot),
      acl: this.aclOf(slot),
      kind: ints.get(slot, KIND) as NodeKind,
      lease: longs.get(slot, LEASE),
      czxid: longs.get(slot, CZXID),
      mzxid: longs.get(slot, MZXID),
      pzxid: longs.get(slot, PZXID),
      ctime: longs.get(slot, CTIME),
      mtime: longs.get(slot, MTIME),
      version: ints.get(slot, VERSION),
      aversion: ints.get(slot, AVERSION),
      childrenCreated: ints.get(slot, CHILDREN_CREATED),
      childCount: this.childrenOf(slot).length,
    };
  }

  /** Visits a whole subtree, its top included. */
  walk(top: Slot, visit: (slot: Slot) => void): void {
    visit(top);
    for (const parents = [top]; parents.length > 0;) {
      for (const slot of this.childrenOf(parents.pop()!)) {
        visit(slot);
        if (this.children.get(slot) !== undefined) parents.push(slot);
      }
    }
  }

  writeStat(slot: Slot, out: ByteWriter): void {
    const { longs, ints } = this;
    const childCount = this.childrenOf(slot).length;
    out.long(longs.get(slot, CZXID)).long(longs.get(slot, MZXID));
    out.long(longs.get(slot, CTIME)).long(longs.get(slot, MTIME));
    // cversion counts creations and deletions, and every child but the present ones had both.
    out.int(ints.get(slot, VERSION)).int(2 * ints.get(slot, CHILDREN_CREATED) - childCount);
    out.int(ints.get(slot, AVERSION));
    if (ints.get(slot, KIND) === NodeKind.Ephemeral) this.sessions.writeWireId(longs.get(slot, LEASE), out);
    else out.int(0).int(0);
    out
      .int(sizeOf(this.dataOf(slot)))
      .int(childCount)
      .long(longs.get(slot, PZXID));
  }

  writeChildNames(slot: Slot, out: ByteWriter): void {
    const children = this.childrenOf(slot);
    out.int(children.length);
    if (children.length === 0) return;
    const cached = this.encodedChildren.get(slot);
    if (cached !== undefined) return void out.raw(cached);
    const start = out.length;
    for (const child of children) out.text(nameOf(this.pathOf(child)));
    this.encodedChildren.set(slot, Buffer.from(out.buffer.subarray(start, out.length)));
  }

  /** Adds a node and lists it under `parent`, whose Stat is left alone. */
  insert(node: Readonly<Znode>, parent: Slot): Slot {
    const { longs, ints } = this;
    const slot = this.index.findOrAdd(node.path);
    invariant(!this.holdsNode(slot), 'a node is created once');
    this.beforeChange?.(slot);
    this.data.set(slot, node.data);
    this.acls.set(slot, this.aclTable.retain(node.acl));
    longs.set(slot, CZXID, node.czxid);
    longs.set(slot, MZXID, node.mzxid);
    longs.set(slot, PZXID, node.pzxid);
    longs.set(slot, CTIME, node.ctime);
    longs.set(slot, MTIME, node.mtime);
    longs.set(slot, LEASE, node.lease);
    ints.set(slot, VERSION, node.version);
    ints.set(slot, AVERSION, node.aversion);
    ints.set(slot, CHILDREN_CREATED, node.childrenCreated);
    ints.set(slot, KIND, node.kind);
    if (parent !== NO_SLOT) this.children.set(parent, this.join(this.children.get(parent), slot, PLACE_AS_CHILD));
    if (node.kind === NodeKind.Ephemeral) {
      this.ephemerals.set(node.lease, this.join(this.ephemerals.get(node.lease), slot, PLACE_AS_LEASED));
    } else if (node.kind !== NodeKind.Persistent) {
      this.join(this.sweepable, slot, PLACE_AS_LEASED);
    }
    this.count(slot, 1);
    return slot;
  }

  /** Adds a node from a snapshot, where a child may come before its parent. */
  restore(node: Readonly<Znode>): void {
    this.insert(node, isRoot(node.path) ? NO_SLOT : this.index.findOrAdd(parentOf(node.path)));
  }

  restoreBuiltIns(): void {
    for (const node of BUILT_IN_NODES) if (!this.holdsNode(this.find(node.path))) this.restore(node);
  }

  remove(slot: Slot, parent: Slot): void {
    invariant(this.children.get(slot) === undefined, 'only a childless node is deleted');
    this.beforeChange?.(slot);
    this.count(slot, -1);
    if (this.leave(this.children.get(parent)!, slot, PLACE_AS_CHILD) === 0) this.children.set(parent, undefined);
    const kind = this.ints.get(slot, KIND);
    if (kind === NodeKind.Ephemeral) {
      const session = this.longs.get(slot, LEASE);
      if (this.leave(this.ephemerals.get(session)!, slot, PLACE_AS_LEASED) === 0) this.ephemerals.delete(session);
    } else if (kind !== NodeKind.Persistent) {
      this.leave(this.sweepable, slot, PLACE_AS_LEASED);
    }
    this.aclTable.release(this.aclOf(slot));
    this.acls.set(slot, undefined);
    this.data.set(slot, undefined);
    this.index.remove(slot);
  }

  /** Records in the Stat of `parent` that a child came or went. */
  childrenChanged(parent: Slot, created: 0 | 1, zxid: Zxid): void {
    this.beforeChange?.(parent);
    this.ints.set(parent, CHILDREN_CREATED, this.ints.get(parent, CHILDREN_CREATED) + created);
    this.longs.set(parent, PZXID, zxid);
    this.encodedChildren.delete(parent);
  }

  /** Changes the data, and of the Stat only its length. */
  replaceData(slot: Slot, data: Data): void {
    this.beforeChange?.(slot);
    const growth = sizeOf(data) - sizeOf(this.dataOf(slot));
    if (growth !== 0 && inUsersTree(this.pathOf(slot))) this.totals.bytes += growth;
    this.data.set(slot, data);
  }

  setData(slot: Slot, data: Data, version: number, zxid: Zxid, timeMs: number): void {
    this.replaceData(slot, data);
    this.ints.set(slot, VERSION, version);
    this.longs.set(slot, MZXID, zxid);
    this.longs.set(slot, MTIME, timeMs);
  }

  setAcl(slot: Slot, acl: Acl): void {
    this.beforeChange?.(slot);
    this.aclTable.release(this.aclOf(slot));
    this.acls.set(slot, this.aclTable.retain(acl));
    this.ints.set(slot, AVERSION, nextVersion(this.ints.get(slot, AVERSION)));
  }

  private count(slot: Slot, sign: 1 | -1): void {
    const path = this.pathOf(slot);
    if (!inUsersTree(path)) return;
    this.totals.count += sign;
    this.totals.bytes += sign * (path.length + sizeOf(this.dataOf(slot)));
    if (this.ints.get(slot, KIND) === NodeKind.Ephemeral) this.totals.ephemerals += sign;
  }

  private join(list: Slot[] | undefined, slot: Slot, place: number): Slot[] {
    this.ints.set(slot, place, list?.length ?? 0);
    if (list === undefined) return [slot];
    list.push(slot);
    return list;
  }

  /** Returns how many are left. */
  private leave(list: Slot[], slot: Slot, place: number): number {
    const last = list.pop()!;
    if (last !== slot) {
      const at = this.ints.get(slot, place);
      list[at] = last;
      this.ints.set(last, place, at);
    }
    return list.length;
  }
}
