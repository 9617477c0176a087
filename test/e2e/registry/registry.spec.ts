import { beforeAll, describe, expect, test } from '@jest/globals';
import { CreateMode, ErrorCode } from '#protocol';
import { accountWith, endpoint, ok } from '../../support/calls.js';
import { clientOf } from '../../support/clients.js';
import { Ensemble, eventually, type Member } from '../../support/ensemble.js';
import { Receiver } from '../../support/receiver.js';
import { watch } from '../../support/watch-client.js';
import { requests } from '../../support/wire-client.js';
import { announce, curatorJson, SERVICES, SPRING_CLASS } from './support.js';

let ensemble: Ensemble;
let a: Member, b: Member, c: Member;

beforeAll(async () => {
  // Tests compare revisions, which a sweep of empty containers would move.
  const settings = { minSessionTimeout: 1000, 'znode.container.checkIntervalMs': 3_600_000 };
  ensemble = await Ensemble.start({ voters: 3, settings });
  [a, b, c] = ensemble.members;
});

const register = (member: Member, name: string, body: object, token?: string) =>
  ok(member, 'PUT', `${SERVICES}/${name}`, body, { token });
const list = (service: string, member = c) => ok(member, 'GET', `${SERVICES}/${service}`);
const idsOf = async (service: string) => (await list(service)).instances.map(({ id }) => id);

