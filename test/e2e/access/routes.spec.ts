import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { Ensemble, type Member } from '../../support/ensemble.js';
import { auditEntries, CookieJar, enrol, ok, PASSWORD, putAccount } from './support.js';

// Stated here again, so that widening a role or opening a route takes a change in two places.
const VIEWER = ['config:read', 'service:read', 'znode:read', 'cluster:read'];
const SERVICE = [...VIEWER, 'service:register', 'znode:write'];
const EDITOR = [...SERVICE, 'config:write', 'service:operate', 'audit:read'];
const ROLES: Record<string, string[]> = {
  viewer: VIEWER,
  service: SERVICE,
  editor: EDITOR,
  approver: [...VIEWER, 'config:approve', 'audit:read'],
  worker: ['jobs:run'],
  administrator: [
    ...EDITOR,
    'secrets:read',
    'secrets:manage',
    'config:approve',
    'webhooks:manage',
    'namespaces:manage',
    'access:manage',
    'jobs:run',
  ],
};

const PUBLIC = [
  'GET /',
  'GET /console',
  'GET /console/*',
  'GET /console/assets/*',
  'GET /healthz',
  'GET /readyz',
  'GET /v1/auth/methods',
  'GET /v1/auth/oidc/callback',
  'GET /v1/auth/oidc/start',
  'POST /v1/auth/sign-in',
];

/** These decide in their handlers, so each needs a test of its own. */
const SIGNED_IN = [
  'DELETE /v1/tokens/:id',
  'GET /v1/auth/me',
  'GET /v1/namespaces',
  'GET /v1/openapi.json',
  'GET /v1/permissions',
  'GET /v1/tokens',
  'GET /v1/watch/:namespace',
  'GET /v1/watch/:namespace/poll',
  'POST /v1/auth/sign-out',
  'POST /v1/config-reports/:namespace',
  'POST /v1/tokens',
  'PUT /v1/auth/password',
];

const PLANTED = 'planted-value';

interface Route {
  method: string;
  path: string;
  requires: string;
}

let member: Member;
let routes: Route[];

const nameOf = ({ method, path }: Route) => `${method} ${path}`;
const pathOf = ({ path }: Route, name: string) => path.replace(/:\w+|\*/g, name);
const namesOf = (requires: string) =>
  routes.filter((route) => route.requires === requires && route.method !== 'HEAD').map(nameOf);

/** Sends the path exactly as it is written, which `fetch` would not. */
function send(method: string, path: string, headers: Record<string, string> = {}) {
  return new Promise<{ status: number; body: string }>((resolve, reject) => {
    const call = request({ host: '127.0.0.1', port: member.httpPort, method, path, headers }, async (response) => {
      const endless = response.headers['content-type']?.startsWith('text/event-stream');
      resolve({ status: response.statusCode!, body: endless ? `${response.destroy() && ''}` : await text(response) });
    });
    call.on('error', reject).end();
  });
}

beforeAll(async () => {
  [member] = (await Ensemble.start()).members;
  ({ routes } = await ok(member.http('GET', '/v1/permissions')));
  await ok(member.http('PUT', '/v1/config/default/default', { body: PLANTED }));
});

