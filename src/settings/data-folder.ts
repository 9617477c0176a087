import { accessSync, constants, existsSync, mkdirSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Settings } from './settings.js';
import { shellCommand } from './shell-command.js';
import { StartupError } from './startup-error.js';

/** Zabra keeps to this folder inside `dataDir` and `dataLogDir`, beside ZooKeeper's `version-2`. */
export const OWN_FOLDER = 'zabra';

const namesIn = (folder: string): string[] => (existsSync(folder) ? readdirSync(folder) : []);

const holdsZooKeeperData = (folder: string): boolean =>
  namesIn(join(folder, 'version-2')).some((name) => /^(snapshot|log)\./.test(name));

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
export function refuseZooKeeperData({ dataDir, values }: Settings): void {
  const foreign = [dirname(dataDir), values.dataLogDir].find((folder) => folder && holdsZooKeeperData(folder));
  if (!foreign || namesIn(dataDir).length > 0) return;
  const remedy = `Load it with: ${shellCommand(['zabra', 'import', 'zookeeper', dirname(dataDir)])}`;
  throw new StartupError(`${foreign} holds ZooKeeper's data and none of Zabra's; nothing was changed. ${remedy}`);
}

export function prepareDataFolders(settings: Settings): void {
  refuseZooKeeperData(settings);
  createWritable(settings.dataDir, 'dataDir');
  createWritable(dirname(settings.storage.logDir), 'dataLogDir');
}
