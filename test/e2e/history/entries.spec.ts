import { beforeAll, describe, expect, test } from '@jest/globals';
import { parse } from 'csv-parse/sync';
import { Ensemble, eventually, type Member } from '../../support/ensemble.js';
import { connectWire, requests } from '../../support/wire-client.js';
import { cli, configure, deleteFile, entriesOf, lockFile, ok, publish, publishMany, sql } from './support.js';

let server: Member;
beforeAll(async () => {
  [server] = (await Ensemble.start({ settings: { snapCount: 40 }, env: { LANG: 'C' } })).members;
});

const namesOf = (entries) => entries.map(({ target }) => target.name);
const download = async (query) => (await ok(server, 'GET', `/v1/audit/export?${query}`)).text;
const linesOf = (text) => text.trimEnd().split('\n').map(JSON.parse);

async function tokenFor(account, grants) {
  await ok(server, 'PUT', `/v1/accounts/${account}`, { body: { grants } });
  return (await ok(server, 'POST', '/v1/tokens', { body: { name: 'script', account } })).json.token;
}

describe('an entry', () => {
  test('says who changed what, when, from where and why, and is there as soon as the change is', async () => {
    const token = await tokenFor('editor', [{ role: 'editor' }]);
    const value = '# 数据库\nname: "订单 😀"\nid: 127525757991925097\n';
    await publish(server, 'orders/app.yaml', 'name: old\n');
    const path = '/v1/config/default/orders/app.yaml';
    const { json } = await ok(server, 'PUT', `${path}?reason=rename`, { body: value, token });
    await ok(server, 'DELETE', path);

    const [deleted, changed, created] = await entriesOf(server, 'target=orders/app.yaml');
    expect(changed).toMatchObject({
      ...{ actor: 'editor', token: 'script', door: 'http', address: '127.0.0.1', reason: 'rename' },
      ...{ action: 'config.publish', outcome: 'done', revision: json.revision, version: 2 },
      target: { kind: 'config', namespace: 'default', name: 'orders/app.yaml' },
      before: { version: 1, text: 'name: old\n' },
      after: { version: 2, text: value },
    });
    expect(Math.abs(Date.parse(changed.time) - Date.now())).toBeLessThan(600_000);
    expect([created.before, deleted.after, deleted.before.text]).toEqual([null, null, value]);
    expect(await entriesOf(server, `revision=${json.revision}`)).toEqual([changed]);
    expect(await entriesOf(server, 'search=renam+edit')).toEqual([changed]);
    expect(linesOf(await download('search=rename'))).toEqual([changed]);
    expect(sql(server, 'SELECT afterValue FROM audit_entry WHERE sequence = ?', changed.sequence)).toEqual([
      { afterValue: null },
    ]);
  });

  test('leaves a large value out of a page, and gives it when asked for alone', async () => {
    await publish(server, 'large', 'x'.repeat(100_000));
    const [{ sequence, after }] = await entriesOf(server, 'target=large');
    expect(after).toEqual({ version: 1, size: 100_000, absent: 'too-large' });
    expect((await ok(server, 'GET', `/v1/audit/${sequence}`)).json.after.text).toHaveLength(100_000);
  });

  test('stands for many equal refusals', async () => {
    const token = await tokenFor('viewer', [{ role: 'viewer' }]);
    for (let i = 0; i < 50; i++) expect((await server.http('GET', '/v1/audit', { token })).status).toBe(403);
    await eventually(async () => {
      const entries = await entriesOf(server, 'actor=viewer&outcome=refused');
      expect(entries.reduce((sum, { count }) => sum + count, 0)).toBe(50);
      expect(entries.length).toBeLessThan(5);
    });
  });
});

test('a mistyped filter or setting is refused by name', async () => {
  const refusals = [
    [await server.http('GET', '/v1/audit?actr=editor'), 'actr'],
    [await server.http('GET', '/v1/audit?from=yesterday'), 'from'],
    [await server.http('GET', '/v1/audit?limit=1001'), 'limit'],
    [await server.http('GET', '/v1/audit/export?search=a+b+c+d+e+f+g+h+i'), 'at most 8'],
    [await server.http('PATCH', '/v1/audit/settings', { body: { configVersions: { maxPerKey: 99 } } }), 'last 100'],
    [await server.http('PATCH', '/v1/audit/settings', { body: { timeline: { maxEntries: null } } }), 'maxEntries'],
    [await server.http('PATCH', '/v1/audit/settings', { body: { auditedPaths: ['locks'] } }), 'znode path'],
  ];
  for (const [{ status, json }, cause] of refusals) {
    expect([status, json.detail]).toEqual([400, expect.stringContaining(cause)]);
  }
});