describe('every route', () => {
  test('declares who may call it, and is public or left to its handler only on purpose', async () => {
    const known = [...ROLES.administrator, 'public', 'signed-in'];
    expect(routes.filter(({ requires }) => !known.includes(requires))).toEqual([]);
    expect(namesOf('public').sort()).toEqual(PUBLIC);
    expect(namesOf('signed-in').sort()).toEqual(SIGNED_IN);
    const writesForViewers = routes.filter(
      (route) => !/GET|HEAD/.test(route.method) && VIEWER.includes(route.requires),
    );
    expect(writesForViewers).toEqual([]);

    const { paths } = await ok(member.http('GET', '/v1/openapi.json'));
    const documented = Object.entries<object>(paths).flatMap(([path, operations]) =>
      Object.keys(operations).map((method) => `${method.toUpperCase()} ${path.replace(/\{.*?\}|\*/g, 'x')}`),
    );
    expect(documented.length).toBeGreaterThan(40);
    expect(routes.map((route) => `${route.method} ${pathOf(route, 'x')}`)).toEqual(expect.arrayContaining(documented));
  });

  test('gives a stranger no data and no change, however the request is spelled', async () => {
    const state = () =>
      Promise.all(
        ['/v1/accounts', '/v1/namespaces', '/v1/config/default/default'].map((path) => member.http('GET', path)),
      );
    const before = (await state()).map(({ text }) => text);
    const encoded = (path: string) => path.replace(/[a-z]/g, (letter) => `%${letter.charCodeAt(0).toString(16)}`);
    for (const route of routes.filter(({ requires }) => requires !== 'public')) {
      const path = pathOf(route, 'default');
      for (const headers of [
        {},
        { 'user-agent': 'Nacos-Server' },
        { authorization: 'Bearer zabra_guess' },
        { cookie: 'zabra_login=zabra_guess', 'zabra-console': '1' },
        { 'x-forwarded-for': '127.0.0.1', authorization: 'Basic YWRtaW46YWRtaW4=' },
      ] as Record<string, string>[]) {
        expect([nameOf(route), (await send(route.method, path, headers)).status]).toEqual([nameOf(route), 401]);
      }
      const spellings = [`${path}/`, `/${path}`, path.replace('/v1/', '/v1//'), encoded(path), path.toUpperCase()];
      for (const spelled of [...spellings, `${path}?stale`, `${path};.js`, `/healthz/..${path}`]) {
        const { status, body } = await send(route.method, spelled);
        expect(`${route.method} ${spelled} ${status}`).toMatch(/ 40[14]$/);
        expect(body).not.toContain(PLANTED);
      }
    }
    expect((await state()).map(({ text }) => text)).toEqual(before);
  });

  async function expectWalk(token: string, held: string[]) {
    const guarded = routes.filter(({ requires }) => requires.includes(':'));
    const [seen, expected] = [{}, {}] as Record<string, string>[];
    for (const route of guarded) {
      const { status } = await send(route.method, pathOf(route, 'walk'), { authorization: `Bearer ${token}` });
      seen[nameOf(route)] = status === 403 ? 'refused' : status === 401 || status >= 500 ? `${status}` : 'let in';
      expected[nameOf(route)] = held.includes(route.requires) ? 'let in' : 'refused';
    }
    expect(seen).toEqual(expected);
  }

  test.each(Object.keys(ROLES))('lets the role %s in exactly where it holds the permission', async (role) => {
    await expectWalk((await enrol(member, role, [{ role }])).token, ROLES[role]);
  });

  test('refuses an account with no grants', async () => {
    await expectWalk((await enrol(member, 'nobody', [])).token, []);
  });

  test("holds an administrator's token to its scope", async () => {
    const { token } = await enrol(member, 'scoped', [{ role: 'administrator' }], { scope: [{ role: 'viewer' }] });
    await expectWalk(token, VIEWER);
  });

  test("shows another namespace's administrator nothing of this one", async () => {
    await ok(member.http('PUT', '/v1/namespaces/other', { body: {} }));
    const { token } = await enrol(member, 'neighbour', [{ role: 'administrator', namespace: 'other' }]);
    for (const route of routes.filter(({ requires }) => requires !== 'public')) {
      const path = `${pathOf(route, 'default')}${route.path.includes('watch') ? '?config=' : ''}`;
      const { status, body } = await send(route.method, path, { authorization: `Bearer ${token}` });
      expect(`${nameOf(route)} ${body}`).not.toContain(PLANTED);
      const within = route.path.includes(':namespace') || /^(access|jobs):/.test(route.requires);
      if (within) expect([nameOf(route), status]).toEqual([nameOf(route), 403]);
    }
    expect((await ok(member.http('GET', '/v1/namespaces', { token }))).namespaces).toMatchObject([{ name: 'other' }]);
  });
});

