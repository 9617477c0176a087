import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { generateMasterKeyFile } from '../secrets/master-key-file.js';
import { LOOPBACK } from './addresses.js';
import { createWritable, refuseZooKeeperData } from './data-folder.js';
import type { Settings } from './settings.js';
import { StartupError } from './startup-error.js';

const folderOf = (parent: string, id: number): string => join(parent, `member-${id}`);

/** Under other server lines, a majority could form that lacks writes which the old one acknowledged. */
function claimCount(dataDir: string, count: number): void {
  const file = join(dataDir, 'members');
  const earlier = existsSync(file) ? readFileSync(file, 'utf8').trim() : '';
  if (earlier && earlier !== String(count)) {
    throw new StartupError(
      `${dataDir} holds an ensemble of ${earlier}. Use --members ${earlier}, or another --data-dir.`,
    );
  }
  createWritable(dataDir, 'dataDir');
  if (!earlier) writeFileSync(file, `${count}\n`);
}

/** Every user of the machine reaches loopback and sees command lines, so the members get the path of a private file. */
function shareSecret(dataDir: string): string {
  const file = join(dataDir, 'cluster.secret');
  generateMasterKeyFile(file);
  return `clusterSecretFile=${file}`;
}

/**
 * The `key=value` settings that turn a single server's into those of each member of an ensemble on loopback.
 * Member n takes each port plus n - 1, and the peer ports follow the ZooKeeper ports.
 */
export function planLocalMembers(settings: Settings, count: number): string[][] {
  const { values, clientListeners, replica } = settings;
  if (replica.members.length > 0) {
    throw new StartupError('--members writes its own server lines. Remove yours, or leave the flag out.');
  }
  refuseZooKeeperData(settings);
  const dataDir = dirname(settings.dataDir);
  claimCount(dataDir, count);
  const secret = replica.clusterSecret === null ? [shareSecret(dataDir)] : [];
  const ids = Array.from({ length: count }, (_, index) => index + 1);
  const peerPort = Math.max(...clientListeners.map(({ port }) => port)) + count - 1;
  const lines = ids.map((id) => `server.${id}=${LOOPBACK}:${peerPort + id}:${peerPort + count + id}`);
  return ids.map((id) => [
    `myid=${id}`,
    `dataDir=${folderOf(dataDir, id)}`,
    ...(values.dataLogDir ? [`dataLogDir=${folderOf(values.dataLogDir, id)}`] : []),
    ...clientListeners.map(({ port, tls }) => `${tls ? 'secureClientPort' : 'clientPort'}=${port + id - 1}`),
    `secretKeyFile=${settings.secretKeyFile}`,
    `httpPort=${values.httpPort + id - 1}`,
    ...(values.dnsPort ? [`dnsPort=${values.dnsPort + id - 1}`] : []),
    ...secret,
    ...lines,
  ]);
}
