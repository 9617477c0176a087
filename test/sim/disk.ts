import { basename, dirname } from 'node:path';
import { SECTOR_BYTES, type Disk, type DiskFile } from '#storage';
import type { Random } from './random.js';
import type { Scheduler } from './scheduler.js';

/** A file as the page cache shows it, with what it takes to get back to what the drive holds. */
class Inode {
  size = 0;
  private memory = Buffer.alloc(0);
  private syncedSize = 0;
  /** The drive's content of each sector that is newer in the cache. */
  private readonly stale = new Map<number, Buffer>();

  get bytes(): Buffer {
    return this.memory.subarray(0, this.size);
  }

  /** Sets the content as a fault or an operator would, past the cache. */
  set bytes(bytes: Buffer) {
    this.memory = Buffer.concat([bytes], roundUp(bytes.length));
    this.size = this.syncedSize = bytes.length;
    this.stale.clear();
  }

  write(offset: number, bytes: Buffer): void {
    const end = offset + bytes.length;
    if (end > this.memory.length) this.memory = Buffer.concat([this.memory], roundUp(end * 1.5));
    const start = offset - (offset % SECTOR_BYTES);
    const before = Buffer.from(this.memory.subarray(start, roundUp(end)));
    for (let at = 0; at < before.length; at += SECTOR_BYTES) {
      if (!this.stale.has(start + at)) this.stale.set(start + at, before.subarray(at, at + SECTOR_BYTES));
    }
    this.memory.set(bytes, offset);
    this.size = Math.max(this.size, end);
  }

  /** Like O_DSYNC, it covers only the range that was written. */
  sync(offset: number, end: number): void {
    for (const sector of this.stale.keys())
      if (sector + SECTOR_BYTES > offset && sector < end) this.stale.delete(sector);
    this.syncedSize = Math.max(this.syncedSize, end);
  }

  losePower(random: Random, survival: number): void {
    if (this.stale.size === 0) return;
    for (const [sector, old] of this.stale) if (!random.chance(survival)) this.memory.set(old, sector);
    const size = random.chance(survival) ? this.size : random.int(this.syncedSize, this.size);
    this.bytes = this.memory.subarray(0, survival === 0 ? this.syncedSize : size);
  }
}

const roundUp = (bytes: number) => Math.ceil(bytes / SECTOR_BYTES) * SECTOR_BYTES;

type Entries = Map<string, Inode>;

class Folder {
  entries: Entries = new Map();
  private synced: Entries = new Map();
  private unsynced: ((entries: Entries) => void)[] = [];

  change(apply: (entries: Entries) => void): void {
    apply(this.entries);
    this.unsynced.push(apply);
  }

  sync(): void {
    this.synced = new Map(this.entries);
    this.unsynced = [];
  }

  losePower(random: Random, survival: number): void {
    this.entries = this.synced;
    for (const apply of this.unsynced) if (random.chance(survival)) apply(this.entries);
    for (const inode of this.entries.values()) inode.losePower(random, survival);
    this.sync();
  }
}

const diskError = (code: string, path: string) => Object.assign(new Error(`${code}: ${path}`), { code });

/** One machine's disk and page cache. Each step of each operation is an event of its own, so a crash can fall anywhere. */
export class SimDisk {
  /** The longest that a step takes. */
  latencyMs = 1;
  /** While set, a write stores a part of its bytes in the cache, never syncs them, and fails. */
  full = false;
  /** Called before each step, and may crash the machine. */
  beforeStep: (step: string, path: string) => void = () => {};
  private readonly folders = new Map<string, Folder>();
  private mounted: object | null = null;

  constructor(
    private readonly scheduler: Scheduler,
    private readonly random: Random,
  ) {}

  /** Ends the process's operations where they are. What it wrote stays in the cache. */
  killProcess(): void {
    this.mounted = null;
  }

  /** Each unsynced sector and each unsynced change to a folder survives with the given chance. */
  losePower(survival = this.random.pick([0, 0.5, 0.9, 1])): void {
    this.killProcess();
    for (const folder of this.folders.values()) folder.losePower(this.random, survival);
  }

  get paths(): string[] {
    return [...this.folders]
      .flatMap(([path, { entries }]) => [...entries.keys()].map((name) => `${path}/${name}`))
      .sort();
  }

  file(path: string): { bytes: Buffer } {
    return this.inode(path);
  }

  /** Puts a file in place, or removes it, behind the process's back. */
  replace(path: string, bytes: Buffer | null): void {
    const folder = this.folderOf(path);
    if (bytes) folder.entries.set(basename(path), Object.assign(new Inode(), { bytes }));
    else folder.entries.delete(basename(path));
    folder.sync();
  }

  /** The disk as a new process sees it. `deliver` hands it each result, and may hold it back during a pause. */
  mount(deliver = (result: () => void) => result()): Disk {
    const mounted = (this.mounted = {});
    const step = <T>(name: string, path: string, act: () => T) =>
      new Promise<T>((resolve, reject) =>
        this.scheduler.after(this.random.spread(this.latencyMs / 20, this.latencyMs), () => {
          if (this.mounted === mounted) this.beforeStep(name, path);
          if (this.mounted !== mounted) return;
          try {
            const result = act();
            deliver(() => resolve(result));
          } catch (error) {
            deliver(() => reject(error));
          }
        }),
      );

    const fileOf = (path: string, inode: Inode): DiskFile => ({
      size: () => step('size', path, () => inode.size),
      read: (offset, length) => step('read', path, () => Buffer.from(inode.bytes.subarray(offset, offset + length))),
      write: async (offset, parts) => {
        const length = await step('write', path, () => {
          const bytes = Buffer.concat(parts);
          inode.write(offset, this.full ? bytes.subarray(0, roundUp(this.random.int(0, bytes.length))) : bytes);
          if (this.full) throw diskError('ENOSPC', path);
          return bytes.length;
        });
        await step('sync', path, () => inode.sync(offset, offset + length));
      },
      close: () => step('close', path, () => {}),
    });

    return {
      makeFolder: (path) =>
        step('makeFolder', path, () => void (this.folders.has(path) || this.folders.set(path, new Folder()))),
      syncFolder: (path) => step('syncFolder', path, () => this.folders.get(path)!.sync()),
      list: (path) => step('list', path, () => [...this.folders.get(path)!.entries.keys()]),
      open: (path, mode) =>
        step('open', path, () => fileOf(path, mode === 'create' ? this.create(path) : this.inode(path))),
      remove: (path) =>
        step('remove', path, () => this.folderOf(path).change((entries) => entries.delete(basename(path)))),
      rename: (from, to) =>
        step('rename', to, () => {
          const inode = this.inode(from);
          this.folderOf(from).change((entries) => entries.set(basename(to), inode).delete(basename(from)));
        }),
    };
  }

  private create(path: string): Inode {
    const folder = this.folderOf(path);
    const inode = folder.entries.get(basename(path)) ?? new Inode();
    inode.bytes = Buffer.alloc(0);
    folder.change((entries) => entries.set(basename(path), inode));
    return inode;
  }

  private folderOf(path: string): Folder {
    return this.folders.get(dirname(path))!;
  }

  private inode(path: string): Inode {
    const inode = this.folderOf(path).entries.get(basename(path));
    if (!inode) throw diskError('ENOENT', path);
    return inode;
  }
}
