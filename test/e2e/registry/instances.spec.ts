import { beforeAll, describe, expect, test } from '@jest/globals';
import { accountWith, endpoint, ok } from '../../support/calls.js';
import { clientOf } from '../../support/clients.js';
import { Ensemble, eventually, type Member } from '../../support/ensemble.js';
import { watch } from '../../support/watch-client.js';
import { announce, createEphemeral, curatorJson, idsOf, instancesOf, listsOf, nodeJson } from './support.js';
import { SERVICES, storyOf } from './support.js';

let member: Member;

beforeAll(async () => {
  [member] = (await Ensemble.start()).members;
});

const at = (port: number, more = {}) => ({ address: '10.0.0.1', port, ...more });
const named = (service: string, id: string, port = 80) => at(port, { namespace: 'default', service, id });
const register = (name: string, body: object) => ok(member, 'PUT', `${SERVICES}/${name}`, body);
const open = async (body: object, token?: string) => (await ok(member, 'POST', '/v1/sessions', body, { token })).id;
const statusOf = async (method: string, path: string, body?: object, token?: string) =>
  (await member.http(method, path, { body, token })).status;

describe('a session', () => {
  test('holds many instances, outlasts the last of them, and takes the rest with it at one revision', async () => {
    const session = await open({ ttlMs: 600_000, instances: [named('many', 'a')] });
    await ok(member, 'DELETE', `${SERVICES}/many/a`);
    for (const id of ['b', 'c']) await register(`many/${id}`, at(80, { session }));
    expect(await register('many/c', at(80, { session }))).toMatchObject({ outcome: 'renewed', ttlMs: 600_000 });
    expect((await register('many/c', at(81, { session }))).outcome).toBe('updated');
    expect(await ok(member, 'PUT', `/v1/sessions/${session}`)).toEqual({ ttlMs: 600_000, instances: 2 });
    expect((await ok(member, 'GET', `/v1/sessions/${session}`)).instances).toMatchObject([{ id: 'b' }, { id: 'c' }]);

    const watcher = await watch(member, 'default?service=many');
    await watcher.reach((await ok(member, 'DELETE', `/v1/sessions/${session}`)).revision);
    watcher.close();
    expect(listsOf(watcher)).toEqual([['b', 'c'], []]);
    expect(await storyOf(member, 'many', 'b')).toEqual(['joined registered', 'left deregistered']);
    expect(await statusOf('PUT', `/v1/sessions/${session}`)).toBe(404);
    expect(await statusOf('PUT', `${SERVICES}/many/b`, at(80, { session }))).toBe(404);
  });

  test('that takes an id over keeps it past the expiry of the old one, with no gap', async () => {
    const old = await open({ ttlMs: 2000, instances: [named('heir', 'kept'), named('heir', 'lost')] });
    const fresh = await open({ ttlMs: 600_000 });
    const watcher = await watch(member, 'default?service=heir');
    expect((await register('heir/kept', at(80, { session: fresh }))).outcome).toBe('registered');
    expect(await statusOf('DELETE', `${SERVICES}/heir/kept?session=${old}`)).toBe(409);
    await eventually(() => listsOf(watcher).at(-1)?.join() === 'kept');
    watcher.close();
    expect(listsOf(watcher).filter((ids) => !ids.includes('kept'))).toEqual([]);
    expect(await storyOf(member, 'heir', 'lost')).toEqual(['joined registered', 'left session-expired']);
    expect(await storyOf(member, 'heir', 'kept')).toEqual(['joined registered', 'changed taken-over']);

    // A registration that names no session does not lean on one with the same ttlMs.
    await register('heir/kept', endpoint(80));
    await ok(member, 'DELETE', `/v1/sessions/${fresh}`);
    expect(await idsOf(member, 'heir')).toEqual(['kept']);
  });

  test("is its account's alone, and holds only what the token may register", async () => {
    const { token } = await accountWith(member, 'shop', { role: 'service', service: 'shop' });
    const foreign = await open({ instances: [named('shop', 'theirs')] });
    for (const method of ['GET', 'PUT', 'DELETE']) {
      expect(await statusOf(method, `/v1/sessions/${foreign}`, undefined, token)).toBe(404);
    }
    expect(await statusOf('PUT', `${SERVICES}/shop/one`, at(80, { session: foreign }), token)).toBe(404);
    const instances = [named('shop', 'one'), named('bank', 'one')];
    expect(await statusOf('POST', '/v1/sessions', { instances }, token)).toBe(403);
    expect(await statusOf('POST', '/v1/sessions', { instances: [named('shop', 'one'), named('shop', '*')] })).toBe(400);
    expect(await idsOf(member, 'shop')).toEqual(['theirs']);
  });

  test('expires, whatever heartbeats it is sent, once its account has lost one of its services', async () => {
    const grants = ['held', 'lost'].map((service) => ({ role: 'service', service }));
    const { token } = await accountWith(member, 'narrowed', ...grants);
    const session = await open({ ttlMs: 4000, instances: [named('held', 'a'), named('lost', 'a')] }, token);
    const beat = () => statusOf('PUT', `/v1/sessions/${session}`, undefined, token);
    expect(await beat()).toBe(200);
    await ok(member, 'PUT', '/v1/accounts/narrowed', { grants: [grants[0]] });
    expect(await beat()).toBe(403);
    await eventually(async () => (await beat()) === 404);
    expect(await storyOf(member, 'lost', 'a')).toEqual(['joined registered', 'left session-expired']);
  });

  test('refuses more instances than can leave at once', async () => {
    const session = await open({ ttlMs: 600_000, instances: [...Array(100).keys()].map((n) => named('full', `${n}`)) });
    for (let n = 100; n < 500; n += 50) {
      await Promise.all([...Array(50).keys()].map((k) => register(`full/${n + k}`, at(80, { session }))));
    }
    const { json } = await member.http('PUT', `${SERVICES}/full/more`, { body: at(80, { session }) });
    expect(json).toMatchObject({ status: 409, detail: expect.stringContaining('at most 500') });
  });
});

