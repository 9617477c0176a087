import { beforeAll, describe, expect, test } from '@jest/globals';
import { Ensemble, eventually, type HttpOptions, type Member } from '../../support/ensemble.js';
import { auditEntries, enrol, ok } from '../access/support.js';

let ensemble: Ensemble;
/** Requests go to the follower, so that every check is made away from the leader. */
let member: Member;
let leader: Member;

const put = (key: string, body: unknown, options?: HttpOptions) =>
  member.http('PUT', `/v1/config/default/${key}`, { body, ...options });
const get = (path: string, options?: HttpOptions) => member.http('GET', path, options);
const putSchema = (key: string, body: unknown, options?: HttpOptions) =>
  member.http('PUT', `/v1/config-schemas/default/${key}`, { body, ...options });
const change = (body: object) => member.http('POST', '/v1/config-changes/default', { body });
const resolved = (path: string, options?: HttpOptions) => get(`/v1/config-resolved/default/${path}`, options);

async function publish(values: Record<string, string>) {
  await ok(change({ edits: Object.entries(values).map(([key, text]) => ({ key, text })) }));
}

const basic = (name: string, token: string): HttpOptions => ({
  token: null,
  headers: { authorization: `Basic ${Buffer.from(`${name}:${token}`).toString('base64')}` },
});

beforeAll(async () => {
  ensemble = await Ensemble.start({ voters: 2, env: { LANG: 'C' } });
  leader = await ensemble.leader();
  [member] = await ensemble.followers();
});

describe('formats', () => {
  test.each([
    ['numbers.yaml', 'a: 000\nb: 0123\nc: no\nd: 1.10 # 注释\ne: 中文', '{"a":0,"b":123,"c":"no","d":1.10,"e":"中文"}'],
    ['ids.json', '[127525757991925097, -9007199254740993, "😀"]', '[127525757991925097,-9007199254740993,"😀"]'],
    ['marked.properties', '\uFEFFfirst=1\r\nsecond=2\r\n', '{"first":"1","second":"2"}'],
    ['big.toml', 'id = 9223372036854775807', '{"id":9223372036854775807}'],
  ])('%s keeps its bytes, and its parsed view is exact', async (name, text, json) => {
    await ok(put(`exact/${name}`, text));
    expect((await get(`/v1/config/default/exact/${name}`)).bytes).toEqual(Buffer.from(text));
    expect((await get(`/v1/config-parsed/default/exact/${name}`)).text).toContain(`"documents":[${json}]`);
    expect((await resolved('exact')).text).toContain(json.slice(1, -1));
  });

  test('an earlier version has a parsed view too', async () => {
    await ok(put('earlier', 'a: 1'));
    await ok(put('earlier?format=yaml', 'a: 2'));
    expect(await ok(get('/v1/config-parsed/default/earlier?version=1'))).toMatchObject({ documents: ['a: 1'] });
    expect(await ok(get('/v1/config-parsed/default/earlier'))).toMatchObject({ version: 2, documents: [{ a: 2 }] });
    expect((await put('earlier', 'a: [')).status).toBe(422);
  });

  test('a malformed value is refused with its place by every route, and nothing is applied', async () => {
    const edits = [
      { key: 'bad/good.json', text: '{}' },
      { key: 'bad/b.yaml', text: 'a: 1\nb: *c' },
    ];
    const answers = [
      put('bad/b.yaml', edits[1].text),
      put('bad/b.yaml?dryRun', edits[1].text),
      put('bad/b.yaml?draft', edits[1].text),
      change({ edits }),
    ];
    for (const { json } of await Promise.all(answers)) {
      expect(json).toMatchObject({ status: 422, key: 'bad/b.yaml', line: 2, column: 4 });
    }
    expect((await ok(get('/v1/config/default?prefix=bad/'))).keys).toEqual([]);
    await ok(put('bad/template.yaml?format=text', 'a: {{ b'));
  });

  test('bombs and deep nesting are refused by their limit', async () => {
    const levels = Array.from({ length: 40 }, (_, i) => `- &a${i + 1} [*a${i}, *a${i}]`);
    expect((await put('bomb.yaml', `- &a0 x\n${levels.join('\n')}`)).json.detail).toContain('limit of 200000 values');
    expect((await put('deep.json', '['.repeat(1_000_000))).json.detail).toContain('limit of 64 levels');
  });

  test('an error about a secret quotes none of it', async () => {
    await ok(put('hidden.yaml?secret', 'a: 1'));
    const { status, text } = await put('hidden.yaml', 'password: |hunter2');
    expect([status, text.includes('line 1'), text.includes('hunter2')]).toEqual([422, true, false]);
  });
});