describe('over HTTP', () => {
  test('an instance is listed on every member, and is a read-only znode that Spring can read', async () => {
    const metadata = { zone: '上海' };
    const { revision } = await register(a, 'orders/one', {
      address: 'orders-1.internal',
      port: 8080,
      weight: 5,
      metadata,
    });
    const instance = { id: 'one', address: 'orders-1.internal', port: 8080, weight: 5, metadata, ttlMs: 15_000 };
    const plain = { secure: false, status: 'up', drained: false, tags: [], version: null };
    for (const member of [a, b, c]) {
      expect(await list('orders', member)).toEqual({
        revision,
        instances: [{ ...instance, ...plain, zone: '上海', source: 'http', registeredAt: expect.any(String) }],
        unreadable: [],
      });
    }
    const client = await clientOf(b);
    expect(JSON.parse(`${(await client.getData('/services/orders/one')).data}`)).toEqual({
      name: 'orders',
      id: 'one',
      address: 'orders-1.internal',
      port: 8080,
      sslPort: null,
      payload: { '@class': SPRING_CLASS, id: 'one', name: 'orders', metadata: { ...metadata, weight: '5' } },
      registrationTimeUTC: Date.parse((await list('orders')).instances[0].registeredAt),
      serviceType: 'DYNAMIC',
      uriSpec: { parts: expect.any(Array) },
    });
    for (const request of [requests.setData('/services/orders/one', ''), requests.delete('/services/orders/one')]) {
      expect((await client.send(request)).error).toBe(ErrorCode.NoAuth);
    }
    // A refusal is audited a moment later, at a revision of its own, and the next tests compare revisions.
    await eventually(async () => (await ok(b, 'GET', '/v1/audit?outcome=refused')).entries.length > 0);
    await client.close();
    await ok(b, 'DELETE', `${SERVICES}/orders/one`);
    expect(await idsOf('orders')).toEqual([]);
    expect((await b.http('DELETE', `${SERVICES}/orders/one`)).status).toBe(404);
  });

  test('a repeat writes nothing, on any member and with its metadata in any order; a change updates', async () => {
    const first = await register(a, 'steady/one', endpoint(80, { metadata: { x: '1', y: '2' } }));
    expect(first.outcome).toBe('registered');
    for (const member of [b, c, a]) {
      const repeat = await register(member, 'steady/one', endpoint(80, { weight: 1, metadata: { y: '2', x: '1' } }));
      expect(repeat).toEqual({ ...first, outcome: 'renewed' });
    }
    const [before] = (await list('steady')).instances;
    expect((await register(b, 'steady/one', endpoint(81, { metadata: { x: '1' } }))).outcome).toBe('updated');
    expect((await list('steady')).instances).toEqual([{ ...before, port: 81, metadata: { x: '1' } }]);
  });

  test('a member that has not yet heard of a registration takes its repeat as a heartbeat', async () => {
    const [lagging] = await ensemble.followers();
    const leader = await ensemble.leader();
    lagging.freeze();
    const first = await register(leader, 'lagging/one', endpoint(80));
    const repeat = register(lagging, 'lagging/one', endpoint(80));
    lagging.thaw();
    expect(await repeat).toEqual({ ...first, outcome: 'renewed' });
  });

  test("a session's heartbeat goes to any member, even one that has not yet heard of it, and writes nothing", async () => {
    const [lagging] = await ensemble.followers();
    const leader = await ensemble.leader();
    lagging.freeze();
    const { id, revision } = await ok(leader, 'POST', '/v1/sessions', { ttlMs: 600_000 });
    const first = ok(lagging, 'PUT', `/v1/sessions/${id}`);
    lagging.thaw();
    expect(await first).toEqual({ ttlMs: 600_000, instances: 0 });
    for (const member of [a, b, c]) await ok(member, 'PUT', `/v1/sessions/${id}`);
    expect((await list('any')).revision).toBe(revision);
  });

  test('heartbeats keep an instance, silence removes it, a new session outlives the old, and it can come back', async () => {
    const brief = endpoint(80, { ttlMs: 2000 });
    await register(a, 'mortal/beating', brief);
    await register(a, 'mortal/restarted', brief);
    await register(b, 'mortal/restarted', endpoint(81));
    const sameKey = { headers: { 'idempotency-key': 'silent' } };
    const registerSilent = (member: Member) =>
      ok(member, 'PUT', `${SERVICES}/mortal/silent`, { ...brief, ttlMs: 3000 }, sameKey);
    await registerSilent(a);
    let turn = 0;
    await eventually(async () => {
      const { outcome } = await register(ensemble.members[turn++ % 3], 'mortal/beating', brief);
      return outcome !== 'renewed' || !(await idsOf('mortal')).includes('silent');
    });
    expect(await idsOf('mortal')).toEqual(['beating', 'restarted']);
    expect((await registerSilent(c)).outcome).toBe('registered');
    await ok(a, 'DELETE', `${SERVICES}/mortal/beating`);
    expect(await idsOf('mortal')).toEqual(['restarted', 'silent']);
  });

  test('a session that has lost its instance is closed', async () => {
    const sessions = async () => {
      await list('any', a);
      return Number(/Global Sessions\((\d+)\)/.exec(await a.fourLetters('dump'))![1]);
    };
    const before = await sessions();
    for (const ttlMs of [600_000, 600_001, 600_002]) await register(a, 'leftover/one', endpoint(80, { ttlMs }));
    expect(await sessions()).toBe(before + 1);
    await ok(b, 'DELETE', `${SERVICES}/leftover/one`);
    expect(await sessions()).toBe(before);
  });

  test("taking over or removing another account's instance is audited, and is never seen as a gap", async () => {
    const { token } = await accountWith(a, 'shop', { role: 'service', service: 'shop' });
    await register(a, 'shop/one', endpoint(80));
    const watcher = await watch(c, 'default?service=shop');
    await watcher.next();
    expect((await register(b, 'shop/one', endpoint(80), token)).outcome).toBe('registered');
    expect((await watcher.next()).data.instances).toMatchObject([{ id: 'one', instance: { port: 80 } }]);
    await ok(a, 'DELETE', `${SERVICES}/shop/one?reason=stuck`);
    expect((await ok(c, 'GET', '/v1/audit?kind=service&target=shop')).entries).toMatchObject([
      { action: 'instance.remove', reason: 'stuck', before: { text: expect.stringContaining('10.0.0.1') } },
      { action: 'instance.take-over', actor: 'shop' },
    ]);
    watcher.close();
  });

  test.each([
    ['bad/one', undefined, 'expected object'],
    ['bad/one', { port: 80 }, 'address'],
    ['bad/one', endpoint(80, { address: 'http://host' }), 'no scheme'],
    ['bad/one', endpoint(80, { address: 'host:80' }), 'no scheme, port'],
    ['bad/one', endpoint(65_536), 'port'],
    ['bad/one', endpoint(80, { ttlMs: 1999 }), '2000'],
    ['bad/one', endpoint(80, { ttl: 5 }), 'ttl'],
    ['bad/one', endpoint(80, { metadata: { n: 1 } }), 'metadata.n'],
    ['bad/one', endpoint(80, { metadata: { weight: '2' } }), 'use the field'],
    ['bad/one', endpoint(80, { metadata: { n: 'x'.repeat(17_000) } }), '16384 bytes'],
    ['bad/one', endpoint(80, { metadata: { 'zabra.probe': '{}' } }), 'may start with'],
    ['bad/one', endpoint(80, { zone: 'east', metadata: { zone: 'west' } }), 'when the field "zone" is set'],
    ['bad/one', endpoint(80, { tags: ['a,b'] }), 'tags.0'],
    ['bad/one', endpoint(80, { persistent: true }), 'only one of'],
    ['bad/one', endpoint(80, { address: '127.0.0.1', probe: { type: 'http', path: 'health' } }), 'start with a slash'],
    ['bad/a%2Fb', endpoint(80), 'slash'],
    ['bad/%01', endpoint(80), 'U+0001'],
    ['bad/', endpoint(80), 'empty'],
    ['*/one', endpoint(80), 'all of them'],
  ])('the registration %# is refused with the cause', async (name, body, cause) => {
    const { status, json } = await a.http('PUT', `${SERVICES}/${name}`, { body });
    expect([status === 400 || status === 413, json.detail]).toEqual([true, expect.stringContaining(cause)]);
    expect(await idsOf('bad')).toEqual([]);
  });

  test("another namespace's registry is apart, under /zabra", async () => {
    await ok(a, 'PUT', '/v1/namespaces/east');
    await ok(a, 'PUT', '/v1/services/east/billing/one', endpoint(80, { address: 'fd00::1' }));
    const client = await clientOf(a);
    await client.auth('digest', `admin:${a.adminToken}`);
    await client.create('/zabra/namespaces/east/services/unused', '', { mode: CreateMode.Container });
    await client.create('/zabra/namespaces/east/services/billing/two', curatorJson(), { mode: CreateMode.Ephemeral });
    expect((await ok(b, 'GET', '/v1/services/east/billing')).instances).toMatchObject([
      { address: 'fd00::1' },
      { id: 'two' },
    ]);
    expect(await idsOf('billing')).toEqual([]);
  });
});