test('a persistent instance lives by no session, is read-only on the ZooKeeper port, and is audited', async () => {
  const client = await clientOf(member);
  await announce(client, 'db/anchor', curatorJson());
  await client.create('/services/db/main', curatorJson());
  const body = at(5432, { persistent: true, secure: true });
  expect(await register('db/main', body)).toMatchObject({ outcome: 'registered', ttlMs: null });
  expect((await register('db/main', body)).outcome).toBe('renewed');
  expect((await register('db/main', { ...body, weight: 2 })).outcome).toBe('updated');
  expect(await nodeJson(client, 'db/main')).toMatchObject({ sslPort: 5432, serviceType: 'PERMANENT' });
  await expect(client.delete('/services/db/main')).rejects.toBeDefined();
  await client.close();
  expect(await instancesOf(member, 'db')).toMatchObject([{ id: 'main', secure: true, ttlMs: null, source: 'http' }]);
  await ok(member, 'DELETE', `${SERVICES}/db/main`);
  const { entries } = await ok(member, 'GET', '/v1/audit?kind=service&target=db');
  expect(entries.map(({ action }) => action)).toEqual(['instance.remove', 'instance.register', 'instance.take-over']);
});

test('filters find instances from either door, and an instance reports its own status', async () => {
  const client = await clientOf(member);
  await register(
    'picked/a',
    endpoint(80, { tags: ['blue', 'gpu'], zone: 'east', version: '2', metadata: { x: 'y=1' } }),
  );
  await register('picked/b', endpoint(81, { tags: ['blue'], zone: 'west', status: 'starting' }));
  await announce(client, 'picked/c', curatorJson({}, { tags: 'gpu, blue', zone: 'west' }));
  const expected = {
    'tag=blue&tag=gpu': ['a', 'c'],
    'zone=west': ['c'],
    'zone=west&all': ['b', 'c'],
    'version=2&metadata=x=y=1': ['a'],
    'tag=red': [],
  };
  for (const [query, ids] of Object.entries(expected)) expect(await idsOf(member, `picked?${query}`)).toEqual(ids);
  expect(await statusOf('GET', `${SERVICES}/picked?metadata=x`)).toBe(400);
  expect(await nodeJson(client, 'picked/b')).toMatchObject({
    enabled: false,
    payload: { metadata: { instance_status: 'STARTING', zone: 'west', tags: 'blue' } },
  });
  await register('picked/b', endpoint(81, { zone: 'west', status: 'up' }));
  expect(await idsOf(member, 'picked?zone=west')).toEqual(['b', 'c']);
});

