import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { EPOCH_MAX, epochOf, type Zxid } from '#base';
import { namesIn, ZOOKEEPER_FOLDER } from '../settings/data-folder.js';
import { ImportError } from './import-error.js';

/** Zabra's first leader needs the next one. */
const IMPORTED_EPOCH_MAX = EPOCH_MAX - 1;

/** As in ZooKeeper's settings: each holds a `version-2`. */
export interface ZooKeeperFolders {
  readonly dataDir: string;
  readonly dataLogDir: string;
}

export interface DataFile {
  readonly path: string;
  /** From its name. A snapshot holds all up to this zxid, and a log starts with it. */
  readonly zxid: Zxid;
  /** Changes whenever the file does. */
  readonly stamp: string;
}

export interface ZooKeeperFiles {
  /** Both lists are oldest first. */
  readonly snapshots: readonly DataFile[];
  readonly logs: readonly DataFile[];
  /** 0 for a standalone server. */
  readonly acceptedEpoch: number;
  readonly currentEpoch: number;
}

export function checkEpoch(epoch: number, path: string): void {
  if (epoch <= IMPORTED_EPOCH_MAX) return;
  throw new ImportError(`${path} is of epoch ${epoch}, and Zabra can take over only up to ${IMPORTED_EPOCH_MAX}.`);
}

function listFiles(folder: string, pattern: RegExp): DataFile[] {
  const files = namesIn(folder).flatMap((name) => {
    const hex = pattern.exec(name)?.[1];
    if (hex === undefined) return [];
    const path = join(folder, name);
    const zxid = parseInt(hex, 16);
    checkEpoch(epochOf(zxid), path);
    const { size, mtimeMs } = statSync(path);
    return { path, zxid, stamp: `${size}@${mtimeMs}` };
  });
  return files.sort((a, b) => a.zxid - b.zxid);
}

function readEpoch(path: string): number {
  if (!existsSync(path)) return 0;
  const text = readFileSync(path, 'utf8').trim();
  if (!/^\d+$/.test(text)) throw new ImportError(`${path} is damaged: it must hold only a number.`);
  checkEpoch(Number(text), path);
  return Number(text);
}

export function findZooKeeperFiles({ dataDir, dataLogDir }: ZooKeeperFolders): ZooKeeperFiles {
  const folder = join(dataDir, ZOOKEEPER_FOLDER);
  return {
    snapshots: listFiles(folder, /^snapshot\.([\da-f]+)(\.gz|\.snappy)?$/),
    logs: listFiles(join(dataLogDir, ZOOKEEPER_FOLDER), /^log\.([\da-f]+)$/),
    acceptedEpoch: readEpoch(join(folder, 'acceptedEpoch')),
    currentEpoch: readEpoch(join(folder, 'currentEpoch')),
  };
}
