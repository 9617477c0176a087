import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { ErrorCode } from '#protocol';
import { accountWith, ok, publish } from '../../support/calls.js';
import { clientOf } from '../../support/clients.js';
import { Ensemble, eventually, type Member } from '../../support/ensemble.js';
import { Receiver } from '../../support/receiver.js';
import { watch } from '../../support/watch-client.js';
import { CONFIG, holds, newPassword, placesOf } from './support.js';

let member: Member;
let receiver: Receiver;
/** Tokens. Only `keeper` and `reviewer` may read secrets: the one those of `orders`, the other all. */
let editor: string, keeper: string, reviewer: string;

/** Values that were secret from their first byte, and so may be nowhere. */
const planted: string[] = [];
const plant = () => planted[planted.push(newPassword()) - 1];

const call = (token: string, method: string, path: string, body?: unknown) =>
  member.http(method, path, { token, body });
const get = (key: string, token?: string) => member.http('GET', `${CONFIG}/${key}`, { token });
const audit = async (query: string) => (await ok(member, 'GET', `/v1/audit?${query}`)).entries;
const versionsOf = async (key: string) => (await ok(member, 'GET', `/v1/config-versions/default/${key}`)).versions;
const approve = (namespace: string, release: string) =>
  ok(member, 'POST', `/v1/config-releases/${namespace}/${release}/approve`, { edition: 1 }, { token: reviewer });

beforeAll(async () => {
  [member] = (
    await Ensemble.start({ settings: { secretKeyFile: undefined, snapCount: 20, logLevel: 'debug' } })
  ).members;
  receiver = await Receiver.start();
  await ok(member, 'POST', '/v1/webhooks', { url: receiver.url, events: ['config.published', 'config.deleted'] });
  await ok(member, 'PUT', '/v1/namespaces/prod', {});
  editor = (await accountWith(member, 'editor', { role: 'editor' })).token;
  keeper = (await accountWith(member, 'keeper', { role: 'editor', config: 'orders', secrets: true })).token;
  await ok(member, 'PUT', '/v1/accounts/reviewer', {
    grants: [{ role: 'approver', secrets: true }],
    password: 'a long enough password',
  });
  // A token counts as its maker, so the reviewer makes their own.
  const headers = { 'zabra-console': '1' };
  const body = { username: 'reviewer', password: 'a long enough password' };
  const signedIn = await member.http('POST', '/v1/auth/sign-in', { token: null, body, headers });
  const cookie = signedIn.headers
    .getSetCookie()
    .map((line) => line.split(';')[0])
    .join('; ');
  reviewer = (
    await ok(member, 'POST', '/v1/tokens', { name: 'test' }, { token: null, headers: { ...headers, cookie } })
  ).token;
});

afterAll(() => receiver.close());

test('a single server makes its master key at the first secret, outside the folder that is backed up', async () => {
  const file = join(member.dataDir, 'secret.key');
  expect(existsSync(file)).toBe(false);
  const value = plant();
  await publish(member, 'first?secret', value);
  expect(statSync(file).mode & 0o777).toBe(0o600);
  await member.kill();
  await member.start();
  expect((await get('first')).text).toBe(value);
});

test('any bytes come back exactly, from none to the largest value', async () => {
  for (const value of [Buffer.alloc(0), Buffer.from([0x80, 0, 0x80, 0]), Buffer.alloc(2 ** 20, 0x80)]) {
    const { version } = await publish(member, 'bytes?secret&format=binary', value);
    await ok(member, 'POST', `/v1/config-rollback/default/bytes?version=${version}`);
    for (const key of ['bytes', `bytes?version=${version}`]) expect((await get(key)).bytes.equals(value)).toBe(true);
  }
});

