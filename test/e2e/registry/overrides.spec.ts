import { beforeAll, expect, test } from '@jest/globals';
import { CreateMode } from '#protocol';
import { accountWith, endpoint, ok } from '../../support/calls.js';
import { clientOf } from '../../support/clients.js';
import { Ensemble, eventually, type Member } from '../../support/ensemble.js';
import { watch } from '../../support/watch-client.js';
import { requests } from '../../support/wire-client.js';
import { announce, curatorJson, idsOf, instancesOf, listsOf, nodeJson, SERVICES, storyOf } from './support.js';

const DAY_MS = 24 * 3600_000;
const OUT_OF_SERVICE = { enabled: false, payload: { metadata: { instance_status: 'OUT_OF_SERVICE' } } };

let member: Member;

beforeAll(async () => {
  [member] = (await Ensemble.start({ settings: { minSessionTimeout: 1000 } })).members;
});

const override = (name: string, change: object) => ok(member, 'PATCH', `${SERVICES}/${name}/override`, change);
const overrideAt = (service: string, address: string, port: number, change: object) =>
  ok(member, 'PATCH', `${SERVICES}/${service}/overrides/${address}/${port}`, change);
const overridesOf = async (service: string) => (await ok(member, 'GET', `${SERVICES}/${service}/overrides`)).overrides;

test('a drain and a weight hold through heartbeats, updates and a new id, and are audited', async () => {
  const body = endpoint(80, { weight: 3 });
  await ok(member, 'PUT', `${SERVICES}/web/one`, body);
  const { token } = await accountWith(member, 'web', { role: 'service' });
  const path = `${SERVICES}/web/one/override`;
  expect((await member.http('PATCH', path, { body: { drained: true }, token })).status).toBe(403);
  expect((await member.http('PATCH', path, { body: {} })).status).toBe(400);
  expect(await ok(member, 'PATCH', `${path}?reason=patching`, { drained: true })).toMatchObject({ instances: ['one'] });
  await override('web/one', { weight: 9 });

  expect((await ok(member, 'PUT', `${SERVICES}/web/one`, body)).outcome).toBe('renewed');
  await ok(member, 'PUT', `${SERVICES}/web/one`, { ...body, status: 'up' });
  await ok(member, 'PUT', `${SERVICES}/web/two`, body);
  await ok(member, 'PUT', `${SERVICES}/web/elsewhere`, endpoint(81));
  const drained = { status: 'out-of-service', drained: true, weight: 9, metadata: {} };
  expect(await instancesOf(member, 'web?all')).toMatchObject([{ status: 'up' }, drained, drained]);
  expect(await nodeJson(await clientOf(member), 'web/two')).toMatchObject(OUT_OF_SERVICE);
  expect(await overridesOf('web')).toMatchObject([{ port: 80, drained: true, setBy: 'admin', lapsesAt: null }]);

  await override('web/two', { drained: false, weight: null });
  expect(await instancesOf(member, 'web')).toMatchObject([{ weight: 1 }, { weight: 3 }, { weight: 3 }]);
  expect(await overridesOf('web')).toEqual([]);
  expect((await ok(member, 'GET', '/v1/audit?kind=service&target=web&outcome=done')).entries).toMatchObject([
    { action: 'instance.reweight' },
    { action: 'instance.undrain' },
    { action: 'instance.reweight' },
    { action: 'instance.drain', reason: 'patching', target: { name: 'web/one' } },
  ]);
});

test("a drain is merged into a ZooKeeper client's own write, so no reader ever sees the instance up", async () => {
  const [owner, reader] = [await clientOf(member), await clientOf(member)];
  await announce(owner, 'spring/other', curatorJson({ port: 1 }));
  await overrideAt('spring', '10.0.0.9', 9000, { drained: true });
  const watcher = await watch(member, 'default?service=spring');
  const path = '/services/spring/one';
  await reader.addWatch(path, 0);

  const own = (zone: string) => curatorJson({ serial: 0 }, { zone }).replace('"serial":0', '"serial":9007199254740993');
  await owner.create(path, own('east'), { mode: CreateMode.Ephemeral });
  const created = await reader.getData(path);
  expect(JSON.parse(`${created.data}`)).toMatchObject(OUT_OF_SERVICE);
  expect(`${created.data}`).toContain('"serial":9007199254740993');
  const stat = await owner.setData(path, own('west'), 0);
  const changed = await reader.getData(path);
  expect([stat, stat.version, stat.dataLength]).toEqual([changed.stat, 1, changed.data!.length]);
  expect(JSON.parse(`${changed.data}`)).toMatchObject(OUT_OF_SERVICE);
  expect(reader.events).toHaveLength(2);

  // As Curator does after a reconnect, and as a person does who edits what they have read.
  await owner.multi([requests.delete(path), requests.create(path, own('west'), { mode: CreateMode.Ephemeral })]);
  await owner.setData(path, `${(await owner.getData(path)).data}`.replace('west', 'north'));
  await watcher.reach((await override('spring/one', { drained: false })).revision);
  watcher.close();
  expect(listsOf(watcher)).toEqual([['other'], ['one', 'other']]);
  expect(`${(await reader.getData(path)).data}`).toBe(own('north'));
});

