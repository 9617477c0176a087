import { statSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { ZOOKEEPER_FOLDER } from '../settings/data-folder.js';
import { loadSettings } from '../settings/load.js';
import type { Settings } from '../settings/settings.js';
import { entriesOfFile } from '../settings/sources.js';
import { parseValues } from '../settings/values.js';
import { ImportError } from './import-error.js';
import type { ZooKeeperFolders } from './zookeeper-files.js';

export interface Places {
  /** ZooKeeper's `dataDir` or its `zoo.cfg`. */
  readonly from: string;
  readonly dataLogDir?: string;
  /** Zabra's `dataDir` or its `zoo.cfg`. By default the same as ZooKeeper's. */
  readonly into?: string;
}

const isSettingsFile = (path: string): boolean =>
  statSync(path, { throwIfNoEntry: false })?.isFile() ?? path.endsWith('.cfg');

/** People often name the folder that the files are in. */
const aboveVersionFolder = (path: string): string =>
  basename(resolve(path)) === ZOOKEEPER_FOLDER ? dirname(resolve(path)) : resolve(path);

function foldersInFile(file: string): ZooKeeperFolders {
  // The rest may be ZooKeeper's alone, if Zabra is to have another file.
  const entries = entriesOfFile(file, 'the settings file').filter(({ name }) => /^data(Log)?Dir$/.test(name));
  const { dataDir, dataLogDir } = parseValues(entries).values;
  if (!dataDir) throw new ImportError(`${file} does not set dataDir.`);
  return { dataDir, dataLogDir: dataLogDir ?? dataDir };
}

export function sourceOf({ from, dataLogDir }: Places): ZooKeeperFolders {
  const dataDir = aboveVersionFolder(from);
  const folders = isSettingsFile(from) ? foldersInFile(from) : { dataDir, dataLogDir: dataDir };
  return dataLogDir ? { ...folders, dataLogDir: aboveVersionFolder(dataLogDir) } : folders;
}

/** The settings that `zabra serve` will have, as far as they place its files. */
export async function targetOf(places: Places, environment: NodeJS.ProcessEnv): Promise<Settings> {
  const place = places.into ?? places.from;
  const file = isSettingsFile(place) ? place : undefined;
  const definitions = file ? [] : [`dataDir=${aboveVersionFolder(place)}`];
  if (places.dataLogDir && !places.into) definitions.push(`dataLogDir=${aboveVersionFolder(places.dataLogDir)}`);
  return (await loadSettings({ file, environment, definitions })).settings;
}
