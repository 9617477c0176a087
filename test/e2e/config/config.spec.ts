import { get } from 'node:http';
import { beforeAll, describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { ErrorCode, EventType } from '#protocol';
import { accountWith, endpoint, ok, publish } from '../../support/calls.js';
import { clientOf } from '../../support/clients.js';
import { Ensemble, type Member } from '../../support/ensemble.js';
import { requests } from '../../support/wire-client.js';

const CONFIG = '/v1/config/default';
const PUBLISHED = '/zabra/namespaces/default/config';
const MIB = 1024 * 1024;

let ensemble: Ensemble;
let a: Member, b: Member, c: Member;

beforeAll(async () => {
  ensemble = await Ensemble.start({ voters: 3, env: { LANG: 'C', LC_ALL: 'C' } });
  [a, b, c] = ensemble.members;
});

const put = (member: Member, key: string, body: string | Buffer, headers = {}) =>
  member.http('PUT', `${CONFIG}/${key}`, { body, headers });

const keysOf = async (query: string, token?: string) => {
  const { keys, next } = await ok(b, 'GET', `${CONFIG}?${query}`, undefined, { token });
  return { names: keys.map(({ key }) => key), next };
};

describe('values', () => {
  test.each([
    ['chinese.yaml', '# 数据库\nname: 订单\n', 'application/yaml'],
    ['emoji.json', '{"mood": "🙂"}', 'application/json'],
    ['numbers.yml', 'a: 000\nb: 0123\nc: no\nd: 1.10\n', 'application/x-www-form-urlencoded'],
    ['long.json', '[127525757991925097, -9007199254740993, "A201911040002000001"]', 'application/json'],
    ['marked.properties', '\ufeffdir=C:\\new\r\nname=x\r\n', 'text/plain; charset=utf-16'],
    ['latin1.txt', Buffer.from('name=caf\xe9', 'latin1'), 'multipart/form-data'],
    ['every-byte', Buffer.from(Array.from({ length: 256 }, (_, byte) => byte)), 'not a type'],
    ['empty', '', 'application/json'],
  ])(
    '%s has the same bytes on another member, on the ZooKeeper port, in history and in audit',
    async (name, value, type) => {
      const [key, bytes] = [`exact/${name}`, Buffer.from(value)];
      const { json } = await put(a, key, bytes, { 'content-type': type });
      expect((await b.http('GET', `${CONFIG}/${key}`)).bytes).toEqual(bytes);
      expect((await (await clientOf(b)).getData(`${PUBLISHED}/${key}`)).data).toEqual(bytes);

      await publish(a, key, '0');
      expect((await c.http('GET', `${CONFIG}/${key}?version=1`)).bytes).toEqual(bytes);
      const [{ after }] = (await ok(c, 'GET', `/v1/audit?revision=${json.revision}`)).entries;
      expect(after.base64 ? Buffer.from(after.base64, 'base64') : Buffer.from(after.text)).toEqual(bytes);
    },
  );

  test('a value may have 1 MiB and no more', async () => {
    const largest = Buffer.alloc(MIB, 'x');
    await publish(b, 'large', largest);
    expect((await c.http('GET', `${CONFIG}/large`)).bytes.equals(largest)).toBe(true);
    const refused = await put(b, 'large', Buffer.alloc(MIB + 1));
    expect([refused.status, refused.json.detail]).toEqual([413, expect.stringContaining(`${MIB}`)]);
    expect((await c.http('HEAD', `${CONFIG}/large`)).headers.get('etag')).toBe('"1"');
  });

  test('the format follows the query, then the extension, then the last version; the description stays', async () => {
    const factsAfter = async (key: string, query = '') => {
      await publish(a, `${key}?${query}`, '1');
      const [{ format, description }] = (await ok(b, 'GET', `${CONFIG}?prefix=${key}&limit=1`)).keys;
      return [format, description];
    };
    expect(await factsAfter('formats/a.YML')).toEqual(['yaml', '']);
    expect(await factsAfter('formats/a.YML', 'format=text&description=%E8%AF%B4%E6%98%8E')).toEqual(['text', '说明']);
    expect(await factsAfter('formats/a.YML')).toEqual(['yaml', '说明']);
    expect(await factsAfter('formats/b')).toEqual(['text', '']);
    expect(await factsAfter('formats/b', 'format=json')).toEqual(['json', '']);
    expect(await factsAfter('formats/b')).toEqual(['json', '']);
    expect((await put(a, 'formats/b?format=xml', '')).status).toBe(400);
    expect((await put(a, 'formats/b?fromat=json', '')).json.detail).toContain('fromat');
  });

  test('a read names its version, is 304 if the client has it, and says if it is stale', async () => {
    const { revision } = await publish(a, 'cached.json', '{}');
    const { headers } = await b.http('GET', `${CONFIG}/cached.json`);
    expect(Object.fromEntries(headers)).toMatchObject({
      etag: '"1"',
      'zabra-revision': revision,
      'zabra-format': 'json',
    });
    expect(headers.has('zabra-stale')).toBe(false);
    expect((await b.http('GET', `${CONFIG}/cached.json?stale`)).headers.get('zabra-stale')).toBe('true');
    const conditional = { headers: { 'if-none-match': '"1"' } };
    expect((await b.http('GET', `${CONFIG}/cached.json`, conditional)).status).toBe(304);
    await publish(a, 'cached.json', '[]');
    expect((await b.http('GET', `${CONFIG}/cached.json`, conditional)).text).toBe('[]');
  });
});

describe('names', () => {
  test('names that differ only in their escapes are different keys', async () => {
    const names = ['a/b', 'a%b', 'a%2Fb', 'a%252Fb', 'a\\b', 'a b', 'a+b', 'a?b', 'a#b', 'a;b', '订单', '__proto__'];
    const keyOf = (name: string) => `odd/${name.split('/').map(encodeURIComponent).join('/')}`;
    for (const name of names) expect((await publish(a, keyOf(name), name)).version).toBe(1);
    expect((await keysOf('prefix=odd/')).names).toEqual(names.map((name) => `odd/${name}`).sort());
    for (const name of names) {
      expect((await b.http('GET', `${CONFIG}/${keyOf(name)}`)).text).toBe(name);
      expect((await publish(b, keyOf(name), 'changed')).version).toBe(2);
      expect((await ok(c, 'DELETE', `${CONFIG}/${keyOf(name)}`)).version).toBe(3);
    }
    expect((await keysOf('prefix=odd/')).names).toEqual([]);
  });

  test.each([
    ['', 'empty'],
    ['.', '. or ..'],
    ['a/%2E%2E/b', '. or ..'],
    ['a/', 'end with /'],
    ['/a', 'empty name'],
    ['a%00', 'U+0000'],
    ['%F0%9F%99%82', 'U+1F642'],
    ['x'.repeat(513), '512 characters'],
    ['x/'.repeat(32) + 'x', '32 segments'],
  ])('the name %#, which cannot be a key, is refused with the reason', async (key, reason) => {
    // fetch would tidy the path.
    const headers = { authorization: `Bearer ${a.adminToken}` };
    const options = { host: '127.0.0.1', port: a.httpPort, path: `${CONFIG}/${key}`, method: 'PUT', headers };
    const response: any = await new Promise((resolve) => get(options, resolve));
    const { status, detail } = JSON.parse(`${Buffer.concat(await response.toArray())}`);
    expect([status, detail]).toEqual([400, expect.stringContaining(reason)]);
  });

  test('no key may lie beneath another, until that one is deleted', async () => {
    await publish(a, 'nested/db/url', '');
    expect((await put(b, 'nested/db', 'x')).json).toMatchObject({
      status: 409,
      detail: expect.stringContaining('beneath "nested/db/"'),
    });
    expect((await put(b, 'nested/db/url/x/y', 'x')).json.detail).toContain('"nested/db/url" is a key');
    expect((await b.http('GET', `${CONFIG}/nested/db`)).status).toBe(404);
    await ok(a, 'DELETE', `${CONFIG}/nested/db/url`);
    expect((await put(b, 'nested/db', 'x')).status).toBe(200);
  });
});

describe('versions', () => {
  test('of editors who all opened version 1, one saves and the others are told the version', async () => {
    await publish(a, 'contested', 'first');
    const editors = [a, b, c, a, b, c];
    const answers = await Promise.all(
      editors.map((member, i) => put(member, 'contested', `edit ${i}`, { 'if-match': '"1"' })),
    );
    expect(answers.map(({ status }) => status).sort()).toEqual([200, 412, 412, 412, 412, 412]);
    expect(answers.find(({ status }) => status === 412)!.json.currentVersion).toBe(2);
    expect((await b.http('GET', `${CONFIG}/contested`)).text).toBe(
      `edit ${answers.findIndex(({ status }) => status === 200)}`,
    );
  });

  test('a save against version 1 is refused after a delete and re-create, even of the namespace', async () => {
    const path = '/v1/config/reborn/key';
    const stale = { body: 'stale', headers: { 'if-match': '"1"' } };
    await ok(a, 'PUT', '/v1/namespaces/reborn');
    await ok(a, 'PUT', path, 'one');
    await ok(a, 'DELETE', path);
    expect((await b.http('PUT', path, stale)).json).toMatchObject({ status: 412, currentVersion: null });
    await ok(a, 'DELETE', '/v1/namespaces/reborn');
    await ok(a, 'PUT', '/v1/namespaces/reborn');
    expect((await ok(a, 'PUT', path, 'again', { headers: { 'if-none-match': '*' } })).version).toBe(3);
    expect((await b.http('PUT', path, stale)).json).toMatchObject({ status: 412, currentVersion: 3 });
    expect((await b.http('DELETE', path, { headers: stale.headers })).status).toBe(412);
  });

  test('a condition that cannot be read is refused, not ignored', async () => {
    for (const tag of ['', 'abc', '"1', '"-1"'])
      expect((await put(a, 'unread', 'x', { 'if-match': tag })).status).toBe(400);
    expect((await a.http('GET', `${CONFIG}/unread`)).status).toBe(404);
  });

  test('a retry with the same Idempotency-Key, on any member, does not conflict with itself', async () => {
    const headers = { 'if-none-match': '*', 'idempotency-key': 'first-try' };
    const first = await put(a, 'retried', 'x', headers);
    expect((await put(b, 'retried', 'x', headers)).json).toEqual(first.json);
    expect((await put(b, 'retried', 'x', { ...headers, 'idempotency-key': 'another' })).status).toBe(412);
  });

  test('history holds each version with its author and reason, and so does audit at the same revision', async () => {
    const { token } = await accountWith(a, 'editor', { role: 'editor' });
    await publish(a, 'story/key', 'one');
    const edit = await ok(b, 'PUT', `${CONFIG}/story/key?reason=tuning`, 'second', { token });
    await ok(c, 'DELETE', `${CONFIG}/story/key?reason=unused`);

    const page = await ok(a, 'GET', '/v1/config-versions/default/story/key?limit=2');
    expect(page.versions).toMatchObject([
      { version: 3, deleted: true, reason: 'unused' },
      { ...edit, actor: 'editor', reason: 'tuning', size: 6, deleted: false },
    ]);
    const rest = await ok(a, 'GET', `/v1/config-versions/default/story/key?before=${page.next}`);
    expect(rest).toMatchObject({ versions: [{ version: 1, reason: null }], next: null });
    expect((await ok(b, 'GET', `/v1/audit?revision=${edit.revision}`)).entries).toMatchObject([
      {
        actor: 'editor',
        action: 'config.publish',
        reason: 'tuning',
        before: { text: 'one' },
        after: { text: 'second' },
      },
    ]);
    const detailOf = async (query: string) => (await a.http('GET', `${CONFIG}/story/key${query}`)).json.detail;
    expect(await detailOf('')).toContain('no key');
    expect(await detailOf('?version=3')).toContain('a deletion');
    expect(await detailOf('?version=4')).toContain('the latest is 3');
  });

  test('random edits through all members agree with a model, and so does the published copy', async () => {
    const edit = fc.record({
      key: fc.constantFrom('a', 'a/b', 'a/c', 'a/b/c', 'ab', 'b/c'),
      value: fc.option(fc.constantFrom('', 'x', 'y'), { freq: 3 }),
      match: fc.option(fc.integer({ min: 1, max: 3 }), { freq: 2 }),
      member: fc.nat(2),
    });
    const client = await clientOf(a);
    const leavesUnder = async (path: string): Promise<string[]> => {
      const children = await client.getChildren(path);
      if (children.length === 0) return [`${path}=${(await client.getData(path)).data}`];
      return (await Promise.all(children.map((name) => leavesUnder(`${path}/${name}`)))).flat();
    };
    let run = 0;
    const agrees = fc.asyncProperty(fc.array(edit, { minLength: 30, maxLength: 40 }), async (edits) => {
      const root = `model-${run++}`;
      const [versions, live] = [new Map<string, number>(), new Map([['kept', 'x']])];
      await publish(a, `${root}/kept`, 'x');
      for (const { key, value, match, member } of edits) {
        const version = versions.get(key) ?? 0;
        let status = 200;
        if (match && !(live.has(key) && match === version)) status = 412;
        else if (value === null && !live.has(key)) status = 404;
        else if ([...live.keys()].some((other) => other.startsWith(`${key}/`) || key.startsWith(`${other}/`)))
          status = 409;
        const options = { body: value ?? undefined, headers: match ? { 'if-match': `"${match}"` } : {} };
        const answer = await ensemble.members[member].http(
          value === null ? 'DELETE' : 'PUT',
          `${CONFIG}/${root}/${key}`,
          options,
        );
        expect(answer.json).toMatchObject(status === 200 ? { version: version + 1 } : { status });
        if (status !== 200) continue;
        versions.set(key, version + 1);
        if (value === null) live.delete(key);
        else live.set(key, value);
      }
      expect((await keysOf(`prefix=${root}/`)).names).toEqual([...live.keys()].map((key) => `${root}/${key}`).sort());
      await client.sync('/');
      const leaves = [...live].map(([key, value]) => `${PUBLISHED}/${root}/${key}=${value}`);
      expect((await leavesUnder(`${PUBLISHED}/${root}`)).sort()).toEqual(leaves.sort());
    });
    await fc.assert(agrees, { seed: 7, numRuns: 5, endOnFailure: true });
  });
});

test('the key list is paged, searched, and holds only what the caller may read', async () => {
  const names = ['paged/a', 'paged/b/Url', 'paged/b/x', 'paged/c', 'pagedother/url'];
  for (const name of names) await publish(a, name, 'x');
  expect(await keysOf('prefix=paged/&limit=2')).toEqual({ names: names.slice(0, 2), next: names[1] });
  expect(await keysOf(`prefix=paged/&limit=2&after=${names[1]}`)).toEqual({ names: names.slice(2, 4), next: null });
  expect((await keysOf('prefix=paged&search=URL')).names).toEqual([names[1], names[4]]);
  const { token } = await accountWith(a, 'narrow', { role: 'viewer', config: 'paged/b' });
  expect(await keysOf('limit=2', token)).toEqual({ names: names.slice(1, 3), next: null });
});

test('the published copy fires watches, refuses raw writes, and loses its emptied parents', async () => {
  await publish(a, 'copy/db/url', 'one');
  const client = await clientOf(a);
  const path = `${PUBLISHED}/copy/db/url`;
  await client.auth('digest', `admin:${a.adminToken}`);
  for (const request of [
    requests.setData(path, 'raw'),
    requests.delete(path),
    requests.create(`${PUBLISHED}/copy/x`),
  ]) {
    expect((await client.send(request)).error).toBe(ErrorCode.NoAuth);
  }
  await client.getData(path, true);
  await publish(b, 'copy/db/url', 'two');
  expect(await client.nextEvent()).toMatchObject({ type: EventType.DataChanged, path });
  await ok(a, 'DELETE', `${CONFIG}/copy/db/url`);
  expect(await client.getChildren(PUBLISHED)).not.toContain('copy');
  expect(await client.getChildren('/')).toEqual(['zookeeper']);
});

describe('namespaces', () => {
  test('an unknown one is a 404 that says how to create it', async () => {
    for (const [method, path, body] of [
      ['PUT', '/v1/config/missing/key', 'x'],
      ['GET', '/v1/config/missing/key'],
      ['GET', '/v1/config/missing'],
      ['PUT', '/v1/services/missing/orders/1', endpoint(80)],
      ['GET', '/v1/services/missing/orders'],
      ['GET', '/v1/watch/missing'],
    ] as const) {
      const { json } = await b.http(method, path, { body });
      expect([json.status, json.detail]).toEqual([404, expect.stringContaining('PUT /v1/namespaces/missing')]);
    }
  });

  test('a name cannot reach into another namespace', async () => {
    await publish(a, 'reach/key', 'x');
    expect((await a.http('PUT', '/v1/namespaces/default%2Freach')).status).toBe(400);
    expect((await a.http('PUT', '/v1/config/default%2Freach/key', { body: 'y' })).status).toBe(404);
    expect((await a.http('GET', '/v1/config/default%2Freach/key')).status).toBe(404);
  });

  test('one is listed to those who may read it, keeps its keys apart, and is deleted only when empty', async () => {
    const remove = async (name: string) => (await c.http('DELETE', `/v1/namespaces/${name}`)).json;
    await ok(a, 'PUT', '/v1/namespaces/staging', { description: 'Before production' });
    await ok(a, 'PUT', '/v1/namespaces/staging');
    const { token } = await accountWith(a, 'stager', { role: 'viewer', namespace: 'staging' });
    expect((await ok(b, 'GET', '/v1/namespaces', undefined, { token })).namespaces).toEqual([
      { name: 'staging', description: 'Before production', protected: false, createdAt: expect.any(String) },
    ]);

    await ok(a, 'PUT', '/v1/config/staging/only/here', 'x');
    await ok(a, 'PUT', '/v1/services/staging/orders/1', endpoint(80));
    expect((await b.http('GET', `${CONFIG}/only/here`)).status).toBe(404);
    expect((await remove('staging')).detail).toContain('config keys');
    await ok(a, 'DELETE', '/v1/config/staging/only/here');
    expect((await remove('staging')).detail).toContain('instances of "orders"');
    await ok(a, 'DELETE', '/v1/services/staging/orders/1');
    expect(await remove('staging')).toEqual({ revision: expect.any(String) });
    expect((await remove('staging')).status).toBe(404);
    expect((await remove('default')).status).toBe(409);
    const { entries } = await ok(b, 'GET', '/v1/audit?action=namespace&namespace=staging');
    expect(entries.map(({ action }) => action)).toEqual(['namespace.delete', 'namespace.create']);
  });
});

test('OpenAPI describes the parameters, bodies and answers of the routes that skip the Nest pipeline', async () => {
  const { paths } = await ok(a, 'GET', '/v1/openapi.json');
  const publishing = paths['/v1/config/{namespace}/{path}'].put;
  expect(publishing.parameters.map(({ name }) => name)).toEqual(expect.arrayContaining(['path', 'format', 'If-Match']));
  expect(JSON.stringify(publishing.responses)).toContain('revision');
  const { requestBody } = paths['/v1/services/{namespace}/{service}/{id}'].put;
  expect(requestBody.content['application/json'].schema.required).toEqual(['address', 'port']);
  expect(paths['/v1/watch/{namespace}'].get.parameters).toContainEqual(
    expect.objectContaining({ name: 'config', required: false, schema: expect.objectContaining({ type: 'array' }) }),
  );
});