describe('over the ZooKeeper port', () => {
  test('instances are listed beside the others, and an unreadable node is flagged and hides nothing', async () => {
    const client = await clientOf(a);
    await register(b, 'mixed/http', endpoint(80));
    await announce(client, 'mixed/spring', curatorJson({}, { instance_status: 'UP', weight: '3' }));
    await announce(client, 'mixed/drained', curatorJson({}, { instance_status: 'OUT_OF_SERVICE' }));
    await announce(client, 'mixed/empty', '');
    await announce(client, 'mixed/text', '10.0.0.5:80');
    expect(await list('mixed')).toMatchObject({
      instances: [{ id: 'http' }, { id: 'spring', port: 9000, weight: 3, source: 'zookeeper', ttlMs: 30_000 }],
      unreadable: [
        { id: 'empty', problem: 'The znode is empty' },
        { id: 'text', problem: 'The znode does not hold JSON' },
      ],
    });
    expect(await idsOf('mixed?all')).toEqual(['drained', 'http', 'spring']);

    const { token } = await accountWith(a, 'mixer', { role: 'viewer', service: 'mixed' });
    const { services } = await ok(b, 'GET', SERVICES, undefined, { token });
    expect(services).toEqual([{ name: 'mixed', instances: 3, fit: 2, unreadable: 2, protected: false }]);

    await client.setData('/services/mixed/empty', curatorJson());
    await ok(b, 'DELETE', `${SERVICES}/mixed/text`);
    expect(await list('mixed')).toMatchObject({
      instances: [{ id: 'empty' }, { id: 'http' }, { id: 'spring' }],
      unreadable: [],
    });
    await client.close();
    expect(await idsOf('mixed?all')).toEqual(['http']);
  });

  test('a znode that stands in the way of a registration is named', async () => {
    const client = await clientOf(a);
    await announce(client, 'anchor/one', curatorJson());
    await client.create('/services/blocked', '', { mode: CreateMode.Ephemeral });
    const { json } = await a.http('PUT', `${SERVICES}/blocked/one`, { body: endpoint(80) });
    expect(json).toMatchObject({ status: 409, detail: 'The znode /services/blocked is ephemeral' });
    await client.close();
  });
});

test('joins, changes and leaves reach the timeline with their causes, through either door', async () => {
  const receiver = await Receiver.start();
  try {
    await ok(a, 'POST', '/v1/webhooks', { url: receiver.url, prefix: 'timed' });
    await register(a, 'timed/expiring', endpoint(80, { ttlMs: 2000 }));
    const [polite, crashing] = [await clientOf(b), await clientOf(b, { timeoutMs: 2000 })];
    await announce(crashing, 'timed/crashing', curatorJson());
    await crashing.disconnect();
    await announce(polite, 'timed/polite', curatorJson());
    await announce(polite, 'timed/unreadable', '');
    await polite.close();
    await register(a, 'timed/http', endpoint(80));
    await register(b, 'timed/http', endpoint(81));
    await ok(c, 'DELETE', `${SERVICES}/timed/http`);

    const events = await receiver.untilAccepted(9);
    const storyOf = (id: string) =>
      events.filter(({ data }) => data.instance === id).map(({ type, data }) => `${type} ${data.cause}`);
    const joined = 'instance.joined registered';
    expect(storyOf('http')).toEqual([joined, 'instance.changed updated', 'instance.left deregistered']);
    expect(storyOf('polite')).toEqual([joined, 'instance.left deregistered']);
    expect(storyOf('expiring')).toEqual([joined, 'instance.left session-expired']);
    expect(storyOf('crashing')).toEqual([joined, 'instance.left session-expired']);
  } finally {
    receiver.close();
  }
});
