import { expect, test } from '@jest/globals';
import { createPrivateKey, X509Certificate } from 'node:crypto';
import { Authority } from '../../test/support/certificates.js';
import { scratchFolder, writeInto } from '../../test/support/scratch.js';
import { loadSettings } from './load.js';

const folder = scratchFolder();
const authority = new Authority(folder);
const server = authority.issue('server');
const keyStore = authority.writePkcs12('keys', 'key-password', server);

async function load(keys: Record<string, string>) {
  const all = { 'keyStore.location': server.storeFile, 'trustStore.location': authority.certFile, ...keys };
  const definitions = ['secureClientPort=2281', ...Object.entries(all).map(([key, value]) => `ssl.${key}=${value}`)];
  return (await loadSettings({ definitions })).settings;
}

const tlsOf = async (keys: Record<string, string> = {}) => (await load(keys)).clientListeners[0].tls!;

test('a secure port alone leaves the plain one closed, and asks for certificates', async () => {
  expect((await load({})).clientListeners).toMatchObject([
    { port: 2281, tls: { requestCert: true, rejectUnauthorized: true, minVersion: 'TLSv1.2', maxVersion: 'TLSv1.3' } },
  ]);
});

test('PKCS#12 and encrypted PEM in any order give the same key, chain and trust', async () => {
  const fromPkcs12 = await tlsOf({
    'keyStore.location': keyStore,
    'keyStore.passwordPath': writeInto(folder, 'password', 'key-password\r\n'),
    'trustStore.location': authority.writePkcs12('trust', 'trust-password'),
    'trustStore.password': 'trust-password',
  });
  const locked = createPrivateKey(server.key).export({
    type: 'pkcs8',
    format: 'pem',
    cipher: 'aes-256-cbc',
    passphrase: 'pem-password',
  });
  const fromPem = await tlsOf({
    'keyStore.location': writeInto(
      folder,
      'locked.pem',
      `\uFEFF${authority.cert}Bag Attributes\n${locked}${server.cert}`,
    ),
    'keyStore.password': 'pem-password',
  });
  expect(fromPkcs12).toEqual(fromPem);
  expect(fromPem.key).toBe(server.key);
  expect(new X509Certificate(fromPem.cert as string).subject).toBe('CN=server');
});

test("Java's names of cipher suites are understood, and rule out a version that has none", async () => {
  const ciphersuites = 'TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256, TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256, NO_SUCH';
  expect(await tlsOf({ ciphersuites })).toMatchObject({
    ciphers: 'ECDHE-RSA-AES128-GCM-SHA256:ECDHE-RSA-CHACHA20-POLY1305',
    maxVersion: 'TLSv1.2',
  });
  expect(await tlsOf({ ciphersuites: 'TLS_AES_256_GCM_SHA384' })).toMatchObject({ minVersion: 'TLSv1.3' });
});

test.each([
  [{ 'keyStore.location': writeInto(folder, 'a.jks', Buffer.from('feedfeed00', 'hex')) }, /cannot be opened as JKS/],
  [{ 'keyStore.type': 'BCFKS' }, /keytool -importkeystore/],
  [{ 'keyStore.location': keyStore, 'keyStore.password': 'wrong' }, /Check ssl.keyStore.password/],
  [{ 'keyStore.location': server.certFile }, /holds no private key/],
  [{ 'keyStore.location': writeInto(folder, 'mixed.pem', server.key + authority.cert) }, /no certificate for its/],
  [{ 'trustStore.location': server.keyFile }, /ssl.trustStore.location .* holds no certificate/],
  [{ enabledProtocols: 'TLSv1,TLSv1.1' }, /no cipher suite of TLSv1.2 or TLSv1.3/],
])('case %# is refused with its cause', async (keys, message) => {
  await expect(load(keys)).rejects.toThrow(message);
});

test('certificates are never checked against the public authorities for want of a trust store', async () => {
  const definitions = ['secureClientPort=2281', `ssl.keyStore.location=${server.storeFile}`];
  await expect(loadSettings({ definitions })).rejects.toThrow(/ssl.trustStore.location is not set/);
  const { settings } = await loadSettings({ definitions: [...definitions, 'ssl.clientAuth=none'] });
  expect(settings.clientListeners[0].tls).toMatchObject({ requestCert: false });
});
