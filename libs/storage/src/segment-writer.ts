import { randomBytes } from 'node:crypto';
import type { Batch, Zxid } from '#base';
import type { DiskFile } from './disk.js';
import { signatureOf } from './file-format.js';
import type { Manifest, Segment } from './manifest.js';
import { encodeGroupHeader, FIRST_GROUP_AT, GROUP_HEADER_BYTES, groupBytes, SALT_BYTES } from './segment-format.js';

/**
 * A write that grows a file must also sync the file system's journal, so small groups go over zeros written ahead.
 * That writes every byte twice, which costs large groups more than the journal does.
 */
const ZEROS = Buffer.alloc(256 * 1024);
const SMALL_GROUP_BYTES = 8 * 1024;

/** Batches that go to disk in one write. */
export interface Group {
  readonly batches: Batch[];
  length: number;
  committed: Zxid;
}

export class SegmentWriter {
  private offset = FIRST_GROUP_AT;
  private fileBytes = FIRST_GROUP_AT;
  private typicalGroupBytes = 0;

  private constructor(
    readonly segment: Segment,
    private readonly file: DiskFile,
    private readonly salt: Buffer,
    private readonly segmentBytes: number,
  ) {}

  /** Makes an empty segment durable. The caller lists it in the manifest before writing to it. */
  static async create(manifest: Manifest, start: Zxid): Promise<SegmentWriter> {
    const { disk, options } = manifest;
    const salt = randomBytes(SALT_BYTES);
    const segment = { name: manifest.newName('log', start), salt: salt.toString('hex'), start, end: start };
    const file = await disk.open(manifest.pathOf(segment), 'create');
    await file.write(0, [Buffer.concat([signatureOf('log'), salt], FIRST_GROUP_AT)]);
    await disk.syncFolder(options.logDir);
    return new SegmentWriter(segment, file, salt, options.segmentBytes);
  }

  get full(): boolean {
    return this.offset > FIRST_GROUP_AT && this.offset >= this.segmentBytes;
  }

  async write({ batches, length, committed }: Group): Promise<void> {
    const { offset, segment } = this;
    const parts = [encodeGroupHeader(this.salt, { offset, length, previous: segment.end, committed })];
    for (const batch of batches) parts.push(batch.bytes);

    const bytes = groupBytes(length);
    this.typicalGroupBytes += (bytes - this.typicalGroupBytes) / 8;
    this.offset += bytes;
    let zeros = bytes - GROUP_HEADER_BYTES - length;
    if (this.offset > this.fileBytes) {
      if (this.typicalGroupBytes < SMALL_GROUP_BYTES && !this.full) {
        zeros += Math.min(ZEROS.length - FIRST_GROUP_AT, this.segmentBytes - this.offset);
      }
      this.fileBytes = offset + GROUP_HEADER_BYTES + length + zeros;
    }
    if (zeros > 0) parts.push(ZEROS.subarray(0, zeros));

    await this.file.write(offset, parts);
    segment.end = batches[batches.length - 1]!.last;
  }

  close(): Promise<void> {
    return this.file.close();
  }
}
