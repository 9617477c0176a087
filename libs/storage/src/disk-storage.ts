import { invariant, showZxid, type Batch, type Zxid } from '#base';
import type { Disk } from './disk.js';
import { DamagedFile } from './file-format.js';
import { Manifest, type Segment, type Snapshot } from './manifest.js';
import { Recovery, type Recovered } from './recovery.js';
import { readBatches } from './segment-reader.js';
import { SegmentWriter, type Group } from './segment-writer.js';
import { readChunks, SnapshotWriter } from './snapshot-format.js';
import type { SnapshotFile, Storage, StorageEvents, StorageOptions } from './storage.js';
import { WriteQueue } from './write-queue.js';

/** A reader holds a whole group in memory. */
const GROUP_BYTES_MAX = 4 * 1024 * 1024;

/** Recovers what the folders hold, or starts them. Rejects, naming the file, if one is damaged or too new. */
export async function openStorage(disk: Disk, options: StorageOptions, events: StorageEvents): Promise<Storage> {
  const manifest = new Manifest(disk, options);
  const recovery = new Recovery(manifest, (message) => events.warn(message));
  const recovered = await recovery.run();
  const { unlisted } = recovery;
  // Each run writes to a segment of its own, so the remains of a torn write are never written over or read again.
  const { segments } = manifest.contents;
  const writer = await SegmentWriter.create(manifest, segments.at(-1)?.end ?? 0);
  await manifest.replace({ segments: [...segments.filter(({ start, end }) => end > start), writer.segment] });
  for (const name of unlisted) await disk.remove(manifest.pathOf({ name }));
  return new DiskStorage(manifest, writer, recovered, events);
}

class DiskStorage implements Storage {
  acceptedEpoch: number;
  currentEpoch: number;
  lineage: number;
  last: Zxid;
  pendingBytes = 0;
  bytesSinceSnapshot: number;
  readonly recoveredCommit: Zxid;

  private readonly queue: WriteQueue;
  /** The group at the back of the queue, while batches can still join it. */
  private group: Group | null = null;
  /** The end of the log that the saved manifest leads to. */
  private written: Zxid;
  /** Where the truncations and installs that are still queued will end the log. */
  private readonly cuts: Zxid[] = [];
  private cutCount = 0;
  private installCount = 0;
  private closing: Promise<void> | null = null;
  /** How far each reader has got; for a snapshot's reader, its zxid. */
  private readonly readers = new Set<{ position: Zxid }>();

  constructor(
    private readonly manifest: Manifest,
    private writer: SegmentWriter,
    recovered: Recovered,
    private readonly events: StorageEvents,
  ) {
    this.acceptedEpoch = manifest.contents.acceptedEpoch;
    this.currentEpoch = manifest.contents.currentEpoch;
    this.lineage = manifest.contents.lineage;
    this.last = this.written = writer.segment.end;
    this.recoveredCommit = recovered.committed;
    this.bytesSinceSnapshot = recovered.bytesSinceSnapshot;
    this.queue = new WriteQueue((error) => events.failed(error));
  }

  get durable(): Zxid {
    return this.cuts.length === 0 ? this.written : Math.min(this.written, ...this.cuts);
  }

  get logStart(): Zxid {
    return this.manifest.logStart;
  }

  get snapshot(): Snapshot | null {
    return this.manifest.contents.snapshots.at(-1) ?? null;
  }

  saveEpochs(acceptedEpoch: number, currentEpoch: number): Promise<void> {
    return this.change(async () => {
      Object.assign(this.manifest.contents, { acceptedEpoch, currentEpoch });
      await this.manifest.save();
      this.acceptedEpoch = acceptedEpoch;
      this.currentEpoch = currentEpoch;
    });
  }

  saveLineage(lineage: number): Promise<void> {
    return this.change(async () => {
      await this.manifest.replace({ lineage });
      this.lineage = lineage;
    });
  }

  append(batch: Batch, committed: Zxid): void {
    invariant(batch.previous === this.last, 'a batch follows the end of the log', batch.previous, this.last);
    invariant(batch.last > batch.previous, 'a batch moves the log forward', batch.last, batch.previous);
    invariant(committed <= batch.last, 'the stored commit point is in the log', committed, batch.last);
    const group = this.group && this.group.length < GROUP_BYTES_MAX ? this.group : this.startGroup();
    const { length } = batch.bytes;
    group.batches.push(batch);
    group.length += length;
    group.committed = Math.max(group.committed, committed);
    this.last = batch.last;
    this.pendingBytes += length;
    this.bytesSinceSnapshot += length;
  }

