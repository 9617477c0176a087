import { request } from 'node:http';
import { beforeAll, expect, test } from '@jest/globals';
import { CreateMode, ErrorCode } from '#protocol';
import { ROLES } from '../../../src/auth/permissions.js';
import { Ensemble, eventually, type Member } from '../../support/ensemble.js';
import { connectWire, requests } from '../../support/wire-client.js';
import { auditEntries, connectAs, CookieJar, enrol, ok, openStream, PASSWORD, putAccount } from './support.js';

const KEY = '/v1/config/prod/orders/url';
const WATCH = '/v1/watch/prod?config=orders/';
const ZNODE = '/zabra/namespaces/prod/config/orders/url';
const EDITOR = [{ role: 'editor', namespace: 'prod' }];

let ensemble: Ensemble;
let leader: Member;
let followers: Member[];

beforeAll(async () => {
  ensemble = await Ensemble.start({ voters: 3, settings: { reconfigEnabled: true } });
  [leader, followers] = [await ensemble.leader(), await ensemble.followers()];
  await ok(leader.http('PUT', '/v1/namespaces/prod', { body: {} }));
  await ok(leader.http('PUT', KEY, { body: 'first' }));
  await putAccount(leader, 'operator', { password: PASSWORD, grants: EDITOR });
});

test('one member alone prints the first login, and it works on all', async () => {
  const passwords = ensemble.members.flatMap(({ output }) => /password\W+(\w{20})\b/i.exec(output)?.[1] ?? []);
  expect(passwords).toHaveLength(1);
  for (const member of ensemble.members) await ok(new CookieJar().signIn(member, 'admin', passwords[0]));
});

test.each<[string, number, (account: string, id: string) => Promise<unknown>]>([
  ['revoked', 401, (_account, id) => ok(followers[0].http('DELETE', `/v1/tokens/${id}`))],
  ['disabled', 401, (account) => putAccount(followers[0], account, { disabled: true })],
  ['deleted', 401, (account) => ok(followers[0].http('DELETE', `/v1/accounts/${account}`))],
  ['demoted', 403, (account) => putAccount(followers[0], account, { grants: [] })],
])('once %s, a caller is out on every member, stream and connection', async (account, status, takeAway) => {
  const { token, id } = await enrol(leader, account, EDITOR);
  const streams = await Promise.all(ensemble.members.map((member) => openStream(member, WATCH, token)));
  const clients = await Promise.all(ensemble.members.map((member) => connectAs(member, account, token)));
  for (const client of clients) await client.getData(ZNODE, true);

  await takeAway(account, id);
  await ok(leader.http('PUT', KEY, { body: `after ${account}` }));
  for (const member of ensemble.members) {
    expect((await member.http('GET', KEY, { token })).status).toBe(status);
    expect((await member.http('GET', `${KEY}?stale`, { token })).status).toBe(status);
    expect((await member.http('PUT', KEY, { token, body: 'x' })).status).toBe(status);
  }
  for (const { ended, events } of streams) {
    await ended;
    expect(events.map(({ event }) => event)).toEqual(['snapshot', 'end']);
  }
  for (const client of clients) {
    if (status === 401) await client.closed;
    else expect((await client.send(requests.getData(ZNODE))).error).toBe(ErrorCode.NoAuth);
    expect(client.events).toEqual([]);
  }
});

test('a token that expires ends its stream and its connection', async () => {
  const { token } = await enrol(leader, 'brief', EDITOR, { expiresAt: new Date(Date.now() + 4000).toISOString() });
  const [stream, client] = await Promise.all([openStream(leader, WATCH, token), connectAs(leader, 'brief', token)]);
  await Promise.all([stream.ended, client.closed]);
  expect((await leader.http('GET', KEY, { token })).status).toBe(401);
});

test('a member that lags takes a new token and refuses a revoked one', async () => {
  const [lagging] = followers;
  const old = await enrol(leader, 'rotated', [...EDITOR, { role: 'worker' }]);
  // Leaves connections open, so that the requests below are there to be read as soon as the member wakes.
  await Promise.all([1, 2, 3, 4].map(() => ok(lagging.http('GET', KEY, { token: old.token }))));
  lagging.freeze();
  const [{ token }] = await Promise.all([
    ok(leader.http('POST', '/v1/tokens', { body: { account: 'rotated', name: 'next' } })),
    ok(leader.http('DELETE', `/v1/tokens/${old.id}`)),
  ]).catch((error) => {
    lagging.thaw();
    throw error;
  });
  const answers = Promise.all([
    lagging.http('PUT', KEY, { token: old.token, body: 'by the revoked token' }),
    lagging.http('GET', KEY, { token: old.token }),
    lagging.http('GET', `${KEY}?stale`, { token }),
    lagging.http('POST', '/v1/jobs/results', { token: old.token, body: { results: [{ run: 'a.1.1', outcome: 0 }] } }),
  ]);
  const connected = connectAs(lagging, 'rotated', token);
  await ok(leader.http('GET', KEY)).finally(() => lagging.thaw());
  expect((await answers).map(({ status }) => status)).toEqual([401, 401, 200, 401]);
  const client = await connected;
  await client.sync();
  expect(`${(await client.getData(ZNODE)).data}`).not.toContain('revoked token');
});

