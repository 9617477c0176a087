import type { Zxid } from '#base';
import type { Storage } from '#storage';
import { Tree, TreeLoader, type TreeOptions } from '#tree';
import { Membership } from '#zab';

/** Large values fill the log long before they reach `snapCount`. */
const LOG_BYTES_MAX = 256 << 20;

/** Members that were each seeded from a copy of one ensemble's data must take each other for kin. */
const SEEDED_LINEAGE = 1;

/** A snapshot is the committed membership in its first chunk, and the tree in the others. */
export async function loadSnapshot(
  storage: Storage,
  options: TreeOptions,
): Promise<{ tree: Tree; membership: Membership | null }> {
  if (!storage.snapshot) return { tree: new Tree(options), membership: null };
  const { zxid } = storage.snapshot;
  const loader = new TreeLoader(options);
  let membership: Membership | null = null;
  for await (const chunk of storage.readSnapshot()) {
    if (membership) loader.add(chunk);
    else membership = Membership.decode(chunk);
  }
  return { tree: loader.finish(zxid), membership };
}

/** Makes `chunks` of a tree the first snapshot of an empty data folder. */
export async function seedStorage(storage: Storage, zxid: Zxid, chunks: Iterable<Buffer>): Promise<void> {
  const file = storage.createSnapshot(zxid);
  await file.write(new Membership(0, []).encode());
  for (const chunk of chunks) await file.write(chunk);
  await file.install();
  await storage.saveLineage(SEEDED_LINEAGE);
}

/** Decides when a snapshot is due, and writes it in slices between requests. */
export class Snapshotter {
  transactionsSince = 0;
  /** A purge waits for a snapshot that reaches this zxid. */
  wanted: Zxid = 0;
  private writing: Promise<void> | null = null;
  private isCancelled = false;
  private stopWaiting = (): void => {};

  constructor(
    private readonly storage: Storage,
    private readonly snapCount: number,
    private readonly flushApplication: () => Promise<void>,
    private readonly fatal: (error: unknown) => void,
  ) {}

  /** Waiting until the log is as large as the last snapshot keeps a large tree from being rewritten all the time. */
  takeIfDue(tree: Tree, membership: Membership): void {
    const { bytesSinceSnapshot, snapshot } = this.storage;
    const newest = snapshot?.zxid ?? 0;
    if (this.writing || tree.zxid <= newest) return;
    const isWanted = newest < this.wanted && this.wanted <= tree.zxid;
    const isLong = this.transactionsSince >= this.snapCount || bytesSinceSnapshot >= LOG_BYTES_MAX;
    if (!isWanted && !(isLong && bytesSinceSnapshot >= (snapshot?.bytes ?? 0))) return;
    this.transactionsSince = 0;
    this.isCancelled = false;
    this.writing = this.write(tree, membership).then(() => void (this.writing = null), this.fatal);
  }

  async cancel(): Promise<void> {
    this.isCancelled = true;
    this.stopWaiting();
    await this.writing;
  }

  private async write(tree: Tree, membership: Membership): Promise<void> {
    const file = this.storage.createSnapshot(tree.zxid);
    const capture = tree.snapshot();
    for (let chunk: Buffer | null = membership.encode(); chunk && !this.isCancelled; chunk = capture.next()) {
      await file.write(chunk);
    }
    capture.close();
    // Once this snapshot counts, a restart replays nothing from before it.
    const cancelled = new Promise<void>((resolve) => (this.stopWaiting = resolve));
    if (!this.isCancelled) await Promise.race([this.flushApplication(), cancelled]);
    await (this.isCancelled ? file.discard() : file.keep());
  }
}