  flush(): Promise<void> {
    return this.queue.inOrder();
  }

  truncateAfter(zxid: Zxid): Promise<void> {
    invariant(zxid <= this.last, 'a truncation is inside the log', zxid, this.last);
    if (zxid === this.last) return this.flush();
    return this.cut(zxid, async () => {
      const floor = this.snapshot?.zxid ?? 0;
      invariant(zxid >= floor, 'a truncation spares what the snapshot holds', zxid, floor);
      const segment = this.segmentAfter(zxid);
      let boundary = segment.start;
      for await (const batch of readBatches(this.manifest, segment, zxid, () => zxid + 1)) boundary = batch.previous;
      invariant(boundary === zxid, 'a truncation falls between two batches', zxid, boundary);
      await this.startSegment(zxid);
    });
  }

  readLog(zxid: Zxid): AsyncGenerator<Batch, void> {
    invariant(zxid >= this.logStart, 'a read starts inside the log', zxid, this.logStart);
    const reader = { position: zxid };
    return this.spared(reader, this.batchesAfter(reader, this.cutCount));
  }

  readSnapshot(): AsyncGenerator<Buffer, void> {
    const { snapshot } = this;
    invariant(snapshot, 'there is a snapshot to read');
    return this.spared({ position: snapshot.zxid }, readChunks(this.manifest, snapshot));
  }

  createSnapshot(zxid: Zxid): SnapshotFile {
    const file = new SnapshotWriter(this.manifest, zxid);
    const { installCount, bytesSinceSnapshot: bytesCovered } = this;
    const outdated = (): boolean =>
      this.closing !== null || this.installCount !== installCount || zxid <= (this.snapshot?.zxid ?? -1);
    return {
      write: (chunk) => this.queue.aside(() => file.write(chunk)),
      discard: () => this.queue.aside(() => file.remove()),
      keep: () =>
        this.queue.aside(async () => {
          const snapshot = await file.finish();
          await this.flush();
          // The snapshot that outdates this one may still be on its way into the manifest.
          if (outdated()) return this.manifest.saving.then(() => file.remove());
          invariant(zxid <= this.durable, 'the log reaches a snapshot that is kept', zxid, this.durable);
          this.bytesSinceSnapshot = Math.max(0, this.bytesSinceSnapshot - bytesCovered);
          await this.addAndPurge(snapshot);
        }),
      install: () => {
        this.installCount++;
        this.bytesSinceSnapshot = 0;
        return this.cut(zxid, async () => this.startSegment(zxid, await file.finish()));
      },
    };
  }

  async purgeThrough(zxid: Zxid): Promise<Zxid | null> {
    await this.change(async () => {
      if (this.writer.segment.start < zxid) await this.startSegment(this.written);
    });
    const { segments, snapshots } = this.manifest.contents;
    // A segment goes whole, so the snapshot must reach the end of the one that holds `zxid`.
    const reach = segments.findLast(({ start }) => start < zxid)?.end ?? 0;
    if (reach === 0 && snapshots.every((snapshot) => snapshot.zxid >= zxid)) return null;
    const needed = Math.max(reach, zxid);
    const isHeld = this.closing !== null || this.cuts.length > 0 || this.slowestReader < needed;
    if (isHeld || (this.snapshot?.zxid ?? 0) < needed) return needed;
    await this.queue.aside(() => this.purgeBefore(needed, snapshots));
    return null;
  }

  close(): Promise<void> {
    return (this.closing ??= (async () => {
      await this.queue.asidesDone();
      await this.queue.inOrder(async () => {
        // With the log's end on record, damage to the last write cannot pass for a power cut.
        await this.manifest.save();
        await this.writer.close();
      });
    })());
  }

  private startGroup(): Group {
    invariant(!this.closing, 'a closed storage is not written to');
    const group: Group = { batches: [], length: 0, committed: 0 };
    this.queue.push(async () => {
      if (this.writer.full) await this.startSegment(this.written);
      if (this.group === group) this.group = null;
      await this.writer.write(group);
      this.written = this.writer.segment.end;
      this.pendingBytes -= group.length;
      if (this.cuts.length === 0) this.events.durable();
    });
    return (this.group = group);
  }