test('a grant on an application limits what is read, written, listed and audited', async () => {
  const keys = ['application/level', 'billing/url', 'orders,eu/url', 'orders-old/url', 'orders/url'];
  for (const key of keys) await ok(member.http('PUT', `/v1/config/default/${key}`, { body: key }));
  const { token } = await enrol(member, 'orders', [{ role: 'editor', namespace: 'default', config: 'orders' }]);
  const statuses = (method: string) =>
    Promise.all(keys.map(async (key) => (await member.http(method, `/v1/config/default/${key}`, { token })).status));
  expect(await statuses('GET')).toEqual([200, 403, 200, 403, 200]);
  expect(await statuses('PUT')).toEqual([403, 403, 200, 403, 200]);
  const escape = await send('GET', '/v1/config/default/orders/../billing/url', { authorization: `Bearer ${token}` });
  expect([400, 404]).toContain(escape.status);

  const listed = await ok(member.http('GET', '/v1/config/default', { token }));
  expect(listed.keys.map(({ key }: any) => key)).toEqual(['application/level', 'orders,eu/url', 'orders/url']);
  const { entries } = await ok(member.http('GET', '/v1/audit', { token }));
  expect(new Set(entries.map(({ target }: any) => target.name))).toEqual(new Set(['orders/url', 'orders,eu/url']));
});

describe('tokens', () => {
  test('are managed by their owner from a login, within its grants, and never by another token', async () => {
    const browser = new CookieJar();
    await putAccount(member, 'owner', { password: PASSWORD, grants: [{ role: 'editor', namespace: 'default' }] });
    await ok(browser.signIn(member, 'owner'));
    const issue = (body: object) => browser.http(member, 'POST', '/v1/tokens', { name: 'deploy', ...body });
    expect((await issue({ scope: [{ role: 'viewer' }] })).json.detail).toContain('config:read');
    expect((await issue({ account: 'admin' })).status).toBe(403);
    expect((await issue({ expiresAt: '2001-01-01T00:00:00Z' })).status).toBe(400);
    const { token, ...shown } = await ok(issue({ scope: [{ role: 'viewer', namespace: 'default' }] }));
    expect(Date.parse(shown.expiresAt) - Date.parse(shown.createdAt)).toBeCloseTo(90 * 86_400_000, -5);
    expect((await issue({})).status).toBe(409);
    expect(await ok(browser.http(member, 'GET', '/v1/tokens'))).toEqual({ tokens: [shown] });

    const [{ id: others }] = (await ok(member.http('GET', '/v1/tokens'))).tokens;
    expect((await browser.http(member, 'GET', '/v1/tokens?account=admin')).status).toBe(403);
    expect((await browser.http(member, 'DELETE', `/v1/tokens/${others}`)).status).toBe(403);
    expect((await member.http('POST', '/v1/tokens', { token, body: { name: 'wider' } })).status).toBe(403);
    await ok(member.http('DELETE', `/v1/tokens/${shown.id}`, { token }));
    expect((await member.http('GET', '/v1/auth/me', { token })).status).toBe(401);
  });

  test('do not come back with an account of the same name', async () => {
    const { token } = await enrol(member, 'leaver', [{ role: 'viewer' }]);
    await ok(member.http('GET', '/v1/cluster', { token }));
    await ok(member.http('DELETE', '/v1/accounts/leaver'));
    await putAccount(member, 'leaver', { grants: [{ role: 'viewer' }] });
    expect((await member.http('GET', '/v1/cluster', { token })).status).toBe(401);
  });
});

test('changes and refusals are audited with who, how and why, and with no secret', async () => {
  const { token } = await enrol(member, 'audited', [{ role: 'viewer' }]);
  await ok(member.http('PUT', '/v1/accounts/audited?reason=on%20leave', { body: { grants: [], password: PASSWORD } }));
  const entries = await auditEntries(member, 'kind=account&target=audited');
  expect(entries.map(({ action }) => action)).toEqual(['account.update', 'token.create', 'account.create']);
  const [update] = entries;
  expect(update).toMatchObject({ actor: 'admin', token: 'bootstrap', door: 'http', address: '127.0.0.1' });
  expect(update).toMatchObject({ reason: 'on leave', detail: 'The password was changed' });
  expect(JSON.parse(update.before.text).grants).toEqual([{ role: 'viewer' }]);
  expect(JSON.stringify(entries)).not.toMatch(new RegExp(`scrypt|${token}|${PASSWORD}`));
});
