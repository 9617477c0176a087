import { createPrivateKey, X509Certificate } from 'node:crypto';
import { shellCommand } from './shell-command.js';
import { readSettingsFile, readSettingsText } from './sources.js';
import { StartupError } from './startup-error.js';

/** A file of certificates and perhaps a private key, as the keys under one prefix describe it. */
export interface Store {
  /** The prefix, such as `ssl.keyStore`. */
  readonly name: string;
  readonly location: string | undefined;
  readonly password: string | undefined;
  readonly passwordPath: string | undefined;
  readonly type: string | undefined;
}

/** In PEM, with the key's own certificate first. */
export interface KeyPair {
  readonly key: string;
  readonly cert: string;
}

const JKS_MAGIC = 'feedfeed';
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

function fail({ name, location }: Store, reason: string): never {
  throw new StartupError(`${name}.location ${location} ${reason}.`);
}

/** Returns the store as PEM text, with the password that its key may need. */
async function open(store: Store): Promise<{ pem: string; passphrase: string }> {
  const { name, location, passwordPath, type } = store;
  if (!location)
    throw new StartupError(`${name}.location is not set, and TLS needs it. Name a PEM, PKCS#12 or JKS file.`);
  const bytes = readSettingsFile(location, `${name}.location`);
  const passphrase = passwordPath
    ? readSettingsText(passwordPath, `${name}.passwordPath`).replace(/[\r\n][^]*/, '')
    : (store.password ?? '');
  if (type === 'bcfks') {
    const target = `${location.replace(/\.\w+$/, '')}.p12`;
    const convert = ['keytool', '-importkeystore', '-srckeystore', location, '-destkeystore', target];
    const command = shellCommand([...convert, '-deststoretype', 'PKCS12']);
    throw new StartupError(`${name}.location is in a format that only Java reads. Convert it with: ${command}`);
  }
  // Since Java 9, keytool writes PKCS#12 even into a file named .jks, and Java reads that as the type JKS.
  const isJks = bytes.toString('hex', 0, 4) === JKS_MAGIC;
  const isPem = !isJks && (type ? type === 'pem' : !/\.(p12|pfx|pkcs12|jks)$/i.test(location));
  if (isPem) return { pem: new TextDecoder().decode(bytes), passphrase };
  const toPem = isJks ? (await import('./jks.js')).jksToPem : (await import('./pkcs12.js')).pkcs12ToPem;
  try {
    return { pem: toPem(bytes, passphrase), passphrase };
  } catch (error) {
    const failure = `cannot be opened as ${isJks ? 'JKS' : 'PKCS#12'} (${(error as Error).message})`;
    fail(store, `${failure}. Check ${name}.password and ${name}.type`);
  }
}

function certificatesIn(store: Store, pem: string): X509Certificate[] {
  const blocks = pem.match(CERTIFICATE);
  if (!blocks) fail(store, `holds no certificate. If it is a PKCS#12 file, set ${store.name}.type=PKCS12`);
  try {
    return blocks.map((block) => new X509Certificate(block));
  } catch {
    fail(store, 'holds a damaged certificate');
  }
}

export async function readKeyStore(store: Store): Promise<KeyPair> {
  const { pem, passphrase } = await open(store);
  const certificates = certificatesIn(store, pem);
  if (!pem.includes('PRIVATE KEY-----'))
    fail(store, 'holds no private key. Put the key and its chain in this one file');
  let key;
  try {
    key = createPrivateKey({ key: pem, passphrase });
  } catch {
    fail(store, `holds a private key that cannot be read. Check ${store.name}.password`);
  }
  const own = certificates.find((certificate) => certificate.checkPrivateKey(key));
  if (!own) fail(store, 'holds no certificate for its private key');
  const chain = [own, ...certificates.filter((certificate) => certificate !== own)];
  return { key: key.export({ type: 'pkcs8', format: 'pem' }).toString(), cert: chain.join('') };
}

/** The trusted certificates in PEM. Never empty, which Node would take to mean every public authority. */
export async function readTrustStore(store: Store): Promise<string[]> {
  return certificatesIn(store, (await open(store)).pem).map(String);
}
