import { ByteReader, decodeBatch, MalformedInput, showZxid, type Batch, type Zxid } from '#base';
import { SECTOR_BYTES, type DiskFile } from './disk.js';
import { checkSignature, DamagedFile, ReadAhead } from './file-format.js';
import type { Manifest, Segment } from './manifest.js';
import {
  decodeGroupHeader,
  FIRST_GROUP_AT,
  GROUP_HEADER_BYTES,
  groupBytes,
  SALT_BYTES,
  type GroupHeader,
} from './segment-format.js';

const SCAN_BYTES = 64 * 1024;
const ZEROS = Buffer.alloc(SCAN_BYTES);

export interface StoredGroup extends GroupHeader {
  readonly batches: Batch[];
  readonly bytes: Buffer;
}

/** Reads the groups of one segment in order, checking each. */
export class SegmentReader {
  /** The end of the last group read, as a zxid and as a place in the file. */
  position: Zxid;
  private offset = FIRST_GROUP_AT;
  private readonly salt: Buffer;
  readonly ahead: ReadAhead;

  constructor(
    private readonly file: DiskFile,
    private readonly path: string,
    segment: Segment,
  ) {
    this.position = segment.start;
    this.salt = Buffer.from(segment.salt, 'hex');
    this.ahead = new ReadAhead(file);
  }

  /** Call it first. It bisects the file, to stop shortly before the first batch that ends after `zxid`. */
  async seek(zxid: Zxid): Promise<void> {
    const first = await this.file.read(0, FIRST_GROUP_AT);
    const saltAt = checkSignature(this.path, 'log', first);
    if (!first.subarray(saltAt, saltAt + SALT_BYTES).equals(this.salt)) {
      throw new DamagedFile(this.path, 'is damaged, or comes from another data folder');
    }
    let limit = await this.file.size();
    while (this.position < zxid && limit - this.offset > SCAN_BYTES) {
      const middle = Math.floor((this.offset + limit) / 2 / SECTOR_BYTES) * SECTOR_BYTES;
      const header = await this.findHeader(middle, limit);
      if (header && header.previous <= zxid) [this.offset, this.position] = [header.offset, header.previous];
      else limit = middle;
    }
  }

  /** Returns null, and stays in place, where the file has no group or one with sectors that were never written. */
  async nextIfWhole(): Promise<StoredGroup | null> {
    const sector = await this.ahead.read(this.offset, SECTOR_BYTES);
    const header = decodeGroupHeader(this.salt, this.offset, sector);
    if (!header) {
      if (sector.length < SECTOR_BYTES || isBlank(sector)) return null;
      throw this.damage();
    }
    const bytes = await this.ahead.read(this.offset, groupBytes(header.length));
    if (bytes.length < groupBytes(header.length)) return null;

    const input = new ByteReader(bytes, GROUP_HEADER_BYTES, GROUP_HEADER_BYTES + header.length);
    const batches: Batch[] = [];
    let { position } = this;
    try {
      while (input.remaining > 0) {
        const batch = decodeBatch(input);
        if (batch.previous !== position) throw this.damage();
        batches.push(batch);
        position = batch.last;
      }
    } catch (error) {
      if (!(error instanceof MalformedInput)) throw error;
      if (hasBlankSector(bytes)) return null;
      throw this.damage();
    }
    this.offset += bytes.length;
    this.position = position;
    return { ...header, batches, bytes };
  }

  /**
   * Says whether an unfinished write follows the last whole group. A write starts only once the one before is
   * durable, so a later header proves that the group here was once whole.
   */
  async hasTornTail(): Promise<boolean> {
    const size = await this.file.size();
    if (await this.findHeader(this.offset + SECTOR_BYTES, size)) throw this.damage();
    for (let offset = this.offset; offset < size; offset += SCAN_BYTES) {
      if (!isBlank(await this.ahead.read(offset, SCAN_BYTES))) return true;
    }
    return false;
  }

  damage(): DamagedFile {
    return new DamagedFile(this.path, `is damaged at byte ${this.offset}, after zxid ${showZxid(this.position)}`);
  }

  private async findHeader(from: number, limit: number): Promise<GroupHeader | null> {
    for (let offset = from; offset < limit; offset += SCAN_BYTES) {
      const bytes = await this.file.read(offset, Math.min(SCAN_BYTES, limit - offset));
      for (let at = 0; at < bytes.length; at += SECTOR_BYTES) {
        const header = bytes[at] === this.salt[0] && decodeGroupHeader(this.salt, offset + at, bytes.subarray(at));
        if (header) return header;
      }
    }
    return null;
  }
}

/** Yields the segment's batches that end after `zxid` and start before `until()`, which may grow meanwhile. */
export async function* readBatches(
  manifest: Manifest,
  segment: Segment,
  zxid: Zxid,
  until: () => Zxid,
): AsyncGenerator<Batch, void> {
  const path = manifest.pathOf(segment);
  const file = await manifest.disk.open(path, 'read');
  try {
    const reader = new SegmentReader(file, path, segment);
    await reader.seek(zxid);
    for (let end; reader.position < (end = Math.min(segment.end, until())); reader.ahead.forget()) {
      while (reader.position < end) {
        const group = await reader.nextIfWhole();
        if (!group) throw reader.damage();
        for (const batch of group.batches) if (batch.last > zxid && batch.previous < end) yield batch;
      }
    }
  } finally {
    await file.close();
  }
}

const isBlank = (bytes: Buffer): boolean => ZEROS.compare(bytes, 0, bytes.length, 0, bytes.length) === 0;

function hasBlankSector(bytes: Buffer): boolean {
  for (let at = 0; at < bytes.length; at += SECTOR_BYTES)
    if (isBlank(bytes.subarray(at, at + SECTOR_BYTES))) return true;
  return false;
}
