import { existsSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Zxid } from '#base';
import { seedStorage } from '#replica';
import { openStorage, type StorageOptions } from '#storage';
import { fileDisk } from '../core/disk/file-disk.js';
import { LOCK_NAME, lockDataFolder } from '../core/disk/folder-lock.js';
import { createWritable, namesIn, UNFINISHED_IMPORT } from '../settings/data-folder.js';
import type { Settings } from '../settings/settings.js';
import { ImportError } from './import-error.js';

export interface Seed {
  readonly zxid: Zxid;
  readonly acceptedEpoch: number;
  readonly currentEpoch: number;
  readonly chunks: Iterable<Buffer>;
}

const logsIn = (logDir: string): string[] => namesIn(logDir).filter((name) => name !== LOCK_NAME);

/** What an interrupted import has left does not count. */
export function refuseOwnData({ dataDir, storage: { logDir } }: Settings): void {
  const harmless = [LOCK_NAME, UNFINISHED_IMPORT, basename(logDir)];
  const holdsData = namesIn(dataDir).some((name) => !harmless.includes(name));
  const holdsLog = logsIn(logDir).length > 0 && !existsSync(join(dataDir, UNFINISHED_IMPORT));
  if (!holdsData && !holdsLog) return;
  const folders = new Set([...(holdsData ? [dataDir] : []), ...(holdsLog ? [dirname(logDir)] : [])]);
  throw new ImportError(`Zabra's data is already in ${[...folders].join(' and ')}. Move it away, or choose --into.`);
}

function writeStorage(options: StorageOptions, { zxid, acceptedEpoch, currentEpoch, chunks }: Seed): Promise<void> {
  return new Promise((resolve, failed) => {
    const ignore = (): void => {};
    openStorage(fileDisk, options, { failed, durable: ignore, warn: ignore })
      .then(async (storage) => {
        await seedStorage(storage, zxid, chunks);
        await storage.saveEpochs(acceptedEpoch, currentEpoch);
        await storage.close();
      })
      .then(resolve, failed);
  });
}

/** Writes under another name, which stops a server from starting. One rename then makes all of it count. */
export async function seedFolder(settings: Settings, seed: Seed): Promise<void> {
  const { dataDir, storage } = settings;
  const draft = join(dataDir, UNFINISHED_IMPORT);
  createWritable(dataDir, '--into');
  createWritable(dirname(storage.logDir), '--into');
  const releases = [dataDir, storage.logDir].map((folder) => lockDataFolder(folder));
  try {
    refuseOwnData(settings);
    for (const name of logsIn(storage.logDir)) rmSync(join(storage.logDir, name));
    for (const name of namesIn(draft)) rmSync(join(draft, name));
    await writeStorage({ ...storage, snapshotDir: draft }, seed);
    await fileDisk.rename(draft, storage.snapshotDir);
    await fileDisk.syncFolder(dataDir);
  } finally {
    for (const release of releases) release();
  }
}
