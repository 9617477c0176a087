import { connect } from 'node:tls';
import { beforeAll, expect, test } from '@jest/globals';
import { Agent, fetch } from 'undici';
import { ErrorCode } from '#protocol';
import { Authority } from '../../support/certificates.js';
import { Ensemble, eventually, runZabra, type Member } from '../../support/ensemble.js';
import { passSasl } from '../../support/sasl.js';
import { scratchFolder, writeInto } from '../../support/scratch.js';
import { connectWire, requests, type WireClient } from '../../support/wire-client.js';
import { auditEntries, connectAs, enrol, ok, putAccount } from './support.js';

const JAAS = `Server { org.apache.zookeeper.server.auth.DigestLoginModule required
  user_billing="secret" user_unknown="secret"; };`;

const folder = scratchFolder();
const authority = new Authority(folder);
// Its certificate does not name the address that it listens on.
const server = authority.issue('member', ['zabra.example']);

let member: Member;

const connectWithCertificate = (name: string) => {
  const { key, cert } = authority.issue(name);
  const port = Number(member.settings.secureClientPort);
  return connectWire(connect({ host: '127.0.0.1', port, servername: 'zabra.example', ca: authority.cert, key, cert }));
};

async function readable(client: WireClient): Promise<string[]> {
  const paths = ['/', '/billing', '/orders'];
  const replies = await Promise.all(paths.map((path) => client.send(requests.getData(path))));
  return paths.filter((_, index) => replies[index].error === ErrorCode.Ok);
}

beforeAll(async () => {
  const ensemble = await Ensemble.create();
  [member] = ensemble.members;
  Object.assign(member.settings, {
    trustedNetworks: '192.0.2.0/24',
    secureClientPort: await ensemble.ports.take(),
    secureClientPortAddress: '127.0.0.1',
    'ssl.keyStore.location': server.storeFile,
    'ssl.trustStore.location': authority.certFile,
    'java.security.auth.login.config': writeInto(folder, 'jaas.conf', JAAS),
  });
  await ensemble.start();
  const admin = await connectAs(member, 'admin', member.adminToken);
  for (const name of ['billing', 'orders']) {
    await admin.create(`/${name}`);
    await putAccount(member, name, { grants: [{ role: 'viewer', znode: `/${name}` }] });
  }
});

test('a token, a JAAS user and a certificate each act as their account, and no more', async () => {
  const { token } = await enrol(member, 'both', [{ role: 'viewer' }], {
    scope: [{ role: 'viewer', znode: '/orders' }],
  });
  expect(await readable(await connectAs(member, 'both', token))).toEqual(['/orders']);

  const billing = await connectWire(member.clientPort);
  await passSasl(billing, 'billing', 'secret');
  expect(await readable(billing)).toEqual(['/billing']);

  const orders = await connectWithCertificate('orders');
  expect(await readable(orders)).toEqual(['/orders']);
  await ok(member.http('DELETE', '/v1/accounts/orders'));
  await orders.closed;
});

test('a client from outside the trusted networks that proves no account gets nothing, and is dropped', async () => {
  const jaasUser = await connectWire(member.clientPort);
  await passSasl(jaasUser, 'unknown', 'secret');
  const strangers = [
    jaasUser,
    await connectWire(member.clientPort),
    await connectAs(member, 'admin', 'a guess'),
    await connectWithCertificate('x,CN=admin'),
  ];
  for (const stranger of strangers) expect(await readable(stranger)).toEqual([]);
  await Promise.all(strangers.map(({ closed }) => closed));
  await eventually(async () => {
    const details = (await auditEntries(member, 'door=zookeeper&outcome=refused')).map(({ detail }) => detail);
    expect(details).toContainEqual(expect.stringContaining('did not authenticate in time'));
  });
});

test('an operation that no grant covers is audited', async () => {
  const { token } = await enrol(member, 'narrow', [{ role: 'viewer', znode: '/orders' }]);
  expect(await readable(await connectAs(member, 'narrow', token))).toEqual(['/orders']);
  await eventually(async () => {
    expect(await auditEntries(member, 'actor=narrow&action=auth.request')).toMatchObject([
      { outcome: 'refused', door: 'zookeeper', token: 'test', address: '127.0.0.1' },
    ]);
  });
});

test('wrong SASL responses are audited and then throttled', async () => {
  const passes = async (name: string, password: string) => {
    const client = await connectWire(member.clientPort);
    return passSasl(client, name, password).then(
      () => true,
      () => false,
    );
  };
  const guesses = Array.from({ length: 60 }, (_, index) => passes(index % 2 ? 'billing' : 'mistyped', 'a guess'));
  expect(await Promise.all(guesses)).not.toContain(true);
  await eventually(async () => {
    const entries = await auditEntries(member, 'outcome=refused&search=sasl');
    expect(new Set(entries.map(({ actor, detail }) => `${actor}: ${detail}`))).toEqual(
      new Set([
        'billing: The SASL response is wrong',
        '(unknown): The SASL response is wrong',
        '(unknown): Too many wrong SASL responses',
      ]),
    );
  });
  await eventually(() => passes('billing', 'secret'));
});

test('over HTTPS the cookie is secure, and the command line knows the member by its certificate', async () => {
  await member.stop();
  Object.assign(member.settings, { 'https.certFile': server.certFile, 'https.keyFile': server.keyFile });
  await member.start();
  const [, password] = /Password +(\w+)/.exec((await runZabra(['recover-login', member.configFile])).output)!;
  const { status, headers } = await fetch(`https://127.0.0.1:${member.httpPort}/v1/auth/sign-in`, {
    method: 'POST',
    body: JSON.stringify({ username: 'admin', password }),
    headers: { 'zabra-console': '1' },
    dispatcher: new Agent({ connect: { ca: authority.cert, servername: 'zabra.example' } }),
  });
  expect([status, headers.getSetCookie()[0]]).toEqual([200, expect.stringContaining('; Secure')]);
});
