import fs from 'node:fs';
import { mkdir, open, readdir, rename, rm } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { promisify } from 'node:util';
import type { Disk, DiskFile } from '#storage';

export const FILE_MODE = 0o600;
export const FOLDER_MODE = 0o700;

/** On Linux, O_DSYNC makes a write durable in one trip to the thread pool. On macOS it stops short of the drive's cache. */
const WRITES_SYNC = process.platform === 'linux';
const { O_RDONLY, O_RDWR, O_CREAT, O_TRUNC, O_DSYNC } = fs.constants;
const UPDATE = O_RDWR | (WRITES_SYNC ? O_DSYNC : 0);
const FLAGS = { read: O_RDONLY, update: UPDATE, create: UPDATE | O_CREAT | O_TRUNC };

// Plain descriptors: a FileHandle costs several more promises a write.
const openFile = promisify(fs.open);
const fstat = promisify(fs.fstat);
const read = promisify(fs.read);
const writev = promisify(fs.writev);
const fdatasync = promisify(fs.fdatasync);
const close = promisify(fs.close);

class RealFile implements DiskFile {
  constructor(
    private readonly path: string,
    private readonly descriptor: number,
  ) {}

  async size(): Promise<number> {
    return (await fstat(this.descriptor)).size;
  }

  async read(offset: number, length: number): Promise<Buffer> {
    const bytes = Buffer.allocUnsafe(length);
    try {
      return bytes.subarray(0, (await read(this.descriptor, bytes, 0, length, offset)).bytesRead);
    } catch (cause) {
      throw new Error(`Could not read ${this.path}: ${(cause as Error).message}`, { cause });
    }
  }

  async write(offset: number, parts: readonly Buffer[]): Promise<void> {
    try {
      let length = 0;
      for (const part of parts) length += part.length;
      const { bytesWritten } = await writev(this.descriptor, parts, offset);
      // libuv goes on after a short write, and hides the error that stops it if some bytes got through.
      if (bytesWritten < length) throw new Error(`only ${bytesWritten} of ${length} bytes fit; is the disk full?`);
      if (!WRITES_SYNC) await fdatasync(this.descriptor);
    } catch (cause) {
      throw new Error(`Could not write ${this.path}: ${(cause as Error).message}`, { cause });
    }
  }

  close(): Promise<void> {
    return close(this.descriptor);
  }
}

async function syncFolder(path: string): Promise<void> {
  const folder = await open(path, 'r');
  try {
    await folder.sync();
  } finally {
    await folder.close();
  }
}

async function makeFolder(path: string): Promise<void> {
  await mkdir(path, { recursive: true, mode: FOLDER_MODE });
  // All the way up: the lock, or a run that was killed, may have made a parent without syncing it.
  for (let folder = resolve(path); folder !== dirname(folder); folder = dirname(folder)) {
    try {
      await syncFolder(dirname(folder));
    } catch (error) {
      // A folder that we may not read, or whose file system cannot sync, is not one that we added to.
      if (['EACCES', 'EINVAL', 'EROFS'].includes((error as NodeJS.ErrnoException).code!)) return;
      throw error;
    }
  }
}

export const fileDisk: Disk = {
  makeFolder,
  syncFolder,
  list: (folder) => readdir(folder),
  open: async (path, mode) => new RealFile(path, await openFile(path, FLAGS[mode], FILE_MODE)),
  rename,
  remove: (path) => rm(path, { force: true }),
};
