import { showZxid, type Zxid } from '#base';
import { withFile } from './disk.js';
import { DamagedFile } from './file-format.js';
import { MANIFEST_NAME, serialOf, type Manifest, type Segment } from './manifest.js';
import { FIRST_GROUP_AT } from './segment-format.js';
import { SegmentReader, type StoredGroup } from './segment-reader.js';
import { readChunks } from './snapshot-format.js';

export interface Recovered {
  readonly committed: Zxid;
  readonly bytesSinceSnapshot: number;
}

/** Checks what a restart will read. It changes no stored data, so a refusal leaves the folders as they were found. */
export class Recovery {
  private present = new Set<string>();
  private committed = 0;
  private bytesSinceSnapshot = 0;

  constructor(
    private readonly manifest: Manifest,
    private readonly warn: (message: string) => void,
  ) {}

  /** Leaves the manifest's contents listing what is sound, with each segment's true end. */
  async run(): Promise<Recovered> {
    await this.loadManifest();
    const { contents } = this.manifest;
    // It was committed, even if its file turns out to be damaged.
    this.committed = contents.snapshots.at(-1)?.zxid ?? 0;
    await this.dropDamagedSnapshots();
    const from = contents.snapshots.at(-1)?.zxid ?? 0;

    for (const segment of contents.segments) {
      const newest = segment === contents.segments.at(-1);
      const needed = newest || segment.end > from;
      if (this.present.has(segment.name)) {
        if (needed) await this.checkSegment(segment, from, newest);
      } else if (needed) {
        throw this.missing(segment);
      } else {
        this.warn(`${this.missing(segment).message}; the newest snapshot covers it`);
        contents.segments = contents.segments.slice(contents.segments.indexOf(segment) + 1);
      }
    }
    return { committed: this.committed, bytesSinceSnapshot: this.bytesSinceSnapshot };
  }

  /** Files that an interrupted change left behind, or that recovery gave up. */
  get unlisted(): string[] {
    const listed = new Set(this.manifest.files.map(({ name }) => name));
    return [...this.present].filter((name) => !listed.has(name));
  }

  private async loadManifest(): Promise<void> {
    const { manifest } = this;
    const { disk, options } = manifest;
    await disk.makeFolder(options.snapshotDir);
    await disk.makeFolder(options.logDir);
    // A killed process may have replaced the manifest without syncing its folder.
    await disk.syncFolder(options.snapshotDir);
    const beside = await disk.list(options.snapshotDir);
    const logs = (await disk.list(options.logDir)).filter((name) => name.endsWith('.log'));
    const names = [...beside.filter((name) => name.endsWith('.snapshot')), ...logs];
    this.present = new Set(names.filter((name) => serialOf(name) !== null).sort());

    if (beside.includes(MANIFEST_NAME)) await manifest.load();
    else if (this.present.size === 0) await manifest.save();
    else
      throw new DamagedFile(manifest.path, `is missing, though ${manifest.pathOf({ name: this.unlisted[0]! })} exists`);

    for (const name of [...this.present, ...manifest.files.map((file) => file.name)]) {
      manifest.lastSerial = Math.max(manifest.lastSerial, serialOf(name)!);
    }
    await this.refuseStaleManifest();
  }

  /** A segment is listed before it is written to, so a later one with content means the manifest is an old copy. */
  private async refuseStaleManifest(): Promise<void> {
    const { manifest } = this;
    const newest = manifest.contents.segments.at(-1);
    for (const name of this.unlisted) {
      if (!name.endsWith('.log') || (newest && serialOf(name)! < serialOf(newest.name)!)) continue;
      const path = manifest.pathOf({ name });
      if ((await withFile(manifest.disk.open(path, 'read'), (file) => file.size())) > FIRST_GROUP_AT) {
        throw new DamagedFile(manifest.path, `is older than ${path}`);
      }
    }
  }

  private async dropDamagedSnapshots(): Promise<void> {
    const { contents, logStart } = this.manifest;
    for (let snapshot; (snapshot = contents.snapshots.at(-1)); contents.snapshots.pop()) {
      try {
        if (!this.present.has(snapshot.name)) throw this.missing(snapshot);
        const chunks = readChunks(this.manifest, snapshot);
        while (!(await chunks.next()).done);
        break;
      } catch (error) {
        const older = contents.snapshots.at(-2)?.zxid ?? 0;
        if (!(error instanceof DamagedFile) || older < logStart || older === snapshot.zxid) throw error;
        this.warn(`${error.message}; replaying the log from zxid ${showZxid(older)} instead`);
      }
    }
    contents.snapshots = contents.snapshots.filter(({ name }) => this.present.has(name));
  }

  private async checkSegment(segment: Segment, from: Zxid, newest: boolean): Promise<void> {
    const path = this.manifest.pathOf(segment);
    await withFile(this.manifest.disk.open(path, newest ? 'update' : 'read'), async (file) => {
      const reader = new SegmentReader(file, path, segment);
      await reader.seek(from);
      let last: StoredGroup | null = null;
      while (newest || reader.position < segment.end) {
        const group = await reader.nextIfWhole();
        if (!group) break;
        last = group;
        if (reader.position > from) this.bytesSinceSnapshot += group.length;
        this.committed = Math.max(this.committed, newest ? group.committed : Math.min(group.committed, segment.end));
      }
      if (reader.position < segment.end) throw reader.damage();
      if (!newest) return;

      if (await reader.hasTornTail()) {
        this.warn(
          `${path} ends in a write that never finished; dropped what follows zxid ${showZxid(reader.position)}`,
        );
      }
      // The last write may have got no further than the page cache. A sync would not do: after a failed one, Linux
      // marks the pages clean.
      if (last && reader.position > segment.end) await file.write(last.offset, [last.bytes]);
      segment.end = reader.position;
    });
  }

  private missing(file: { name: string }): DamagedFile {
    return new DamagedFile(this.manifest.pathOf(file), 'is missing');
  }
}
