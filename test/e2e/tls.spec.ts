import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { connect, type ConnectionOptions } from 'node:tls';
import { ErrorCode, Permission } from '#protocol';
import { Authority, type Identity } from '../support/certificates.js';
import { clientOf, read, write } from '../support/clients.js';
import { Ensemble, type Member, runZabra } from '../support/ensemble.js';
import { passSasl } from '../support/sasl.js';
import { scratchFolder, writeInto } from '../support/scratch.js';
import type { WireClient } from '../support/wire-client.js';

const PASSWORD = 'store-password';
const LOST = { code: ErrorCode.ConnectionLoss };

const folder = scratchFolder();
const authority = new Authority(folder);
const server = authority.issue('member');
const orders = authority.issue('orders', ['orders.example']);
const outsider = new Authority(folder, 'other-authority').issue('outsider');

const JAAS =
  'Server {\r\n org.apache.zookeeper.server.auth.DigestLoginModule required\r\n user_billing="pass word";\r\n};';

let ensemble: Ensemble;
let [one, two, three]: Member[] = [];

// The first member reads PEM and the second PKCS#12. The third is started by the tests.
beforeAll(async () => {
  ensemble = await Ensemble.create({
    voters: 3,
    settings: {
      sslQuorum: true,
      'ssl.quorum.keyStore.location': server.storeFile,
      'ssl.quorum.trustStore.location': authority.certFile,
    },
  });
  [one, two, three] = ensemble.members;
  const [keys, trust] = [authority.writePkcs12('keys', PASSWORD, server), authority.writePkcs12('trust', PASSWORD)];
  for (const member of [one, two]) {
    Object.assign(member.settings, {
      secureClientPort: await ensemble.ports.take(),
      secureClientPortAddress: '127.0.0.1',
    });
  }
  Object.assign(one.settings, {
    'ssl.keyStore.location': server.storeFile,
    'ssl.trustStore.location': authority.certFile,
    'https.certFile': server.certFile,
    'https.keyFile': server.keyFile,
  });
  for (const prefix of ['ssl.', 'ssl.quorum.']) {
    Object.assign(two.settings, {
      [`${prefix}keyStore.location`]: keys,
      [`${prefix}keyStore.password`]: PASSWORD,
      [`${prefix}trustStore.location`]: trust,
      [`${prefix}trustStore.passwordPath`]: writeInto(folder, 'password', `${PASSWORD}\n`),
    });
  }
  Object.assign(two.settings, {
    'ssl.clientAuth': 'want',
    'ssl.enabledProtocols': 'TLSv1.3',
    'java.security.auth.login.config': writeInto(folder, 'jaas.conf', JAAS),
    'enforce.auth.enabled': true,
    'enforce.auth.schemes': 'x509,sasl',
  });
  await ensemble.start([one, two]);
});
afterAll(() => ensemble.close());

function secureClient(member: Member, identity?: Identity, options?: ConnectionOptions): Promise<WireClient> {
  const port = Number(member.settings.secureClientPort);
  const own = identity && { key: identity.key, cert: identity.cert };
  return clientOf(connect({ host: '127.0.0.1', port, ca: authority.cert, ...own, ...options }));
}

test("a client's certificate is an x509 identity on every member", async () => {
  const acl = [{ permissions: Permission.All, scheme: 'x509', id: 'CN=orders' }];
  await (await secureClient(one, orders)).create('/orders', 'for orders only', { acl });
  const elsewhere = await secureClient(two, orders);
  await elsewhere.sync('/orders');
  expect(`${(await elsewhere.getData('/orders')).data}`).toBe('for orders only');
  await expect((await secureClient(one, server)).getData('/orders')).rejects.toMatchObject({ code: ErrorCode.NoAuth });
  await expect((await clientOf(one)).getData('/orders')).rejects.toMatchObject({ code: ErrorCode.NoAuth });
});

test('the secure port refuses no certificate, an untrusted one and a version that is not enabled', async () => {
  await expect(secureClient(one)).rejects.toMatchObject(LOST);
  await expect(secureClient(one, outsider)).rejects.toMatchObject(LOST);
  await secureClient(one, orders, { maxVersion: 'TLSv1.2' });
  await expect(secureClient(two, orders, { maxVersion: 'TLSv1.2' })).rejects.toMatchObject(LOST);
});

test('where certificates are optional, an untrusted one is no identity, and a JAAS user is', async () => {
  const unverified = await secureClient(two, outsider);
  await expect(unverified.getData('/')).rejects.toMatchObject({ code: ErrorCode.AuthRequired });
  await expect(passSasl(await secureClient(two), 'billing', 'wrong')).rejects.toHaveProperty('code');
  const billing = await secureClient(two);
  await passSasl(billing, 'billing', 'pass word');
  expect(await billing.whoAmI()).toContain('sasl:billing');
});

test('the command line reaches a member over HTTPS', async () => {
  expect(one.output).toContain(`https://127.0.0.1:${one.httpPort}/console/`);
  await expect(one.http('GET', '/healthz')).rejects.toThrow();
  const status = await runZabra(['status', one.configFile]);
  expect(status).toEqual({ code: 0, output: expect.stringContaining('leader') });
});

test('a member joins only over TLS, with a trusted certificate that names a member', async () => {
  await write(one, '/shared', 'over TLS');
  const own = three.settings;
  for (const change of [
    { sslQuorum: false },
    { 'ssl.quorum.keyStore.location': outsider.storeFile },
    { 'ssl.quorum.keyStore.location': orders.storeFile },
  ]) {
    three.settings = { ...own, ...change };
    await three.spawn().untilOutput(/waiting for a quorum/);
    expect((await three.http('GET', '/readyz', { token: null })).status).toBe(503);
    expect((await three.http('GET', '/readyz?stale', { token: null })).status).toBe(503);
    await three.kill();
  }
  expect(one.output).toMatch(/WARN.*certificate/);
  three.settings = own;
  await three.start();
  expect(await read(three, '/shared')).toBe('over TLS');
});