test('reading takes its own permission, and is audited with repeats merged', async () => {
  const value = plant();
  for (const key of ['orders/db', 'orders,eu/db', 'billing/db']) await publish(member, `${key}?secret`, value);
  const refused = await get('orders/db', editor);
  expect([refused.status, refused.json.permission]).toEqual([403, 'secrets:read']);
  expect((await get('orders,eu/db', keeper)).text).toBe(value);
  expect((await get('billing/db', keeper)).status).toBe(403);
  for (let n = 0; n < 20; n++) expect((await get('orders/db', keeper)).text).toBe(value);

  const reads = await eventually(async () => {
    const entries = await audit('action=secret.read&target=orders/db');
    return entries.length > 0 && entries;
  });
  expect(reads.length).toBeLessThan(4);
  expect(reads[0]).toMatchObject({ actor: 'keeper', token: 'test', detail: 'Version 1' });
  await eventually(async () => expect(await audit('actor=editor&outcome=refused&target=orders/db')).toHaveLength(1));
});

test("a token's scope drops the permission unless it names it", async () => {
  await publish(member, 'scoped?secret', plant());
  const statusWith = async (scope: object) => {
    const { token } = await ok(member, 'POST', '/v1/tokens', { name: newPassword(), scope: [scope] });
    return (await get('scoped', token)).status;
  };
  expect([await statusWith({ role: 'editor' }), await statusWith({ role: 'viewer', secrets: true })]).toEqual([
    403, 200,
  ]);
});

test('secrecy survives an edit, a rollback, a restore, a re-creation and an import', async () => {
  const key = 'orders/lasting';
  const first = plant();
  await publish(member, `${key}?secret`, first);
  const steps: [string, string, unknown?][] = [
    ['PUT', `${CONFIG}/${key}`, plant()],
    ['POST', `/v1/config-rollback/default/${key}?version=1`],
    ['DELETE', `${CONFIG}/${key}`],
    ['POST', `/v1/config-restore/default/${key}`],
    ['DELETE', `${CONFIG}/${key}`],
    ['PUT', `${CONFIG}/${key}`, plant()],
    ['POST', '/v1/config-changes/default', { edits: [{ key, text: plant() }] }],
    ['POST', '/v1/config-import/default?from=properties&into=orders&onConflict=overwrite', `lasting=${plant()}`],
  ];
  for (const [method, path, body] of steps) {
    await ok(member, method, path, body, { token: editor });
    expect((await get(key, editor)).status).toBe(method === 'DELETE' ? 404 : 403);
  }
  expect((await get(`${key}?version=5`)).text).toBe(first);
});

test('promoting a secret takes the right to read it, and makes a secret', async () => {
  const value = plant();
  await publish(member, 'orders/promoted?secret', value);
  const promote = (token: string) =>
    call(token, 'POST', '/v1/config-promote/prod', { from: 'default', keys: [{ key: 'orders/promoted' }] });
  expect((await promote(editor)).status).toBe(403);
  expect((await promote(keeper)).status).toBe(200);
  expect((await call(editor, 'GET', '/v1/config/prod/orders/promoted')).status).toBe(403);
  expect((await call(keeper, 'GET', '/v1/config/prod/orders/promoted')).text).toBe(value);
});

test('marking a key masks its earlier versions; clearing needs the permission and opens only what follows', async () => {
  const key = 'orders/late';
  const [old, current] = [newPassword(), newPassword()];
  const stream = await watch(member, `default?config=${key}`, { token: editor });
  await stream.next();
  const { lastEventId } = stream;
  await publish(member, key, old);
  const { revision } = await publish(member, key, current);
  await ok(member, 'PUT', `/v1/config-secrecy/default/${key}`, undefined, { token: editor });

  expect((await get(`${key}?version=1`, editor)).status).toBe(403);
  expect((await get(`${key}?version=1`, keeper)).text).toBe(old);
  expect((await versionsOf(key)).map(({ secret }) => secret)).toEqual([true, true, true]);
  expect(await audit(`revision=${revision}`)).toMatchObject([
    { before: { version: 1, absent: 'secret' }, after: { version: 2, absent: 'secret' } },
  ]);
  const resumed = await watch(member, `default?config=${key}`, { token: editor, lastEventId });
  await resumed.reach((await versionsOf(key))[0].revision);
  expect([holds(resumed.text, old), holds(resumed.text, current)]).toEqual([false, false]);
  for (const one of [stream, resumed]) one.close();

  expect((await call(editor, 'DELETE', `/v1/config-secrecy/default/${key}`)).status).toBe(403);
  expect((await call(editor, 'PUT', `${CONFIG}/${key}?secret=false`, 'open')).status).toBe(403);
  await ok(member, 'DELETE', `/v1/config-secrecy/default/${key}`, undefined, { token: keeper });
  expect(await audit(`action=secret.clear&target=${key}`)).toMatchObject([{ actor: 'keeper' }]);
  expect((await get(key, editor)).text).toBe(current);
  expect((await get(`${key}?version=1`, editor)).status).toBe(403);

  await ok(member, 'POST', `/v1/config-rollback/default/${key}?version=1`, undefined, { token: editor });
  expect([(await get(key, editor)).status, (await get(key)).text]).toEqual([403, old]);
});

