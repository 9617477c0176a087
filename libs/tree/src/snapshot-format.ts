import { type ByteReader, ByteWriter, Queue } from '#base';
import { Acl } from './acl.js';
import type { StoredSession } from './sessions.js';
import type { NodeKind, Znode } from './znode.js';

const FORMAT_VERSION = 1;
const CHUNK_BYTES = 256 * 1024;

/** After the version come items in any order, but an ACL before its first node. None spans two chunks. */
const Item = { Session: 1, Acl: 2, Node: 3, End: 4 } as const;

/** Turns sessions and nodes into the chunks of a snapshot. */
export class SnapshotWriter {
  private readonly out = new ByteWriter(4096).int(FORMAT_VERSION);
  private readonly chunks = new Queue<Buffer>();
  private readonly aclNumbers = new Map<string | null, number>();
  private items = 0;

  get hasChunk(): boolean {
    return this.chunks.length > 0;
  }

  takeChunk(): Buffer | null {
    return this.chunks.shift() ?? null;
  }

  session({ session, password, importedId }: StoredSession): void {
    this.begin(Item.Session).long(session.id).int(session.timeoutMs).text(session.owner).binary(password);
    this.out.text(importedId?.toString() ?? null);
  }

  node(node: Readonly<Znode>): void {
    const acl = this.numberOf(node.acl);
    const out = this.begin(Item.Node).text(node.path).binary(node.data).int(acl).byte(node.kind).long(node.lease);
    out.long(node.czxid).long(node.mzxid).long(node.pzxid).long(node.ctime).long(node.mtime);
    out.int(node.version).int(node.aversion).int(node.childrenCreated);
  }

  end(): void {
    this.begin(Item.End).long(this.items);
    this.chunks.push(this.out.take());
  }

  private numberOf({ key }: Acl): number {
    let number = this.aclNumbers.get(key);
    if (number === undefined) {
      this.aclNumbers.set(key, (number = this.aclNumbers.size));
      this.begin(Item.Acl).binary(key);
    }
    return number;
  }

  private begin(item: number): ByteWriter {
    if (this.out.length >= CHUNK_BYTES) this.chunks.push(this.out.take());
    this.items++;
    return this.out.byte(item);
  }
}

export interface SnapshotSink {
  session(stored: StoredSession): void;
  node(node: Znode): void;
}

/** The counterpart of `SnapshotWriter`. */
export class SnapshotReader {
  ended = false;
  private started = false;
  private readonly acls: Acl[] = [];
  private items = 0;

  constructor(private readonly sink: SnapshotSink) {}

  read(chunk: ByteReader): void {
    const version = this.started ? FORMAT_VERSION : chunk.int();
    if (version !== FORMAT_VERSION) {
      throw new Error(`The snapshot has tree format ${version}, and this release reads only format ${FORMAT_VERSION}`);
    }
    this.started = true;
    while (chunk.remaining > 0) {
      const item = chunk.byte();
      this.items++;
      if (this.ended) throw new Error('The snapshot goes on after its end');
      else if (item === Item.Node) this.sink.node(this.readNode(chunk));
      else if (item === Item.Session) this.sink.session(readSession(chunk));
      else if (item === Item.Acl) this.acls.push(Acl.fromKey(chunk.binary()));
      else if (item !== Item.End) throw new Error(`The snapshot holds an item of unknown type ${item}`);
      else if (chunk.long() !== this.items) throw new Error('A part of the snapshot is missing');
      else this.ended = true;
    }
  }

  private readNode(input: ByteReader): Znode {
    return {
      path: input.text()!,
      data: input.binary(),
      acl: this.aclNumbered(input.int()),
      kind: input.byte() as NodeKind,
      lease: input.long(),
      czxid: input.long(),
      mzxid: input.long(),
      pzxid: input.long(),
      ctime: input.long(),
      mtime: input.long(),
      version: input.int(),
      aversion: input.int(),
      childrenCreated: input.int(),
      childCount: 0,
    };
  }

  private aclNumbered(number: number): Acl {
    const acl = this.acls[number];
    if (acl === undefined) throw new Error(`The snapshot uses ACL ${number} without defining it`);
    return acl;
  }
}

function readSession(input: ByteReader): StoredSession {
  const session = { id: input.long(), timeoutMs: input.int(), owner: input.text() };
  const password = input.binary();
  const importedId = input.text();
  return { session, password, importedId: importedId === null ? null : BigInt(importedId) };
}