describe('schemas', () => {
  const upTo = (maximum: number) => ({ type: 'object', properties: { pool: { type: 'integer', maximum } } });

  test('one needs the live value to fit, guards every later one, outlives the key and is audited', async () => {
    const path = '/v1/config-schemas/default/pool.yaml';
    await ok(put('pool.yaml', 'pool: 50'));
    expect((await putSchema('pool.yaml', upTo(10))).json.errors).toEqual([{ path: '/pool', message: 'must be <= 10' }]);
    expect((await get(path)).status).toBe(404);
    await ok(put('pool.yaml', 'pool: 5'));
    const { revision } = await ok(putSchema('pool.yaml?reason=limit', upTo(10)));
    const stored = await get(path);
    expect([stored.json, stored.headers.get('etag')]).toEqual([upTo(10), `"${revision}"`]);
    expect((await putSchema('pool.yaml', upTo(99), { headers: { 'if-none-match': '*' } })).status).toBe(412);

    expect((await put('pool.yaml', 'pool: 11')).status).toBe(422);
    expect((await member.http('POST', '/v1/config-rollback/default/pool.yaml?version=1')).status).toBe(422);
    await ok(member.http('DELETE', '/v1/config/default/pool.yaml'));
    expect((await put('pool.yaml', 'pool: 11')).status).toBe(422);
    await ok(member.http('DELETE', path, { headers: { 'if-match': `"${revision}"` } }));
    await ok(put('pool.yaml', 'pool: 11'));

    const [removed, set] = (await auditEntries(member, 'target=pool.yaml')).filter(({ action }) =>
      /^schema/.test(action),
    );
    expect(set).toMatchObject({ action: 'schema.set', reason: 'limit', after: { text: JSON.stringify(upTo(10)) } });
    expect(removed).toMatchObject({ action: 'schema.remove', before: { text: JSON.stringify(upTo(10)) } });
  });

  test('of a schema and a value that breaks it, sent at once to two members, exactly one gets in', async () => {
    for (let round = 0; round < 20; round++) {
      const [first, second] = round % 2 ? [member, leader] : [leader, member];
      const answers = await Promise.all([
        first.http('PUT', `/v1/config-schemas/default/race/${round}.yaml`, { body: upTo(10) }),
        second.http('PUT', `/v1/config/default/race/${round}.yaml`, {
          body: `pool: 11\n${'# slow\n'.repeat(round * 100)}`,
        }),
      ]);
      expect(answers.map(({ status }) => status).sort()).toEqual([200, 422]);
    }
  });

  test('a scheduled value fails if a schema has come since it was checked', async () => {
    const at = new Date(Date.now() + 3000).toISOString();
    const { release } = await ok(put(`later.json?at=${at}`, { pool: 11 }));
    await ok(putSchema('later.json', upTo(10)));
    await eventually(async () => (await ok(get(`/v1/config-releases/default/${release}`))).status === 'failed');
    expect((await get('/v1/config/default/later.json')).status).toBe(404);
  });

  test('in a protected namespace it waits for approval, and a namespace that has one is not empty', async () => {
    await ok(member.http('PUT', '/v1/namespaces/guarded', { body: {} }));
    await ok(member.http('PUT', '/v1/config-schemas/guarded/a', { body: upTo(1) }));
    expect((await member.http('DELETE', '/v1/namespaces/guarded')).json.detail).toContain('a schema for "a"');
    await ok(member.http('PUT', '/v1/namespaces/guarded/protection'));
    expect((await member.http('DELETE', '/v1/config-schemas/guarded/a')).status).toBe(202);
    await ok(get('/v1/config-schemas/guarded/a'));
  });

  test('it cannot be used to guess a secret', async () => {
    await ok(put('pin?secret', '1234'));
    const { token } = await enrol(member, 'editor', [{ role: 'editor' }]);
    expect((await putSchema('pin', { pattern: '^1' }, { token })).status).toBe(403);
    await ok(putSchema('pin', { pattern: '^1' }));
    expect((await put('pin', '2345', { token })).status).toBe(422);
  });
});