test('the ZooKeeper port loses the published copy at once, and never gets another', async () => {
  const client = await clientOf(member);
  await client.auth('digest', `admin:${member.adminToken}`);
  const path = '/zabra/namespaces/default/config/orders/wire';
  await publish(member, 'orders/wire', 'open');
  expect(`${(await client.getData(path)).data}`).toBe('open');
  await publish(member, 'orders/wire?secret', plant());
  await expect(client.getData(path)).rejects.toMatchObject({ code: ErrorCode.NoNode });

  const contentOf = async (at: string): Promise<string> => {
    const children = await client.getChildren(at);
    const below = await Promise.all(children.map((name) => contentOf(`${at === '/' ? '' : at}/${name}`)));
    return [at, (await client.getData(at)).data, ...below].join('\n');
  };
  const all = (await contentOf('/')) + (await contentOf('/zabra'));
  expect(all).toContain('/zabra/namespaces/default/config');
  expect([all.includes('orders/db'), planted.some((value) => holds(all, value))]).toEqual([false, false]);
});

test('a repeated request is told from a different secret of the same length', async () => {
  const put = (body: string) =>
    member.http('PUT', `${CONFIG}/repeated?secret`, { body, headers: { 'idempotency-key': 'once' } });
  const value = plant();
  expect([(await put(value)).json, (await put(value)).json]).toMatchObject([{ version: 1 }, { version: 1 }]);
  expect((await put(plant())).status).toBe(422);
  const clear = () =>
    member.http('PUT', `${CONFIG}/repeated?secret=false`, { body: 'open', headers: { 'idempotency-key': 'clear' } });
  expect([(await clear()).json, (await clear()).json]).toMatchObject([{ version: 2 }, { version: 2 }]);
});

test('a syntax error in a secret is placed, and quotes nothing', async () => {
  const value = plant();
  await publish(member, 'orders/secrets.yaml?secret', 'a: 1\n');
  const { status, json, text } = await member.http('PUT', `${CONFIG}/orders/secrets.yaml`, { body: `a: *${value}\n` });
  expect([status, json.line, holds(text, value)]).toEqual([422, 1, false]);
});

test('a schema cannot be used to question a secret, even a deleted one', async () => {
  await publish(member, 'orders/asked.json?secret', `"${plant()}"`);
  await ok(member, 'DELETE', `${CONFIG}/orders/asked.json`);
  const setSchema = (token: string) =>
    call(token, 'PUT', '/v1/config-schemas/default/orders/asked.json', { type: 'string', pattern: '^p' });
  expect([(await setSchema(editor)).status, (await setSchema(keeper)).status]).toEqual([403, 200]);
});

