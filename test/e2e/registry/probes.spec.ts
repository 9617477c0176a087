import { beforeAll, expect, test } from '@jest/globals';
import { ok } from '../../support/calls.js';
import { clientOf } from '../../support/clients.js';
import { Ensemble, eventually, type Member } from '../../support/ensemble.js';
import { watch } from '../../support/watch-client.js';
import { announce, curatorJson, idsOf, instancesOf, listsOf, nodeJson, ProbeTarget, QUICK } from './support.js';
import { SERVICES, storyOf } from './support.js';

let ensemble: Ensemble;
let member: Member;

beforeAll(async () => {
  // A test compares revisions, which a sweep of empty containers would move.
  ensemble = await Ensemble.start({ settings: { 'znode.container.checkIntervalMs': 3_600_000 } });
  [member] = ensemble.members;
});

const register = (name: string, { endpoint }: ProbeTarget, more = {}) =>
  ok(member, 'PUT', `${SERVICES}/${name}`, { ...endpoint, ttlMs: 600_000, ...more });
const configure = (service: string, settings: object) =>
  ok(member, 'PUT', `/v1/service-settings/default/${service}`, settings);
const untilFit = (service: string, ids: string[]) =>
  eventually(async () => expect(await idsOf(member, service)).toEqual(ids));

test('an HTTP probe takes an instance out after enough failures, writes only that, and tells nothing more', async () => {
  const [steady, ailing] = [await ProbeTarget.start(), await ProbeTarget.start()];
  const probe = { type: 'http', path: '/health?deep', ...QUICK, fall: 2 };
  ailing.status = 503;
  await register('web/steady', steady, { probe });
  const registered = await register('web/ailing', ailing, { probe });
  await untilFit('web', ['steady']);
  expect(ailing.paths.slice(0, 2)).toEqual([probe.path, probe.path]);
  await eventually(() => ailing.paths.length >= 4);
  const all = await ok(member, 'GET', `${SERVICES}/web?all`);
  expect(Number(all.revision)).toBe(Number(registered.revision) + 1);
  expect(all.instances).toMatchObject([{ status: 'failing', probe }, { status: 'up' }]);

  const node = await nodeJson(await clientOf(member), 'web/ailing');
  expect(node).toMatchObject({ enabled: false, payload: { metadata: { instance_status: 'DOWN' } } });
  const timeline = await ok(member, 'GET', `${SERVICES}/web/timeline`);
  expect(JSON.stringify([all, node, timeline, member.output])).not.toContain(ProbeTarget.INSIDE);

  await register('web/ailing', ailing, { probe, version: '2' });
  expect(await idsOf(member, 'web')).toEqual(['steady']);
  ailing.status = 200;
  await untilFit('web', ['ailing', 'steady']);
  expect(await storyOf(member, 'web', 'ailing')).toEqual([
    'joined registered',
    'left probe-failed',
    'changed updated',
    'joined probe-passed',
  ]);
});

test("a service's TCP probe covers a ZooKeeper client's instance, and its marks go with it", async () => {
  const [steady, ailing] = [await ProbeTarget.start(), await ProbeTarget.start(await ensemble.ports.take(1))];
  const client = await clientOf(member);
  await announce(client, 'db/steady', curatorJson(steady.endpoint));
  await announce(client, 'db/ailing', curatorJson(ailing.endpoint));
  await configure('db', { probe: { type: 'tcp', ...QUICK } });
  ailing.close();
  await untilFit('db', ['steady']);
  await configure('db', {});
  await untilFit('db', ['ailing', 'steady']);
  expect(`${(await client.getData('/services/db/ailing')).data}`).toBe(curatorJson(ailing.endpoint));
  const { entries } = await ok(member, 'GET', '/v1/audit?kind=service&target=db');
  expect(entries).toMatchObject([{ action: 'service.configure' }, { action: 'service.configure' }]);
});

test('a faulty probe never empties a service, not even when its last passing instance leaves', async () => {
  const [passing, failing] = [await ProbeTarget.start(), await ProbeTarget.start()];
  const client = await clientOf(member);
  failing.status = 404;
  await register('guarded/a', passing);
  for (const id of ['b', 'c']) await register(`guarded/${id}`, failing);
  await register('guarded/unwilling', failing, { status: 'down' });
  const watcher = await watch(member, 'default?service=guarded');
  const probe = { type: 'http', ...QUICK };
  await configure('guarded', { probe });
  await untilFit('guarded', ['a']);

  const { revision } = await ok(member, 'DELETE', `${SERVICES}/guarded/a`);
  expect(await instancesOf(member, 'guarded')).toMatchObject([{ status: 'failing' }, { status: 'failing' }]);
  expect((await ok(member, 'GET', SERVICES)).services).toContainEqual(
    expect.objectContaining({ name: 'guarded', fit: 2, protected: true }),
  );
  await eventually(async () => (await nodeJson(client, 'guarded/b')).enabled === undefined);
  await watcher.reach(revision);
  expect(listsOf(watcher).at(-1)).toEqual(['b', 'c']);
  expect(listsOf(watcher)).not.toContainEqual([]);

  await watcher.reach((await configure('guarded', { probe, protectionThreshold: 0 })).revision);
  watcher.close();
  expect(listsOf(watcher).at(-1)).toEqual([]);
  await eventually(async () => (await nodeJson(client, 'guarded/b')).enabled === false);
  expect(await storyOf(member, 'guarded', 'b')).toEqual([
    'joined registered',
    'left probe-failed',
    'joined protected',
    'left probe-failed',
  ]);
});