test('a caller sees only what its grants cover, in pages, alone and in exports', async () => {
  await ok(server, 'PUT', '/v1/namespaces/staging', { body: {} });
  for (const key of ['cart/a', 'cart,dev/a', 'carts/a']) await publish(server, key, 'v', 'staging');
  await publish(server, 'cart/a', 'v');
  const app = await tokenFor('cart-editor', [{ role: 'editor', namespace: 'staging', config: 'cart' }]);
  const namespace = await tokenFor('staging-editor', [{ role: 'editor', namespace: 'staging' }]);

  expect(namesOf(await entriesOf(server, '', app))).toEqual(['cart,dev/a', 'cart/a']);
  expect(namesOf(await entriesOf(server, '', namespace))).toEqual(['carts/a', 'cart,dev/a', 'cart/a', 'staging']);
  expect(await entriesOf(server, 'namespace=default', namespace)).toEqual([]);
  const exported = await ok(server, 'GET', '/v1/audit/export', { token: app });
  expect(namesOf(linesOf(exported.text))).toEqual(['cart,dev/a', 'cart/a']);
  const [{ sequence }] = await entriesOf(server, 'target=carts');
  expect((await server.http('GET', `/v1/audit/${sequence}`, { token: app })).status).toBe(404);
  const filter = { target: 'x'.repeat(200), search: 'last' };
  await ok(server, 'GET', `/v1/audit/export?${new URLSearchParams(filter)}`, { token: app });
  const exports = await entriesOf(server, 'action=audit.export&actor=cart-editor');
  expect(exports.map(({ detail }) => JSON.parse(detail))).toEqual([
    { ...filter, format: 'jsonl' },
    { format: 'jsonl' },
  ]);
});

test('in a CSV export a formula stays text, and every other value is exact', async () => {
  const values = ['=1+1', '@SUM(A1)', '-2+3', 'a;=1', 'line\r\n"quoted", 中文'];
  for (const value of values) await ok(server, 'PUT', '/v1/config/default/sheet?reason=%2Bwhy', { body: value });
  await publish(server, 'sheet', Buffer.from([0xff, 0]));
  const text = await download('format=csv&target=sheet');
  const [binary, ...rows] = parse(text, { bom: true, columns: true });
  expect(rows.reverse().map((row) => row['after.text'])).toEqual(["'=1+1", "'@SUM(A1)", "'-2+3", ...values.slice(3)]);
  expect(rows[0]).toMatchObject({ reason: "'+why", 'target.name': 'sheet', version: '1' });
  expect(binary['after.base64']).toBe('/wA=');
  expect(text).toContain('"a;=1"');
});

describe('the ZooKeeper port', () => {
  test('is audited under the listed paths and nowhere else', async () => {
    const client = await connectWire(server.clientPort);
    await client.create('/locks', 'unlisted yet');
    await configure(server, { auditedPaths: ['/locks'] });
    await client.create('/locksmith', '');
    await client.create('/locks/a', 'one');
    await client.multi([requests.setData('/locks/a', 'two'), requests.setData('/locksmith', 'x')]);
    await client.send(requests.multi([requests.setData('/locks/a', 'undone'), requests.check('/locks/a', 99)]));
    await client.setData('/locks/a', Buffer.alloc(100_000));
    await client.delete('/locks/a');
    await client.create('/locks/held', '', { mode: 1 });
    await client.close();

    const entries = (await entriesOf(server, 'kind=znode')).reverse();
    const large = { size: 100_000, absent: 'too-large' };
    expect(entries).toMatchObject([
      { action: 'znode.create', actor: 'anonymous', door: 'zookeeper', address: '127.0.0.1', after: { text: 'one' } },
      { action: 'znode.set', target: { name: '/locks/a' }, before: { text: 'one' }, after: { text: 'two' } },
      { action: 'znode.set', after: large },
      { action: 'znode.delete', before: large, after: null },
      { action: 'znode.create', target: { name: '/locks/held' } },
      { action: 'znode.delete', target: { name: '/locks/held' } },
    ]);
    const [change] = await entriesOf(server, 'action=audit.configure');
    expect([change.before, change.after].map(({ text }) => JSON.parse(text).auditedPaths)).toEqual([[], ['/locks']]);
  });

  test('records both lists of an ACL change, without digests', async () => {
    const client = await connectWire(server.clientPort);
    await client.create('/locks/guarded', 'data');
    await client.setAcl('/locks/guarded', [
      { scheme: 'digest', id: 'orders:c2VjcmV0', permissions: 31 },
      { scheme: 'world', id: 'anyone', permissions: 1 },
    ]);
    await client.close();
    expect(await entriesOf(server, 'action=znode.set-acl')).toMatchObject([
      { before: { text: 'world:anyone:cdrwa' }, after: { text: 'digest:orders:x:cdrwa\nworld:anyone:r' } },
    ]);
  });

  test('shows what is written in a registry by service grants, and not by znode grants', async () => {
    await configure(server, { auditedPaths: ['/'] });
    const client = await connectWire(server.clientPort);
    await client.auth('digest', `admin:${server.adminToken}`);
    const registries = ['/services', '/zabra/namespaces/staging/services'];
    for (const path of registries) await client.send(requests.create(path));
    for (const path of registries) await client.create(`${path}/billing`, 'of the registry');
    await client.close();
    await configure(server, { auditedPaths: ['/locks'] });

    const seenBy = async (account, grant) =>
      entriesOf(server, 'search=billing&action=znode', await tokenFor(account, [{ role: 'editor', ...grant }]));
    expect(await seenBy('tree-editor', { znode: '/' })).toEqual([]);
    expect(await seenBy('billing-editor', { service: 'billing' })).toMatchObject([
      { target: { kind: 'service', namespace: 'staging', name: 'billing' }, detail: `${registries[1]}/billing` },
      { target: { namespace: 'default' }, detail: '/services/billing', after: { text: 'of the registry' } },
    ]);
  });

  test('can make more entries than one page holds, and paging and export give each once', async () => {
    const client = await connectWire(server.clientPort);
    await client.create('/locks/many', '');
    await client.multi(Array.from({ length: 1200 }, (_, n) => requests.create(`/locks/many/${n}`, '')));
    await client.close();
    const paged = await entriesOf(server, 'target=/locks/many');
    expect(new Set(namesOf(paged)).size).toBe(1201);
    expect(linesOf(await download('target=/locks/many'))).toEqual(paged);
  });
});

