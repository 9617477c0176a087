import { once } from 'node:events';
import type { Server } from 'node:http';
import { afterAll, beforeAll, expect, jest, test } from '@jest/globals';
import Provider from 'oidc-provider';
import { Ensemble, type Member } from '../../support/ensemble.js';
import { auditEntries, CookieJar, ok, PASSWORD, putAccount } from './support.js';

const CLIENT = { id: 'zabra', secret: 'a secret: with + and %' };

/** The provider's users, by subject. */
const users: Record<string, { preferred_username: string; groups?: string[] }> = {};

let first: Member;
let second: Member;
let server: Server;

beforeAll(async () => {
  // The provider warns of each development default that it runs with.
  for (const level of ['warn', 'info'] as const) jest.spyOn(console, level).mockImplementation(() => {});
  const ensemble = await Ensemble.create({ voters: 2 });
  [first, second] = ensemble.members;
  const port = await ensemble.ports.take();
  const issuer = `http://127.0.0.1:${port}`;
  const provider = new Provider(issuer, {
    clients: [
      { client_id: CLIENT.id, client_secret: CLIENT.secret, redirect_uris: [`${first.url}/v1/auth/oidc/callback`] },
    ],
    claims: { openid: ['sub'], profile: ['preferred_username', 'groups'] },
    pkce: { required: () => true },
    findAccount: (_context: unknown, sub: string) => ({ accountId: sub, claims: () => ({ sub, ...users[sub] }) }),
  });
  await once((server = provider.listen(port, '127.0.0.1')), 'listening');
  const settings = { 'oidc.issuer': issuer, 'oidc.clientId': CLIENT.id, 'oidc.clientSecret': CLIENT.secret };
  for (const member of ensemble.members) Object.assign(member.settings, settings, { publicUrl: first.url });
  await ensemble.start();
  await ok(first.http('PUT', '/v1/groups/%2Fplatform%20team', { body: { grants: [{ role: 'editor' }] } }));
});

afterAll(() => void server.close().closeAllConnections());

/** Goes through the provider's pages as a browser would, and gives the path that it is sent back to. */
async function visitProvider(browser: CookieJar, subject: string, next = '/console/audit'): Promise<string> {
  const start = await browser.http(second, 'GET', `/v1/auth/oidc/start?next=${encodeURIComponent(next)}`);
  let url = new URL(start.headers.get('location')!);
  const atProvider = new CookieJar();
  const prompts = ['login', 'consent'];
  while (url.origin !== first.url) {
    const form = url.pathname.startsWith('/interaction') && { prompt: prompts.shift()!, login: subject };
    const request = form ? { method: 'POST', body: new URLSearchParams(form) } : {};
    const response = await fetch(url, { ...request, redirect: 'manual', headers: { cookie: atProvider.header } });
    if (!response.headers.has('location')) throw new Error(await response.text());
    atProvider.keep(response);
    url = new URL(response.headers.get('location')!, url);
  }
  return url.pathname + url.search;
}

async function comeBack(browser: CookieJar, callback: string) {
  const landing = (await browser.http(first, 'GET', callback)).headers.get('location')!;
  const me = await browser.http(second, 'GET', '/v1/auth/me');
  const error = new URL(landing, first.url).searchParams.get('signInError');
  return { browser, landing, error, me: me.status === 200 ? me.json : null };
}

async function signIn(subject: string, next?: string) {
  const browser = new CookieJar();
  return comeBack(browser, await visitProvider(browser, subject, next));
}

test("a sign-in begun on one member ends on another, with its groups' roles", async () => {
  expect(await ok(first.http('GET', '/v1/auth/methods', { token: null }))).toEqual({ oidc: true });
  users.one = { preferred_username: 'Engineer', groups: ['/platform team', 'canteen'] };
  const { browser, landing, me } = await signIn('one');
  expect(landing).toBe('/console/audit');
  expect(me).toMatchObject({ name: 'engineer', kind: 'oidc', grants: [{ role: 'editor' }] });
  await ok(browser.http(second, 'PUT', '/v1/config/default/by-sso', 'x'));
  const actions = (await auditEntries(first, 'actor=engineer')).map(({ action }) => action);
  expect(actions).toEqual(['config.publish', 'auth.sign-in', 'account.create']);
});

test("a provider's user gets no token that outlasts 90 days, not even from an administrator", async () => {
  const body = { account: 'engineer', name: 'script' };
  const endless = await first.http('POST', '/v1/tokens', { body: { ...body, expiresAt: null } });
  expect([endless.status, endless.json.detail]).toEqual([400, expect.stringContaining('single sign-on')]);
  await ok(first.http('POST', '/v1/tokens', { body }));
});

test('a group loses its role at once, and a user who left the group loses it at the next sign-in', async () => {
  const setGrants = (grants: object[]) => ok(first.http('PUT', '/v1/groups/on-call', { body: { grants } }));
  await setGrants([{ role: 'editor' }]);
  users.two = { preferred_username: 'responder', groups: ['on-call'] };
  const { browser } = await signIn('two');
  await setGrants([{ role: 'viewer' }]);
  expect((await browser.http(second, 'PUT', '/v1/config/default/x', 'x')).status).toBe(403);
  await ok(browser.http(second, 'GET', '/v1/cluster'));

  users.two = { preferred_username: 'renamed' };
  expect((await signIn('two')).me).toMatchObject({ name: 'responder', grants: [] });
  expect((await browser.http(second, 'GET', '/v1/cluster')).status).toBe(403);
  await putAccount(first, 'responder', { disabled: true });
  expect(await signIn('two')).toMatchObject({ me: null, error: expect.stringContaining('disabled') });
});

test.each([
  ['admin', 'another account'],
  ['ADMIN', 'another account'],
  ['anonymous', 'another account'],
  ['engineer', 'another account'],
  ['system', 'reserved'],
  ['two words', 'oidc.usernameClaim'],
])('another user who takes the name %j gets no account', async (name, cause) => {
  users.three = { preferred_username: name, groups: ['/platform team'] };
  expect(await signIn('three')).toMatchObject({ me: null, error: expect.stringContaining(cause) });
});

test("a user in no mapped group gets no account, and a provider's user no password", async () => {
  users.four = { preferred_username: 'visitor', groups: ['canteen'] };
  expect(await signIn('four')).toMatchObject({ me: null, error: expect.stringContaining('None of the groups') });
  expect((await first.http('GET', '/v1/accounts/visitor')).status).toBe(404);
  expect((await first.http('PUT', '/v1/accounts/engineer', { body: { password: PASSWORD } })).status).toBe(409);
});

test("the provider's answer works once, in the browser that asked, and leads only to the console", async () => {
  const [asker, bystander, replayer] = [new CookieJar(), new CookieJar(), new CookieJar()];
  const callback = await visitProvider(asker, 'one', '//127.0.0.1:1/console/');
  replayer.cookies.set('zabra_oidc', asker.cookies.get('zabra_oidc')!);
  expect((await comeBack(bystander, callback)).me).toBeNull();
  await bystander.http(second, 'GET', '/v1/auth/oidc/start');
  expect(await comeBack(bystander, callback)).toMatchObject({ me: null, error: expect.stringContaining('state') });
  expect(await comeBack(asker, callback)).toMatchObject({ landing: '/console/', me: { name: 'engineer' } });
  expect(await comeBack(replayer, callback)).toMatchObject({
    me: null,
    error: expect.stringContaining('invalid_grant'),
  });
});