test("no role alone may change the membership, which takes ZooKeeper's super user", async () => {
  const clients = [await connectWire(followers[0].clientPort)];
  for (const role of Object.keys(ROLES)) {
    clients.push(await connectAs(followers[0], role, (await enrol(leader, role, [{ role }])).token));
  }
  for (const client of clients) {
    expect((await client.send(requests.reconfig({ leaving: `${followers[1].id}` }))).error).toBe(ErrorCode.NoAuth);
  }
});

function guess(member: Member, index: number): Promise<number> {
  // Each comes from another loopback address and names another account, so no throttle spares the hasher.
  const localAddress = process.platform === 'linux' ? `127.0.${1 + (index >> 7)}.${1 + (index & 127)}` : undefined;
  const options = { method: 'POST', localAddress, agent: false, headers: { 'zabra-console': '1' } };
  return new Promise((resolve, reject) => {
    request(`${member.url}/v1/auth/sign-in`, options, (response) => resolve(response.resume().statusCode!))
      .on('error', reject)
      .end(JSON.stringify({ username: index % 2 ? 'operator' : `guess${index}`, password: 'a wrong password' }));
  });
}

test('a flood of sign-ins causes no election, expires no session and keeps no known browser out', async () => {
  const browser = new CookieJar();
  await ok(browser.signIn(leader, 'operator'));
  const { epoch, leaderId } = await ok(leader.http('GET', '/v1/cluster'));
  const clients = await Promise.all(
    ensemble.members.map((member) => connectWire(member.clientPort, { timeoutMs: 4000 })),
  );
  for (const client of clients) await client.create('/flood', '', { mode: CreateMode.EphemeralSequential });

  const statuses: number[] = [];
  const untilMs = performance.now() + 5000;
  let sent = 0;
  const flood = Array.from({ length: 90 }, async (_, lane) => {
    while (performance.now() < untilMs) statuses.push(await guess(ensemble.members[lane % 3], sent++ % 30_000));
  });
  await eventually(() => statuses.includes(429));
  await ok(browser.signIn(leader, 'operator'));
  await ok(followers[0].http('PUT', KEY, { body: 'during the flood' }));
  await Promise.all(flood);

  expect(new Set(statuses)).toEqual(new Set([401, 429]));
  expect(await ok(leader.http('GET', '/v1/cluster'))).toMatchObject({ epoch, leaderId });
  for (const client of clients) expect(await client.getEphemerals('/flood')).toHaveLength(1);
  const [refusal] = await auditEntries(leader, 'action=auth.sign-in&outcome=refused');
  expect(refusal).toMatchObject({ door: 'console', address: expect.stringMatching(/^127\./) });
});

test('a login is good on every member, ends on all, and outlasts the quorum', async () => {
  const [leaving, staying] = [new CookieJar(), new CookieJar()];
  const { password } = await ok(leader.http('POST', '/v1/accounts/night-shift/recovery'));
  for (const browser of [leaving, staying]) await ok(browser.signIn(followers[0], 'night-shift', password));
  const cookie = leaving.header;
  await ok(leaving.http(followers[1], 'POST', '/v1/auth/sign-out'));
  for (const member of ensemble.members) {
    expect((await member.http('GET', KEY, { token: null, headers: { cookie } })).status).toBe(401);
    await ok(staying.http(member, 'GET', KEY));
  }

  const [alone] = followers;
  await Promise.all([leader.kill(), followers[1].kill()]);
  expect(await ok(staying.http(alone, 'GET', '/v1/auth/me'))).toMatchObject({ name: 'night-shift' });
  const stale = await staying.http(alone, 'GET', `${KEY}?stale`);
  expect([stale.status, stale.headers.get('zabra-stale')]).toEqual([200, 'true']);
  expect((await staying.http(alone, 'GET', KEY)).status).toBe(503);
  expect((await alone.http('GET', `${KEY}?stale`, { token: 'zabra_guess' })).status).toBe(401);
});