test("Dubbo's registrations at both levels are listed, watched and drained like any other", async () => {
  const client = await clientOf(member);
  const service = 'org.example.Greeter';
  const add = (side: string, url: string) =>
    createEphemeral(client, `/dubbo/${service}/${side}/${encodeURIComponent(url)}`, '10.0.0.4');
  const watcher = await watch(member, `default?service=${service}`);
  for (const version of ['1', '2']) await add('providers', `tri://10.0.0.4:50051/${service}?version=${version}`);
  await add('providers', 'no URL');
  await add('consumers', `consumer://10.0.0.5/${service}?application=caller`);
  const payload = {
    '@class': 'org.apache.dubbo.registry.zookeeper.ZookeeperInstance',
    metadata: { 'meta-v': '2.0.0' },
  };
  await announce(client, 'greeter/10.0.0.4:50051', curatorJson({ address: '10.0.0.4', port: 50_051, payload }));

  expect(await instancesOf(member, 'greeter')).toMatchObject([{ id: '10.0.0.4:50051', metadata: payload.metadata }]);
  const { instances, unreadable } = await ok(member, 'GET', `${SERVICES}/${service}?version=2`);
  expect(instances).toMatchObject([{ address: '10.0.0.4', port: 50_051, source: 'dubbo', weight: 100 }]);
  expect(unreadable).toMatchObject([{ problem: expect.stringContaining('not an encoded URL') }]);
  const { consumers } = await ok(member, 'GET', `${SERVICES}/${service}/consumers`);
  expect(consumers).toEqual([{ application: 'caller', address: '10.0.0.5' }]);

  const pathOf = ({ id }) => `${SERVICES}/${service}/${encodeURIComponent(id)}`;
  await ok(member, 'DELETE', pathOf(unreadable[0]));
  for (const drained of [true, false]) await ok(member, 'PATCH', `${pathOf(instances[0])}/override`, { drained });
  expect(await client.getChildren(`/dubbo/${service}/providers`)).toHaveLength(2);
  await client.close();
  await eventually(() => expect(listsOf(watcher).map(({ length }) => length)).toEqual([0, 1, 2, 0, 2, 0]));
  watcher.close();
  expect(await storyOf(member, service, instances[0].id)).toEqual([
    'joined registered',
    'changed drained',
    'changed undrained',
    'left deregistered',
  ]);
});

test("a service's timeline comes in pages, newest first, to those who may read the service", async () => {
  for (const id of ['a', 'b', 'c']) {
    await register(`paged/${id}`, endpoint(80));
    await register(`paged-too/${id}`, endpoint(80));
  }
  const first = await ok(member, 'GET', `${SERVICES}/paged/timeline?limit=2`);
  expect(first.events).toMatchObject([
    {
      instance: 'c',
      event: 'joined',
      cause: 'registered',
      address: '10.0.0.1',
      port: 80,
      actor: 'admin',
      door: 'http',
    },
    { instance: 'b' },
  ]);
  const second = await ok(member, 'GET', `${SERVICES}/paged/timeline?limit=2&before=${first.next}`);
  expect(second).toMatchObject({ events: [{ instance: 'a' }], next: null });
  const { token } = await accountWith(member, 'pager', { role: 'viewer', service: 'paged' });
  expect(await statusOf('GET', `${SERVICES}/paged/timeline`, undefined, token)).toBe(200);
  expect(await statusOf('GET', `${SERVICES}/paged-too/timeline`, undefined, token)).toBe(403);
});
