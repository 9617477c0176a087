import type { X509Certificate } from 'node:crypto';
import { lookup, lookupService } from 'node:dns/promises';
import { isIP } from 'node:net';
import { createSecureContext, getCiphers, type SecureVersion, type TlsOptions, type TLSSocket } from 'node:tls';
import ipaddr from 'ipaddr.js';
import { readKeyStore, readTrustStore, type Store } from './key-store.js';
import type { Values } from './keys.js';
import type { PeerTls } from './settings.js';
import { readSettingsFile } from './sources.js';
import { StartupError } from './startup-error.js';

type Prefix = 'ssl.' | 'ssl.quorum.';

const VERSIONS: readonly SecureVersion[] = ['TLSv1.2', 'TLSv1.3'];

function storeOf(values: Values, name: `${Prefix}${'keyStore' | 'trustStore'}`): Store {
  return {
    name,
    location: values[`${name}.location`],
    password: values[`${name}.password`],
    passwordPath: values[`${name}.passwordPath`],
    type: values[`${name}.type`],
  };
}

function allowedVersions(values: Values, prefix: Prefix): SecureVersion[] {
  const listed =
    values[`${prefix}enabledProtocols`] ?? (values[`${prefix}protocol`] === 'TLSv1.3' ? ['TLSv1.3'] : VERSIONS);
  return VERSIONS.filter((version) => listed.includes(version));
}

/** `TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256` in Java is `ECDHE-RSA-AES128-GCM-SHA256` in OpenSSL. TLS 1.3 has one name. */
function openSslName(suite: string): string {
  if (!suite.includes('_WITH_')) return suite;
  return suite
    .replace(/^TLS_(RSA_WITH_)?/, '')
    .replace(/WITH_|CBC_|(?<=POLY1305)_SHA256/g, '')
    .replace('AES_', 'AES')
    .replaceAll('_', '-');
}

function versionsAndCiphers(values: Values, prefix: Prefix): Pick<TlsOptions, 'minVersion' | 'maxVersion' | 'ciphers'> {
  const known = getCiphers();
  const suites = values[`${prefix}ciphersuites`]?.map(openSslName).filter((name) => known.includes(name.toLowerCase()));
  // OpenSSL would use its default suites for a version that the list has none for.
  const versions = allowedVersions(values, prefix).filter(
    (version) => suites?.some((name) => name.startsWith('TLS_') === (version === 'TLSv1.3')) ?? true,
  );
  if (versions.length === 0) {
    const keys = `${prefix}protocol, ${prefix}enabledProtocols and ${prefix}ciphersuites`;
    throw new StartupError(`${keys} leave no cipher suite of TLSv1.2 or TLSv1.3 to use. Allow one.`);
  }
  return { minVersion: versions[0], maxVersion: versions.at(-1), ciphers: suites?.join(':') };
}

function checked(options: TlsOptions, keys: string): TlsOptions {
  try {
    createSecureContext(options);
    return options;
  } catch (error) {
    throw new StartupError(`${keys} cannot be used for TLS: ${(error as Error).message}.`);
  }
}

async function serverOptions(values: Values, prefix: Prefix): Promise<TlsOptions> {
  const clientAuth = values[`${prefix}clientAuth`];
  const verifiesOthers = clientAuth !== 'none' || prefix === 'ssl.quorum.';
  const options = {
    ...(await readKeyStore(storeOf(values, `${prefix}keyStore`))),
    ...versionsAndCiphers(values, prefix),
    ca: verifiesOthers ? await readTrustStore(storeOf(values, `${prefix}trustStore`)) : undefined,
    requestCert: clientAuth !== 'none',
    rejectUnauthorized: clientAuth === 'need',
    handshakeTimeout: values[`${prefix}handshakeDetectionTimeoutMillis`],
  };
  return checked(options, `The ${prefix}* settings`);
}

export const readClientTls = (values: Values): Promise<TlsOptions> => serverOptions(values, 'ssl.');

const names = (certificate: X509Certificate, host: string): boolean =>
  (isIP(host) ? certificate.checkIP(host) : certificate.checkHost(host)) !== undefined;

/** One authority often signs for members and clients alike, and a client's certificate must not open a peer port. */
async function namesMember(socket: TLSSocket, hosts: readonly string[]): Promise<boolean> {
  const certificate = socket.getPeerX509Certificate();
  if (!certificate || !socket.remoteAddress) return false;
  const address = ipaddr.process(socket.remoteAddress).toString();
  if ([address, ...hosts].some((host) => names(certificate, host))) return true;
  // A member that joined through reconfig is in no server line here.
  try {
    const { hostname } = await lookupService(address, 0);
    if (!names(certificate, hostname)) return false;
    return (await lookup(hostname, { all: true })).some((found) => found.address === address);
  } catch {
    return false;
  }
}

export async function readPeerTls(values: Values, hosts: readonly string[]): Promise<PeerTls> {
  const server = await serverOptions(values, 'ssl.quorum.');
  const checksServer = values['ssl.quorum.hostnameVerification'];
  const checksClient = checksServer && values['ssl.quorum.clientHostnameVerification'] && server.rejectUnauthorized;
  return {
    server,
    client: {
      secureContext: createSecureContext(server),
      rejectUnauthorized: true,
      ...(!checksServer && { checkServerIdentity: () => undefined }),
    },
    admits: async (socket) => !checksClient || namesMember(socket, hosts),
  };
}

export function readHttpsTls(values: Values): TlsOptions | null {
  const { 'https.certFile': certFile, 'https.keyFile': keyFile } = values;
  if (!certFile && !keyFile) return null;
  if (!certFile || !keyFile)
    throw new StartupError('HTTPS needs both https.certFile and https.keyFile. Set the other.');
  const pair = { cert: readSettingsFile(certFile, 'https.certFile'), key: readSettingsFile(keyFile, 'https.keyFile') };
  return checked(pair, 'https.certFile and https.keyFile');
}