describe('releases', () => {
  test('a draft, a schedule and a canary hold the value sealed, and only a permitted reviewer sees it', async () => {
    const key = 'orders/staged';
    await publish(member, `${key}?secret`, plant());
    const drafted = plant();
    const { release } = await ok(member, 'PUT', `${CONFIG}/${key}?draft`, drafted);
    const base = `/v1/config-releases/default/${release}`;
    for (const path of [`values/${key}`, `diff/${key}?secrets`]) {
      expect((await call(editor, 'GET', `${base}/${path}`)).status).toBe(403);
      expect((await call(reviewer, 'GET', `${base}/${path}`)).text).toContain(drafted);
    }
    expect((await call(reviewer, 'GET', `${base}/diff/${key}`)).json).toMatchObject({ patch: null, omitted: 'secret' });
    await approve('default', release);
    expect((await get(key)).text).toBe(drafted);

    const tried = plant();
    const change = { edits: [{ key, text: tried }], canary: { percent: 10 } };
    const { canary } = await ok(member, 'POST', '/v1/config-changes/default', change);
    await ok(member, 'POST', `/v1/config-canaries/default/${canary}/complete`);
    expect([(await get(key)).text, (await get(key, editor)).status]).toEqual([tried, 403]);

    await ok(member, 'PUT', `${CONFIG}/${key}?at=${new Date(Date.now() + 3600_000).toISOString()}`, plant());
  });

  test('a draft that clears the mark opens the value only once it is approved', async () => {
    const value = newPassword();
    await publish(member, 'orders/opened?secret', value);
    const { release } = await ok(member, 'DELETE', '/v1/config-secrecy/default/orders/opened?draft');
    expect((await call(editor, 'GET', `/v1/config-releases/default/${release}/values/orders/opened`)).status).toBe(403);
    expect(placesOf(member, value)).toEqual([]);
    await approve('default', release);
    expect((await get('orders/opened', editor)).text).toBe(value);
    expect(placesOf(member, value)).not.toEqual([]);
  });

  test('a draft from before the mark is masked, and goes with an erasure', async () => {
    const [key, value] = ['orders/drafted', newPassword()];
    await publish(member, key, 'open');
    const { release } = await ok(member, 'PUT', `${CONFIG}/${key}?draft`, value);
    await ok(member, 'PUT', `/v1/config-secrecy/default/${key}`);
    const path = `/v1/config-releases/default/${release}`;
    expect((await call(editor, 'GET', `${path}/values/${key}`)).status).toBe(403);
    expect((await call(keeper, 'GET', `${path}/values/${key}`)).text).toBe(value);
    expect(await ok(member, 'POST', `/v1/config-erasure/default/${key}?version=earlier`)).toMatchObject({
      pending: [],
    });
    expect([(await ok(member, 'GET', path)).status, placesOf(member, value)]).toEqual(['failed', []]);
  });
});

test('a stream and the resolved settings give a secret only to those who may read it', async () => {
  await publish(member, 'application/token', 'shared');
  const [first, second] = [plant(), plant()];
  await publish(member, 'orders/token?secret', first);
  const [masked, open] = await Promise.all(
    [editor, keeper].map((token) => watch(member, 'default?config=orders/token&secrets', { token })),
  );
  const { revision } = await publish(member, 'orders/token', second);
  for (const stream of [masked, open]) await stream.reach(revision).then(() => stream.close());
  const keysOf = ({ events }) => events.flatMap(({ data }) => data.config ?? []);
  expect(keysOf(open).map(({ value }) => value)).toEqual([first, second]);
  expect(keysOf(masked).map(({ secret, value, valueBase64 }) => [secret, value ?? valueBase64])).toEqual([
    [true, undefined],
    [true, undefined],
  ]);

  expect((await call(keeper, 'GET', '/v1/config-resolved/default/orders')).json.settings.token).toBe(second);
  expect((await call(keeper, 'GET', '/spring/default/orders/default')).text).toContain(second);
  for (const path of ['/v1/config-resolved/default/orders', '/spring/default/orders/default']) {
    expect((await call(editor, 'GET', path)).status).toBe(403);
  }
});

