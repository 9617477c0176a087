import { NO_BYTES } from '#base';
import type { DiskFile } from './disk.js';

const FORMAT_VERSION = 1;
const READ_AHEAD_BYTES = 256 * 1024;

export type FileKind = 'manifest' | 'log' | 'snapshot';

/** A file is missing, or does not hold what was written to it. */
export class DamagedFile extends Error {
  override readonly name = 'DamagedFile';

  constructor(
    readonly path: string,
    fault: string,
  ) {
    super(`${path} ${fault}`);
  }
}

/** The line that every file starts with. */
export const signatureOf = (kind: FileKind): Buffer => Buffer.from(`zabra ${kind} ${FORMAT_VERSION}\n`);

/** Returns where the content starts. */
export function checkSignature(path: string, kind: FileKind, start: Buffer): number {
  const match = /^zabra (\w+) ([1-9]\d*)\n/.exec(start.toString('latin1', 0, 32));
  if (match?.[1] !== kind) throw new DamagedFile(path, `is damaged: it does not start as a Zabra ${kind} does`);
  if (Number(match[2]) > FORMAT_VERSION) {
    throw new Error(
      `${path} has format version ${match[2]}, and this release reads up to ${FORMAT_VERSION}: run a newer Zabra`,
    );
  }
  return match[0].length;
}

/** Serves many small reads of a file from a few large ones. What it returns stays valid. */
export class ReadAhead {
  private bytes = NO_BYTES;
  private start = 0;

  constructor(private readonly file: DiskFile) {}

  async read(offset: number, length: number): Promise<Buffer> {
    if (offset < this.start || offset + length > this.start + this.bytes.length) {
      this.bytes = await this.file.read(offset, Math.max(length, READ_AHEAD_BYTES));
      this.start = offset;
    }
    return this.bytes.subarray(offset - this.start, offset - this.start + length);
  }

  /** For when the file may have been written since it was read. */
  forget(): void {
    this.bytes = NO_BYTES;
  }
}
