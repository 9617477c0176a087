import { accessSync, constants, existsSync, mkdirSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Settings } from './settings.js';
import { shellCommand } from './shell-command.js';
import { StartupError } from './startup-error.js';

/** Zabra keeps to this folder inside `dataDir` and `dataLogDir`, beside ZooKeeper's. */
export const OWN_FOLDER = 'zabra';
export const ZOOKEEPER_FOLDER = 'version-2';
/** Inside Zabra's folder, until the import that writes it is whole. */
export const UNFINISHED_IMPORT = 'importing';

export const namesIn = (folder: string): string[] => (existsSync(folder) ? readdirSync(folder) : []);

const holdsZooKeeperData = (folder: string): boolean =>
  namesIn(join(folder, ZOOKEEPER_FOLDER)).some((name) => /^(snapshot|log)\./.test(name));

export function createWritable(folder: string, key: string): void {
  try {
    mkdirSync(dirname(folder), { recursive: true });
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    accessSync(folder, constants.R_OK | constants.W_OK | constants.X_OK);
  } catch (error) {
    const cause = (error as Error).message.split(',')[0];
    throw new StartupError(`Cannot write in ${folder} (${cause}). Give this user access, or change ${key}.`);
  }
}

/** Starting empty beside ZooKeeper's files would look to every client as if its data had been deleted. */
export function refuseZooKeeperData({ dataDir, storage, values: { dataLogDir } }: Settings): void {
  const foreign = [dirname(dataDir), dataLogDir].find((folder) => folder && holdsZooKeeperData(folder));
  if (!foreign || namesIn(storage.snapshotDir).length > 0) return;
  const places = [dirname(dataDir), ...(dataLogDir ? ['--data-log-dir', dataLogDir] : [])];
  const remedy = `Load it with: ${shellCommand(['zabra', 'import', 'zookeeper', ...places])}`;
  throw new StartupError(`${foreign} holds ZooKeeper's data and none of Zabra's; nothing was changed. ${remedy}`);
}

export function prepareDataFolders(settings: Settings): void {
  if (existsSync(join(settings.dataDir, UNFINISHED_IMPORT))) {
    throw new StartupError(`An import into ${settings.dataDir} has not finished. Wait for it, or run it again.`);
  }
  refuseZooKeeperData(settings);
  createWritable(settings.dataDir, 'dataDir');
  createWritable(dirname(settings.storage.logDir), 'dataLogDir');
}