test('an export holds a secret only if a permitted caller asks, and an import confirms no guess', async () => {
  const value = plant();
  await publish(member, 'orders/moved/password?secret', value);
  const path = '/v1/config-export/default?as=properties&folder=orders/moved';
  const plain = await call(keeper, 'GET', path);
  expect([plain.headers.get('zabra-secrets-left-out'), plain.text.includes('password')]).toEqual(['1', false]);
  expect((await call(editor, 'GET', `${path}&secrets`)).status).toBe(403);
  const { text } = await call(keeper, 'GET', `${path}&secrets`);
  expect(text).toContain(value);
  const rehearse = async (token: string) =>
    (await call(token, 'POST', '/v1/config-import/default?from=properties&into=orders/moved&dryRun', text)).json;
  expect([(await rehearse(editor)).unchanged, (await rehearse(keeper)).unchanged]).toEqual([
    [],
    ['orders/moved/password'],
  ]);
});

describe('held releases', () => {
  const later = () => `at=${new Date(Date.now() + 3_600_000).toISOString()}`;
  const releasePath = ({ release }) => `/v1/config-releases/default/${release}`;

  test('an editor who may not read a secret cannot bring its clearing forward', async () => {
    await publish(member, 'orders/embargoed?secret', plant());
    const path = releasePath(await ok(member, 'DELETE', `/v1/config-secrecy/default/orders/embargoed?${later()}`));
    expect((await call(editor, 'PATCH', path, { edition: 1, at: null })).status).toBe(403);
    expect((await get('orders/embargoed', editor)).status).toBe(403);
    expect((await ok(member, 'GET', path)).status).toBe('scheduled');
  });

  test('a schema change fails once its author may no longer write the key', async () => {
    const { token } = await accountWith(member, 'leaver', { role: 'editor' });
    const held = await ok(member, 'PUT', '/v1/config-schemas/default/left.json?draft', { type: 'object' }, { token });
    await ok(member, 'PUT', '/v1/accounts/leaver', { grants: [{ role: 'viewer' }] });
    await expect(approve('default', held.release)).rejects.toThrow(/may no longer make this change/);
  });

  test('erasing a version ends a draft that would bring it back', async () => {
    const leaked = newPassword();
    for (const value of [leaked, 'mended']) await publish(member, 'leaky', value);
    const path = releasePath(await ok(member, 'POST', '/v1/config-rollback/default/leaky?draft&version=1'));
    await ok(member, 'POST', '/v1/config-erasure/default/leaky?version=1');
    expect((await ok(member, 'GET', path)).status).toBe('failed');
    expect(placesOf(member, leaked)).toEqual([]);
  });

  test('a draft from before the mark stays masked after the mark is cleared', async () => {
    await publish(member, 'remarked', 'open');
    const path = releasePath(await ok(member, 'PUT', `${CONFIG}/remarked?draft`, 'drafted in the open'));
    await publish(member, 'remarked?secret', plant());
    await publish(member, 'remarked?secret=false', 'open again');
    expect((await call(editor, 'GET', `${path}/values/remarked`)).status).toBe(403);
  });
});

test('no planted secret is in a data file, a log line, a list, a diff, an export or a webhook', async () => {
  const [key, value] = ['orders/last', plant()];
  await publish(member, `${key}?secret`, value);
  const control = newPassword();
  await publish(member, 'control', control);
  await eventually(() => receiver.calls.some(({ event }) => event.data.key === 'control'));
  const answers = await Promise.all(
    [
      CONFIG,
      `/v1/config-versions/default/${key}`,
      `/v1/config-diff/default/${key}`,
      '/v1/config-search/default?text=pw-',
      '/v1/config-compare/prod?from=default&all',
      '/v1/config-releases/default',
      '/v1/config-export/default?as=json&folder=orders',
      '/v1/audit/export?format=jsonl',
      '/v1/audit/export?format=csv',
    ].map((path) => member.http('GET', path)),
  );
  expect(answers.map(({ status }) => status)).toEqual(answers.map(() => 200));
  const shown = answers.map(({ text }) => text).join() + JSON.stringify(receiver.calls);
  expect(holds(shown, control)).toBe(true);
  expect(planted.filter((one) => holds(shown, one))).toEqual([]);

  await member.kill();
  expect(placesOf(member, control)).toEqual(expect.arrayContaining([expect.stringContaining('history.sqlite')]));
  expect(planted.flatMap((one) => placesOf(member, one))).toEqual([]);
});
