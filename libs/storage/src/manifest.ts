import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import type { Zxid } from '#base';
import { withFile, type Disk } from './disk.js';
import { checkSignature, DamagedFile, signatureOf } from './file-format.js';
import type { StorageOptions } from './storage.js';

export const MANIFEST_NAME = 'manifest';
const DATA_FILE_NAME = /^(\d{8,})-[0-9a-f]+\.(log|snapshot)$/;

/** A log file. It holds the batches after `start`; bytes after the batch that ends at `end` mean nothing. */
export interface Segment {
  readonly name: string;
  /** Random hex that marks this file's group headers. No client ever sees it, so no stored value can pass for one. */
  readonly salt: string;
  readonly start: Zxid;
  /** The newest segment may have grown past the end that was saved. */
  end: Zxid;
}

export interface Snapshot {
  readonly name: string;
  readonly zxid: Zxid;
  readonly bytes: number;
  readonly checksum: number;
}

interface Contents {
  acceptedEpoch: number;
  currentEpoch: number;
  lineage: number;
  /** The log up to here was found damaged, and is not read again. */
  unreadableUpTo: Zxid;
  /** Both lists are oldest first. */
  segments: Segment[];
  snapshots: Snapshot[];
}

/** The number that orders a log or snapshot file among all others; null for a file that is not ours. */
export function serialOf(name: string): number | null {
  const match = DATA_FILE_NAME.exec(name);
  return match && Number(match[1]);
}

/**
 * Names the files that count. Replacing it is the one step by which a log is cut, a snapshot kept or installed and
 * old files purged, so each of those happens wholly or not at all, and a file that goes missing is noticed.
 * List a file only once it is durable: whoever saves next saves every change made so far.
 */
export class Manifest {
  contents: Contents = {
    acceptedEpoch: 0,
    currentEpoch: 0,
    lineage: 0,
    unreadableUpTo: 0,
    segments: [],
    snapshots: [],
  };
  lastSerial = 0;
  readonly path: string;
  /** The last save that was asked for. */
  saving = Promise.resolve();

  constructor(
    readonly disk: Disk,
    readonly options: StorageOptions,
  ) {
    this.path = join(options.snapshotDir, MANIFEST_NAME);
  }

  pathOf({ name }: { name: string }): string {
    return join(name.endsWith('.log') ? this.options.logDir : this.options.snapshotDir, name);
  }

  newName(kind: 'log' | 'snapshot', zxid: Zxid): string {
    return `${String(++this.lastSerial).padStart(8, '0')}-${zxid.toString(16)}.${kind}`;
  }

  async load(): Promise<void> {
    const bytes = await withFile(this.disk.open(this.path, 'read'), async (file) => file.read(0, await file.size()));
    const body = bytes.subarray(checkSignature(this.path, 'manifest', bytes));
    const json = body.subarray(body.indexOf('\n') + 1);
    if (!body.equals(withChecksum(json))) throw new DamagedFile(this.path, 'is damaged: it fails its checksum');
    this.contents = JSON.parse(json.toString()) as Contents;
  }

  save(): Promise<void> {
    return (this.saving = this.saving.then(async () => {
      const json = Buffer.from(`${JSON.stringify(this.contents, null, 2)}\n`);
      const draft = `${this.path}.new`;
      const parts = [signatureOf('manifest'), withChecksum(json)];
      await withFile(this.disk.open(draft, 'create'), (file) => file.write(0, parts));
      await this.disk.rename(draft, this.path);
      await this.disk.syncFolder(this.options.snapshotDir);
    }));
  }

  /** Makes the changes at once, saves them, and then removes the files that are no longer listed. */
  async replace(changes: Partial<Contents>): Promise<void> {
    const before = this.files;
    Object.assign(this.contents, changes);
    const kept = new Set(this.files);
    await this.save();
    for (const file of before) if (!kept.has(file)) await this.disk.remove(this.pathOf(file));
  }

  get logStart(): Zxid {
    return Math.max(this.contents.segments[0]?.start ?? 0, this.contents.unreadableUpTo);
  }

  get files(): (Segment | Snapshot)[] {
    return [...this.contents.segments, ...this.contents.snapshots];
  }
}

const withChecksum = (json: Buffer): Buffer => Buffer.concat([Buffer.from(`${crc32(json)}\n`), json]);