describe('while SQLite takes no writes', () => {
  test('changes commit, and kill -9 loses none of their history however many snapshots were due', async () => {
    const unlock = lockFile(server);
    // A snapshot is due only once the log has outgrown the last one.
    for (let n = 0; n < 200; n++) await publish(server, 'unstored', 'x'.repeat(10_000));
    await server.kill();
    unlock();
    expect(sql(server, `SELECT * FROM config_version WHERE key = 'unstored'`)).toEqual([]);
    await server.start();
    expect(await entriesOf(server, 'target=unstored')).toHaveLength(200);
    expect(await cli(server, 'verify')).toMatchObject({ code: 0, output: expect.stringContaining('Member 1: sound') });
  });

  test('audited changes are refused before the backlog is full, and others go on', async () => {
    const client = await connectWire(server.clientPort);
    const unlock = lockFile(server);
    const body = Buffer.alloc(900_000, 'x');
    let accepted = 0;
    let answer;
    while ((answer = await server.http('PUT', '/v1/config/default/bulk', { body })).status < 300 && ++accepted < 100);
    expect([answer.status, answer.json.detail]).toEqual([429, expect.stringContaining('audit history is behind')]);
    await expect(client.create('/locks/refused', '')).rejects.toBeDefined();
    await client.create('/unaudited', '');
    await ok(server, 'PUT', '/v1/accounts/editor', { body: { disabled: true } });
    await ok(server, 'DELETE', '/v1/config/default/large');
    await ok(server, 'PUT', '/v1/services/default/cart/1', { body: { address: '192.0.2.1', port: 80 } });
    unlock();
    await eventually(async () => expect(await entriesOf(server, 'target=bulk')).toHaveLength(accepted));
    expect(await entriesOf(server, 'action=account.update&target=editor')).toHaveLength(1);
    await client.create('/locks/refused', '');
    await client.close();
  });
});

test('an export breaks off, and does not seem whole, when its grant is taken away', async () => {
  for (let n = 0; n < 20; n++) await publish(server, 'exported', Buffer.alloc(900_000, 'x'));
  const token = await tokenFor('exporter', [{ role: 'approver' }]);
  const response = await fetch(`${server.url}/v1/audit/export`, { headers: { authorization: `Bearer ${token}` } });
  await ok(server, 'PUT', '/v1/accounts/exporter', { body: { grants: [] } });
  expect(response.status).toBe(200);
  await expect(response.text()).rejects.toThrow('terminated');
});

test('a single server whose file is gone says so, until an administrator accepts the loss', async () => {
  expect((await cli(server, 'accept-loss', '--reason', 'none')).output).toContain('no history is lost');
  await publishMany(server, 'filler', 100);
  await deleteFile(server);
  await server.start();
  await publish(server, 'afterwards', 'kept');
  const { status, json } = await server.http('GET', '/v1/audit');
  expect([status, json.detail]).toEqual([503, expect.stringMatching(/lacks audit records 1 to \d+/)]);
  expect(await cli(server, 'verify')).toMatchObject({ code: 1, output: expect.stringContaining('not checked') });

  expect((await cli(server, 'accept-loss', '--reason', 'disk replaced')).output).toMatch(/lost: audit 1 to \d+/);
  expect(await entriesOf(server, 'door=cli')).toMatchObject([{ action: 'audit.accept-loss', reason: 'disk replaced' }]);
  expect(await entriesOf(server, 'target=afterwards')).toHaveLength(1);
  expect(await cli(server, 'verify')).toMatchObject({ code: 0, output: expect.stringContaining('Given up as lost') });
});
