import { join, resolve } from 'node:path';
import type { ReplicaOptions } from '#replica';
import type { StorageOptions } from '#storage';
import { fourLetterWords, isSuperUserLine, readClientOptions, saslNotes } from './client-options.js';
import { OWN_FOLDER } from './data-folder.js';
import { dynamicEntries, type Ensemble, isServerLine, readEnsemble } from './ensemble.js';
import { idleKeyNotes, judgeForeignKeys } from './foreign-keys.js';
import type { Values } from './keys.js';
import { readListeners } from './listeners.js';
import type { OidcSettings, Settings } from './settings.js';
import { entriesOfDefinitions, entriesOfEnvironment, entriesOfFile, type Entry } from './sources.js';
import { StartupError } from './startup-error.js';
import { readPeerTls } from './tls.js';
import { LOOPBACK_NETWORKS, readClusterSecret } from './trust.js';
import { parseValues, repeatedKeyNotes } from './values.js';

/** A later source wins over an earlier one. */
export interface SettingsSources {
  readonly file?: string | undefined;
  readonly environment?: NodeJS.ProcessEnv;
  /** `key=value`, from flags. */
  readonly definitions?: readonly string[];
}

export interface LoadedSettings {
  readonly settings: Settings;
  /** What the log should say once about settings that have no effect. */
  readonly notes: readonly string[];
}

const SNAPSHOTS_RETAINED_MIN = 3;

function replicaOptions(values: Values, { id, members }: Ensemble, others: readonly Entry[]): ReplicaOptions {
  return {
    id,
    members,
    reconfigEnabled: values.reconfigEnabled,
    standaloneEnabled: values.standaloneEnabled,
    clusterSecret: readClusterSecret(values),
    initLimitMs: values.initLimit * values.tickTime,
    syncLimitMs: values.syncLimit * values.tickTime,
    snapCount: values.snapCount,
    counterMax: values.zxidCounterMax,
    containerCheckIntervalMs: values['znode.container.checkIntervalMs'],
    containerMaxPerMinute: values['znode.container.maxPerMinute'],
    tree: {
      skipAcl: values.skipACL,
      extendedTypesEnabled: values.extendedTypesEnabled,
      enforceQuota: values.enforceQuota,
    },
    clients: readClientOptions(values, others.filter(isSuperUserLine)),
  };
}

function storageOptions(values: Values, dataDir: string): StorageOptions {
  return {
    snapshotDir: join(dataDir, OWN_FOLDER, 'snapshots'),
    logDir: join(values.dataLogDir ?? dataDir, OWN_FOLDER, 'log'),
    segmentBytes: values.preAllocSize * 1024,
    snapshotsRetained: Math.max(SNAPSHOTS_RETAINED_MIN, values['autopurge.snapRetainCount']),
  };
}

function oidcSettings(values: Values): OidcSettings | null {
  const { 'oidc.issuer': issuer, 'oidc.clientId': clientId } = values;
  if (!issuer) return null;
  if (!clientId || !values.publicUrl) {
    throw new StartupError(`oidc.issuer needs ${clientId ? 'publicUrl' : 'oidc.clientId'} too. Set it.`);
  }
  return {
    issuer,
    clientId,
    clientSecret: values['oidc.clientSecret'] ?? null,
    usernameClaim: values['oidc.usernameClaim'],
    groupsClaim: values['oidc.groupsClaim'],
    scopes: values['oidc.scopes'],
  };
}

/** A zoo.cfg written for ZooKeeper names no HTTP port, and the members on one host cannot share the default. */
const placeOnHost = ({ members, self }: Ensemble): number =>
  members.filter(({ id, host }) => self && host === self.host && id < self.id).length;

function peerTypeNotes({ peerType }: Values, { self }: Ensemble): string[] {
  const role = self?.role ?? 'participant';
  return peerType && peerType !== role ? [`peerType has no effect: the server lines make this member a ${role}`] : [];
}

/** Reads and checks the settings and the files they name. It changes nothing on disk. */
export async function loadSettings({
  file,
  environment = {},
  definitions = [],
}: SettingsSources): Promise<LoadedSettings> {
  const hasFile = file !== undefined;
  const inFile = hasFile ? entriesOfFile(file, 'the settings file') : [];
  const { values, given, others } = parseValues([
    ...inFile,
    ...entriesOfEnvironment(environment),
    ...entriesOfDefinitions(definitions),
  ]);
  const foreignNotes = judgeForeignKeys(others.filter((entry) => !isServerLine(entry) && !isSuperUserLine(entry)));
  if (hasFile && !values.dataDir) throw new StartupError(`${file} does not set dataDir. Add a line dataDir=<folder>.`);
  const dataDir = values.dataDir ?? resolve('data');
  const dynamic = dynamicEntries(values, others);
  const ensemble = readEnsemble(values, [...others.filter(isServerLine), ...dynamic], dataDir);
  const httpPort = values.httpPort + (given.includes('httpPort') ? 0 : placeOnHost(ensemble));
  const hosts = ensemble.members.map(({ host }) => host);
  const settings: Settings = {
    values,
    dataDir: join(dataDir, OWN_FOLDER),
    secretKeyFile: values.secretKeyFile ?? join(dataDir, 'secret.key'),
    replica: replicaOptions(values, ensemble, others),
    storage: storageOptions(values, dataDir),
    ...(await readListeners({ ...values, httpPort }, ensemble.self, hasFile)),
    peerTls: values.sslQuorum ? await readPeerTls(values, hosts) : null,
    listenOnAllAddresses: values.quorumListenOnAllIPs,
    fourLetterWords: fourLetterWords(values),
    publicUrl: values.publicUrl?.replace(/\/+$/, '') ?? null,
    trustedNetworks: values.trustedNetworks ?? LOOPBACK_NETWORKS,
    adminToken: values.adminToken ?? null,
    redisUrl: values.redisUrl ?? null,
    oidc: oidcSettings(values),
  };
  const notes = [
    ...foreignNotes,
    ...idleKeyNotes(given, values),
    ...repeatedKeyNotes([...inFile, ...dynamic]),
    ...peerTypeNotes(values, ensemble),
    ...saslNotes(values, settings.replica.clients),
  ];
  return { settings, notes };
}