test('a drain reaches a registration that is not yet committed', async () => {
  const client = await clientOf(member);
  await announce(client, 'raced/anchor', '');
  const ports = [...Array(40).keys()].map((n) => n + 1);
  await Promise.all(
    ports.flatMap((port) => [
      ok(member, 'PUT', `${SERVICES}/raced/http-${port}`, endpoint(port, { address: '10.0.0.9' })),
      overrideAt('raced', '10.0.0.9', port, { drained: true }),
      client.create(`/services/raced/curator-${port}`, curatorJson({ port })),
    ]),
  );
  expect([await idsOf(member, 'raced'), (await idsOf(member, 'raced?all')).length]).toEqual([[], 80]);
});

test('an instance that Curator registered still goes with its process after a reweight', async () => {
  const client = await clientOf(member, { timeoutMs: 2000 });
  await announce(client, 'weighed/one', curatorJson({}, { weight: '2' }));
  await override('weighed/one', { weight: 50 });
  expect(await instancesOf(member, 'weighed')).toMatchObject([{ weight: 50, source: 'zookeeper', ttlMs: 2000 }]);
  expect((await nodeJson(client, 'weighed/one')).payload.metadata.weight).toBe('50');
  await client.disconnect();
  await eventually(async () => (await idsOf(member, 'weighed?all')).length === 0);
  expect(await storyOf(member, 'weighed', 'one')).toEqual([
    'joined registered',
    'changed reweighted',
    'left session-expired',
  ]);
});

test('a namespace that is made again has none of its old overrides or settings', async () => {
  await ok(member, 'PUT', '/v1/namespaces/brief');
  await ok(member, 'PATCH', '/v1/services/brief/web/overrides/host/80', { drained: true });
  await ok(member, 'PUT', '/v1/service-settings/brief/web', { protectionThreshold: 1 });
  await ok(member, 'DELETE', '/v1/namespaces/brief');
  await ok(member, 'PUT', '/v1/namespaces/brief');
  expect((await ok(member, 'GET', '/v1/services/brief/web/overrides')).overrides).toEqual([]);
  expect(await ok(member, 'GET', '/v1/service-settings/brief/web')).toEqual({ probe: null, protectionThreshold: 0.1 });
});

test('an override lapses seven days after its last instance left, and not while there is one', async () => {
  const restartOnDay = async (day: number) => {
    const clock = `const now=Date.now;Date.now=()=>now()+${day * DAY_MS}`;
    member.env.NODE_OPTIONS = `--import=data:text/javascript,${encodeURIComponent(clock)}`;
    await member.stop();
    await member.start();
  };
  const ports = async () => (await overridesOf('lapsing')).map(({ port }) => port).sort();
  for (const port of [1, 2, 3]) await overrideAt('lapsing', 'host', port, { drained: true });
  for (const port of [2, 3]) {
    await ok(member, 'PUT', `${SERVICES}/lapsing/${port}`, { address: 'HOST', port, persistent: true });
  }
  await restartOnDay(8);
  await eventually(async () => expect(await ports()).toEqual([2, 3]));
  await ok(member, 'DELETE', `${SERVICES}/lapsing/2`);
  const lapsesAt = Object.fromEntries((await overridesOf('lapsing')).map(({ port, lapsesAt }) => [port, lapsesAt]));
  expect([Math.round((Date.parse(lapsesAt[2]) - Date.now()) / DAY_MS), lapsesAt[3]]).toEqual([15, null]);
  expect((await ok(member, 'GET', '/v1/audit?kind=service&target=lapsing&actor=system')).entries).toMatchObject([
    { action: 'instance.override-lapse', target: { name: 'lapsing/host:1' } },
  ]);
});
