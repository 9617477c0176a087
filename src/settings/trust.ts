import { randomBytes } from 'node:crypto';
import { isLoopback, showAddress } from './addresses.js';
import { SECRET_LENGTH_MIN, type Values } from './keys.js';
import type { Settings } from './settings.js';
import { readSettingsText } from './sources.js';
import { StartupError } from './startup-error.js';

export const LOOPBACK_NETWORKS = ['127.0.0.0/8', '::1/128'];

const OPEN_PEER_PORTS =
  'No clusterSecret is set, so any user of this machine can pose as a member and read or change everything';

export function readClusterSecret({ clusterSecret, clusterSecretFile }: Values): string | null {
  if (clusterSecretFile === undefined) return clusterSecret ?? null;
  if (clusterSecret !== undefined)
    throw new StartupError('clusterSecret and clusterSecretFile are both set. Remove one.');
  const secret = readSettingsText(clusterSecretFile, 'clusterSecretFile').trim();
  if (secret.length >= SECRET_LENGTH_MIN) return secret;
  throw new StartupError(`The secret in ${clusterSecretFile} must have at least ${SECRET_LENGTH_MIN} characters.`);
}

const lacksSecret = ({ replica }: Settings): boolean => replica.clusterSecret === null && replica.members.length > 0;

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

async function missingSecret(settings: Settings): Promise<string[]> {
  if (!lacksSecret(settings)) return [];
  const { replica, listenOnAllAddresses } = settings;
  const remote = await beyondLoopback(replica.members);
  if (!remote && !listenOnAllAddresses) return [];
  const cause = remote ? `server.${remote.id} is at ${remote.host}` : 'quorumListenOnAllIPs opens the peer ports';
  return [
    `# ${cause}, so members must prove that they belong. Use the same secret on all of them.`,
    `clusterSecret=${randomBytes(24).toString('hex')}`,
  ];
}

/** Guesses at a token are not throttled. */
async function refuseGuessableToken({ adminToken, http }: Settings): Promise<void> {
  if (adminToken === null || adminToken.length >= SECRET_LENGTH_MIN || (await isLoopback(http.host))) return;
  throw new StartupError(
    `adminToken must have at least ${SECRET_LENGTH_MIN} characters, because HTTP on ${showAddress(http.host, http.port)} ` +
      'is open beyond loopback. Make one with: openssl rand -hex 24',
  );
}

/** What the log should say once about settings that `requireTrustSettings` lets pass. */
export const trustNotes = (settings: Settings): string[] => (lacksSecret(settings) ? [OPEN_PEER_PORTS] : []);

/** ZooKeeper trusts whoever reaches its ports. Zabra makes the operator say whom to trust. */
export async function requireTrustSettings(settings: Settings): Promise<void> {
  const lines = [...(await missingNetworks(settings)), ...(await missingSecret(settings))];
  if (lines.length === 0) return refuseGuessableToken(settings);
  throw new StartupError(`These settings do not say whom to trust. Add to zoo.cfg:\n\n${lines.join('\n')}`);
}