describe('layers', () => {
  beforeAll(() =>
    publish({
      'application/base.yaml': 'db: {url: shared, pool: 1}\nhosts: [a, b]',
      'application,prod/db.pool': '2',
      'orders/a.json': '{"db": {"url": "a", "id": 9007199254740993}, "hosts": ["c"]}',
      'orders/b.properties': 'db.url=b\nlink=${db.url}/${HOME}',
      'orders/conf/logback.xml': '<url>${db.url}</url>\r\n',
      'orders,prod/db/url': 'prod',
      'orders,eu/db.url': 'eu',
      'orders-old/db.url': 'another application',
    }),
  );

  test('resolve in order, with the origin of each value', async () => {
    const { json, text } = await resolved('orders?profiles=eu,prod');
    expect(json.settings).toMatchObject({ db: { url: 'prod', pool: '2' }, hosts: ['c'] });
    expect(text).toContain('"db.id":9007199254740993');
    expect(json.origins).toMatchObject({
      'db.url': { key: 'orders,prod/db/url', version: 1 },
      'db.pool': { key: 'application,prod/db.pool' },
      'hosts[0]': { key: 'orders/a.json' },
    });
    expect((await ok(resolved('orders?profiles=prod,eu'))).flat['db.url']).toBe('eu');
    expect((await ok(resolved('orders'))).flat['db.url']).toBe('b');
    expect((await ok(resolved('unknown'))).flat['db.url']).toBe('shared');
    expect((await resolved('orders?profiles=a/b')).status).toBe(400);
  });

  test('the tag is the same on every member, and changes with the settings only', async () => {
    const headers = { 'if-none-match': (await resolved('tagged')).headers.get('etag')! };
    await ok(put('elsewhere/a', '1'));
    expect((await leader.http('GET', '/v1/config-resolved/default/tagged', { headers })).status).toBe(304);
    await ok(put('tagged/a', '1'));
    expect((await ok(resolved('tagged', { headers }))).flat.a).toBe('1');
    await ok(member.http('DELETE', '/v1/config/default/tagged/a'));
    expect((await ok(resolved('tagged'))).flat.a).toBeUndefined();
  });

  test("a canary reaches the clients that it selects, and never Spring's", async () => {
    await ok(put('tried/mode', 'stable'));
    const canary = { labels: [{ zone: 'a' }] };
    const started = await ok(change({ edits: [{ key: 'tried/mode', text: 'new' }], canary }));
    const modeFor = async (zone: string) => (await ok(resolved(`tried?label=zone=${zone}`))).flat.mode;
    expect([await modeFor('a'), await modeFor('b')]).toEqual(['new', 'stable']);
    expect((await putSchema('tried/mode', { const: 'stable' })).status).toBe(422);
    const action = (verb: string, body?: object) =>
      ok(member.http('POST', `/v1/config-canaries/default/${started.canary}/${verb}`, { body }));
    await action('widen', { ...canary, percent: 100 });
    expect([await modeFor('b'), (await ok(get('/spring/default/tried-default.json'))).mode]).toEqual(['new', 'stable']);
    await action('abort');
    expect(await modeFor('a')).toBe('stable');
  });

  test('a secret that the caller may not read is an error, also once the answer is cached', async () => {
    await ok(put('billing/password', 'lower'));
    await ok(put('billing,prod/password?secret', 'hunter2'));
    const grant = { role: 'service', namespace: 'default', config: 'billing' };
    const trusted = await enrol(member, 'trusted', [{ ...grant, secrets: true }]);
    const { token } = await enrol(member, 'plain', [grant]);
    for (const path of ['/v1/config-resolved/default/billing?profiles=prod', '/spring/default/billing/prod']) {
      expect((await get(path, trusted)).text).toContain('hunter2');
      expect((await get(path, { token })).json).toMatchObject({ status: 403, permission: 'secrets:read' });
    }
    for (const path of [
      '/v1/config-parsed/default/billing,prod/password',
      '/spring/default/billing/prod/main/password',
    ]) {
      expect((await get(path, { token })).status).toBe(403);
    }
    expect((await ok(resolved('billing', { token }))).flat.password).toBe('lower');
    expect((await resolved('orders', { token })).status).toBe(403);
    expect((await get('/spring/default/billing,orders/default', { token })).status).toBe(403);
  });

  describe("through Spring Cloud Config Server's API", () => {
    const spring = (path: string, options?: HttpOptions) => get(`/spring/default/${path}`, options);

    test('an environment lists its sources highest first', async () => {
      const { json, text } = await spring('orders/eu,prod/release(_)1');
      expect(json).toMatchObject({ name: 'orders', profiles: ['eu', 'prod'], label: 'release/1', state: null });
      expect(json.propertySources).toMatchObject([
        { name: 'zabra:default/orders,prod/ for eu,prod', source: { 'db.url': 'prod' } },
        { name: 'zabra:default/orders/ for eu,prod', source: { 'hosts[0]': 'c', link: '${db.url}/${HOME}' } },
        { name: 'zabra:default/application,prod/ for eu,prod', source: { 'db.pool': '2' } },
      ]);
      expect(text).toContain('9007199254740993');
      const accept = 'application/vnd.spring-cloud.config-server.v2+json';
      expect((await ok(spring('orders/prod', { headers: { accept } }))).propertySources[0].source).toEqual({
        'db.url': { value: 'prod', origin: 'orders,prod/db/url, version 1' },
      });
    });

    test('merged views and files have their placeholders filled in', async () => {
      expect((await spring('orders-prod.properties')).text).toContain('\nlink: prod/${HOME}\n');
      expect((await spring('main/orders-prod.yml')).text).toContain(
        'db:\n  url: prod\n  pool: "2"\n  id: 9007199254740993\n',
      );
      expect((await ok(spring('orders-prod.json?resolvePlaceholders=false'))).link).toBe('${db.url}/${HOME}');
      expect((await ok(spring('orders-old-prod.json'))).db.url).toBe('another application');
      expect((await spring('orders/prod/main/conf/logback.xml')).text).toBe('<url>prod</url>\r\n');
      expect((await spring('orders/eu/conf/logback.xml?useDefaultLabel')).text).toBe('<url>eu</url>\r\n');
      const headers = { accept: 'application/octet-stream' };
      expect((await spring('orders/prod/main/conf/logback.xml', { headers })).text).toBe('<url>${db.url}</url>\r\n');
      expect((await spring('orders/prod/main/missing.xml')).status).toBe(404);
    });

    test('a key store is a file and no setting', async () => {
      const bytes = Buffer.from([0xfe, 0xed, 0x24, 0x7b]);
      await ok(put('signer/store.jks', bytes));
      expect((await spring('signer/default/main/store.jks')).bytes).toEqual(bytes);
      expect((await ok(spring('signer-default.json'))).store).toBeUndefined();
    });

    test("Basic authentication takes a token under its own account's name, and only here", async () => {
      const { token } = await enrol(member, 'orders', [{ role: 'service', namespace: 'default', config: 'orders' }]);
      expect((await spring('orders/prod', basic('orders', token))).status).toBe(200);
      expect((await spring('orders/prod', basic('admin', token))).status).toBe(401);
      expect((await spring('orders/prod', basic('orders', 'wrong'))).status).toBe(401);
      expect((await resolved('orders', basic('orders', token))).status).toBe(401);
    });

    test('without a quorum it answers from its own copy, and says so', async () => {
      const before = await spring('orders/prod');
      await leader.kill();
      const after = await spring('orders/prod', basic('admin', ensemble.adminToken));
      expect([before.headers.get('zabra-stale'), after.headers.get('zabra-stale')]).toEqual([null, 'true']);
      expect(after.json).toEqual(before.json);
    });
  });
});
