import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import snappy from 'snappyjs';
import { type ByteReader, MalformedInput } from '#base';
import { type AclEntry, OPEN_ACL, readAcl } from '#protocol';
import { ImportError } from './import-error.js';
import { adlerOf, type Chunks, chunksOfFile, hasHeader, readId, RecordStream } from './record-stream.js';
import { type Lifetime, type ZooKeeperNode, ZooKeeperTree } from './zookeeper-tree.js';

const END_OF_NODES = '/';
const OPEN_ACL_KEY = -1;
const CONTAINER_OWNER = -(2n ** 63n);
const TTL_BITS = 40;
/** The bits of a TTL node's owner above its TTL. The second is how ZooKeeper 3.5.3 stored them. */
const TTL_MARKS = [0xff0000n, 0x800000n];
const SNAPPY_HEADER_BYTES = 16;
const SNAPPY_BLOCK_BYTES_MAX = 64 << 20;

/** snappy-java's own framing: a header, then blocks that each state their length. */
async function* unsnap(chunks: Chunks): Chunks {
  const blocks = new RecordStream(chunks);
  try {
    await blocks.next((input) => input.skip(SNAPPY_HEADER_BYTES));
    while (!(await blocks.isAtEnd())) {
      const block = await blocks.next((input) => input.buffer.subarray(input.skip(input.int()), input.at));
      yield Buffer.from(snappy.uncompress(block, SNAPPY_BLOCK_BYTES_MAX));
    }
  } finally {
    await blocks.close();
  }
}

function contentOf(path: string): Chunks {
  const file = chunksOfFile(path);
  // An error reaches whoever reads the result.
  if (path.endsWith('.gz')) return pipeline(file, createGunzip({ chunkSize: 1 << 18 }), () => {});
  return path.endsWith('.snappy') ? unsnap(file) : file;
}

function lifetimeOf(owner: bigint, sessions: ReadonlyMap<bigint, number>): Lifetime {
  if (owner === 0n) return 'persistent';
  if (owner === CONTAINER_OWNER) return 'container';
  const isTtl = TTL_MARKS.includes(BigInt.asUintN(64, owner) >> BigInt(TTL_BITS)) && !sessions.has(owner);
  return isTtl ? { ttlMs: Number(BigInt.asUintN(TTL_BITS, owner)) } : { session: owner };
}

class SnapshotLoader {
  private readonly tree = new ZooKeeperTree();
  private readonly acls = new Map<number, readonly AclEntry[]>([[OPEN_ACL_KEY, OPEN_ACL]]);
  private checksum = 1;
  readonly records: RecordStream;

  constructor(path: string) {
    this.records = new RecordStream(contentOf(path), (bytes) => (this.checksum = adlerOf(bytes, this.checksum)));
  }

  /** What newer releases put after the first seal, a digest and a zxid, adds nothing to the tree. */
  async load(): Promise<ZooKeeperTree> {
    const { records, tree } = this;
    if (!(await records.next((input) => hasHeader(input, 'ZKSN'))))
      throw new Error('it does not start like a ZooKeeper snapshot');
    await this.readTable(tree.sessions, (input) => [readId(input), input.int()]);
    await this.readTable(this.acls, (input) => [input.long(), readAcl(input)]);
    for (let node; (node = await records.next((input) => this.readNode(input)));) tree.put(node);
    records.letGo();
    const { checksum } = this;
    if ((await records.next((input) => input.long())) !== checksum) throw new Error('it fails its checksum');
    return tree;
  }

  private async readTable<Key, Value>(table: Map<Key, Value>, row: (input: ByteReader) => [Key, Value]): Promise<void> {
    for (let left = await this.records.next((input) => input.int()); left > 0; left--) {
      table.set(...(await this.records.next(row)));
    }
  }

  private readNode(input: ByteReader): ZooKeeperNode | null {
    const path = input.text();
    if (path === END_OF_NODES) return null;
    return {
      path: path || '/',
      data: input.binary(),
      acl: this.acls.get(input.long()),
      czxid: input.long(),
      mzxid: input.long(),
      ctime: input.long(),
      mtime: input.long(),
      version: input.int(),
      childrenCreated: input.int(),
      aversion: input.int(),
      lifetime: lifetimeOf(readId(input), this.tree.sessions),
      pzxid: input.long(),
    };
  }
}

/** Throws `ImportError` if the file is damaged or was never finished. */
export async function loadSnapshot(path: string): Promise<ZooKeeperTree> {
  const loader = new SnapshotLoader(path);
  try {
    return await loader.load();
  } catch (error) {
    // A file that may not be read is not damaged, and no reason to use an older one.
    if ((error as NodeJS.ErrnoException).syscall === 'open') throw error;
    const { position } = loader.records;
    const cause = error instanceof MalformedInput ? `it breaks off at byte ${position}` : (error as Error).message;
    throw new ImportError(`${path} is damaged or unfinished: ${cause}.`);
  } finally {
    await loader.records.close();
  }
}