  /** Queues a change that later batches must not overtake. */
  private change(task: () => Promise<void>): Promise<void> {
    invariant(!this.closing, 'a closed storage is not written to');
    this.group = null;
    return this.queue.inOrder(task);
  }

  private cut(zxid: Zxid, task: () => Promise<void>): Promise<void> {
    const before = this.durable;
    this.last = zxid;
    this.cuts.push(zxid);
    this.cutCount++;
    return this.change(async () => {
      await task();
      this.written = zxid;
      this.cuts.shift();
      if (this.durable > before) this.events.durable();
    });
  }

  /** Ends the log at `zxid` and goes on in a new file. Given a snapshot, it keeps nothing else. */
  private async startSegment(zxid: Zxid, installed?: Snapshot): Promise<void> {
    await this.writer.close();
    this.writer = await SegmentWriter.create(this.manifest, zxid);
    const kept = installed ? [] : this.manifest.contents.segments.filter(({ start }) => start < zxid);
    if (kept.length > 0) kept.at(-1)!.end = zxid;
    await this.manifest.replace({
      segments: [...kept, this.writer.segment],
      ...(installed && { snapshots: [installed], unreadableUpTo: 0 }),
    });
  }

  private addAndPurge(snapshot: Snapshot): Promise<void> {
    const snapshots = [...this.manifest.contents.snapshots, snapshot];
    // Until there are enough snapshots, the start of the log stands in for one.
    const oldest = snapshots.at(-Math.max(1, this.manifest.options.snapshotsRetained))?.zxid ?? 0;
    return this.purgeBefore(Math.min(oldest, this.slowestReader), snapshots);
  }

  private get slowestReader(): Zxid {
    return Math.min(...[...this.readers].map(({ position }) => position));
  }

  private purgeBefore(needed: Zxid, snapshots: readonly Snapshot[]): Promise<void> {
    return this.manifest.replace({
      snapshots: snapshots.filter(({ zxid }) => zxid >= needed),
      segments: this.segmentsAfter(needed),
    });
  }

  private segmentsAfter(zxid: Zxid): Segment[] {
    const { segments } = this.manifest.contents;
    return segments.filter((segment) => segment.end > zxid || segment === segments.at(-1));
  }

  private segmentAfter(zxid: Zxid): Segment {
    return this.segmentsAfter(zxid)[0]!;
  }

  private async *batchesAfter(reader: { position: Zxid }, cutCount: number): AsyncGenerator<Batch, void> {
    const checkUncut = (): void => {
      if (this.cutCount !== cutCount) throw new Error('The log was truncated or replaced while it was being read');
    };
    while (reader.position < this.durable) {
      checkUncut();
      const segment = this.segmentAfter(reader.position);
      try {
        for await (const batch of readBatches(this.manifest, segment, reader.position, () => this.durable)) {
          checkUncut();
          reader.position = batch.last;
          yield batch;
        }
      } catch (error) {
        checkUncut();
        if (error instanceof DamagedFile) await this.giveUpOldLog(reader.position, error);
        throw error;
      }
    }
  }

  /** Recovery does not check the log before the newest snapshot. Without that part, peers get the snapshot. */
  private async giveUpOldLog(reached: Zxid, damage: DamagedFile): Promise<void> {
    const zxid = this.snapshot?.zxid ?? 0;
    if (this.closing || reached >= zxid) return;
    this.events.warn(`${damage.message}; gave up the log before the snapshot at zxid ${showZxid(zxid)}`);
    await this.queue.aside(() => this.manifest.replace({ unreadableUpTo: zxid }));
  }

  /** Holds purging back from this call, not from the first item, until `items` ends or is returned. */
  private spared<T>(reader: { position: Zxid }, items: AsyncGenerator<T, void>): AsyncGenerator<T, void> {
    const { readers } = this;
    const primed = (async function* () {
      readers.add(reader);
      try {
        yield undefined as T;
        yield* items;
      } finally {
        readers.delete(reader);
      }
    })();
    void primed.next();
    return primed;
  }
}
