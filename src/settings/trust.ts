import { randomBytes } from 'node:crypto';
import { isLoopback, showAddress } from './addresses.js';
import type { Settings } from './settings.js';
import { StartupError } from './startup-error.js';

export const LOOPBACK_NETWORKS = ['127.0.0.0/8', '::1/128'];

async function beyondLoopback<Place extends { host: string }>(places: readonly Place[]): Promise<Place | undefined> {
  const local = await Promise.all(places.map(({ host }) => isLoopback(host)));
  return places.find((_, i) => !local[i]);
}

async function missingNetworks({ values, clientListeners }: Settings): Promise<string[]> {
  const open = values.trustedNetworks ? undefined : await beyondLoopback(clientListeners);
  if (!open) return [];
  return [
    `# The ZooKeeper port ${showAddress(open.host, open.port)} is open beyond loopback. List the networks whose clients`,
    '# need no account, such as 10.0.0.0/8, or write none. Or keep it local with clientPortAddress=127.0.0.1.',
    `trustedNetworks=${LOOPBACK_NETWORKS.join(',')}`,
  ];
}

async function missingSecret({ replica, listenOnAllAddresses }: Settings): Promise<string[]> {
  if (replica.clusterSecret !== null || replica.members.length === 0) return [];
  const remote = await beyondLoopback(replica.members);
  if (!remote && !listenOnAllAddresses) return [];
  const cause = remote ? `server.${remote.id} is at ${remote.host}` : 'quorumListenOnAllIPs opens the peer ports';
  return [
    `# ${cause}, so members must prove that they belong. Use the same secret on all of them.`,
    `clusterSecret=${randomBytes(24).toString('hex')}`,
  ];
}

/** ZooKeeper trusts whoever reaches its ports. Zabra makes the operator say whom to trust. */
export async function requireTrustSettings(settings: Settings): Promise<void> {
  const lines = [...(await missingNetworks(settings)), ...(await missingSecret(settings))];
  if (lines.length === 0) return;
  throw new StartupError(`These settings do not say whom to trust. Add to zoo.cfg:\n\n${lines.join('\n')}`);
}
