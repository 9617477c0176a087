import { crc32 } from 'node:zlib';
import { ByteWriter, type Zxid } from '#base';
import type { DiskFile } from './disk.js';
import { checkSignature, DamagedFile, ReadAhead, signatureOf } from './file-format.js';
import type { Manifest, Snapshot } from './manifest.js';

/**
 * Each write is durable, so the log's next sync never waits behind much of a snapshot. It is less than one chunk of
 * the tree, because only waiting for the disk lets requests in between two chunks.
 */
const WRITE_BYTES = 128 * 1024;
const CHUNK_HEADER_BYTES = 8;

/**
 * After the signature, each chunk is stored as: length int, CRC-32 of all chunks so far int, bytes.
 * The manifest holds the file's size and its last checksum.
 */
export class SnapshotWriter {
  private readonly name: string;
  private readonly unwritten = new ByteWriter().raw(signatureOf('snapshot'));
  private file: DiskFile | null = null;
  private bytes = 0;
  private checksum = 0;

  constructor(
    private readonly manifest: Manifest,
    private readonly zxid: Zxid,
  ) {
    this.name = manifest.newName('snapshot', zxid);
  }

  async write(chunk: Buffer): Promise<void> {
    this.checksum = extendChecksum(this.checksum, chunk);
    this.unwritten.int(chunk.length).int(this.checksum).raw(chunk);
    if (this.unwritten.length >= WRITE_BYTES) await this.writeOut();
  }

  /** Makes the file durable, ready to be listed in the manifest. */
  async finish(): Promise<Snapshot> {
    if (this.unwritten.length > 0) await this.writeOut();
    await this.close();
    await this.manifest.disk.syncFolder(this.manifest.options.snapshotDir);
    return { name: this.name, zxid: this.zxid, bytes: this.bytes, checksum: this.checksum };
  }

  async remove(): Promise<void> {
    await this.close();
    if (this.bytes > 0) await this.manifest.disk.remove(this.path);
    this.bytes = 0;
  }

  private get path(): string {
    return this.manifest.pathOf({ name: this.name });
  }

  private async writeOut(): Promise<void> {
    this.file ??= await this.manifest.disk.open(this.path, 'create');
    await this.file.write(this.bytes, [this.unwritten.written()]);
    this.bytes += this.unwritten.length;
    this.unwritten.length = 0;
  }

  private async close(): Promise<void> {
    await this.file?.close();
    this.file = null;
  }
}

export async function* readChunks(manifest: Manifest, snapshot: Snapshot): AsyncGenerator<Buffer, void> {
  const path = manifest.pathOf(snapshot);
  const file = await manifest.disk.open(path, 'read');
  try {
    const ahead = new ReadAhead(file);
    let offset = checkSignature(path, 'snapshot', await ahead.read(0, 32));
    const damage = (): DamagedFile => new DamagedFile(path, `is damaged at byte ${offset}`);
    let checksum = 0;
    while (offset < snapshot.bytes) {
      const header = await ahead.read(offset, CHUNK_HEADER_BYTES);
      if (header.length < CHUNK_HEADER_BYTES) throw damage();
      const length = header.readUInt32BE(0);
      if (offset + CHUNK_HEADER_BYTES + length > snapshot.bytes) throw damage();
      const chunk = await ahead.read(offset + CHUNK_HEADER_BYTES, length);
      checksum = extendChecksum(checksum, chunk);
      if (checksum !== header.readUInt32BE(4)) throw damage();
      offset += CHUNK_HEADER_BYTES + length;
      yield chunk;
    }
    if (checksum !== snapshot.checksum)
      throw new DamagedFile(path, 'is not the snapshot that was written under this name');
  } finally {
    await file.close();
  }
}

/** zlib answers 0 for a buffer with no memory behind it, whatever came before. */
const extendChecksum = (checksum: number, chunk: Buffer): number => (chunk.length ? crc32(chunk, checksum) : checksum);
