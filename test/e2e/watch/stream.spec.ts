import { beforeAll, expect, test } from '@jest/globals';
import { CreateMode } from '#protocol';
import { accountWith, changeSet, endpoint, ok, publish } from '../../support/calls.js';
import { clientOf } from '../../support/clients.js';
import { Ensemble, eventually, type Member } from '../../support/ensemble.js';
import { follow, watch, type Watcher } from '../../support/watch-client.js';
import { requests } from '../../support/wire-client.js';

const MIB = 1024 * 1024;

let a: Member, b: Member;
let quiet: Watcher;

beforeAll(async () => {
  [a, b] = (await Ensemble.start({ voters: 1, observers: 1 })).members;
  quiet = await watch(b, 'default?config=quiet/');
});

const keysIn = ({ data }: any) => data.config.map(({ key }) => key);

test('a stream gives the present state, then each change that it asked for', async () => {
  const first = await publish(a, 'app/greeting.yaml', 'text: 你好\r\n\r\ndata: more\n');
  await publish(a, 'app/blob', Buffer.from([0xff, 0]));
  await publish(a, 'other/key', 'x');
  await ok(a, 'PUT', '/v1/services/default/api/one', endpoint(80));
  const watcher = await follow(b, 'default?config=app/&config=app/g&service=api&service=unknown');
  expect(watcher.response.headers['content-type']).toContain('text/event-stream');
  const snapshot = await watcher.next();
  const { clusterId } = await ok(a, 'GET', '/v1/cluster');
  expect(snapshot).toMatchObject({
    name: 'snapshot',
    id: `${clusterId}:${snapshot.data.revision}`,
    data: { reason: 'new' },
  });
  expect(snapshot.data.config).toMatchObject([
    { key: 'app/blob', valueBase64: '/wA=' },
    { key: 'app/greeting.yaml', ...first, format: 'yaml', value: 'text: 你好\r\n\r\ndata: more\n' },
  ]);
  expect(snapshot.data.services).toMatchObject([
    { name: 'api', instances: [{ id: 'one', port: 80 }] },
    { name: 'unknown', instances: [] },
  ]);

  await publish(a, 'other/key', 'y');
  await ok(a, 'PUT', '/v1/services/default/api2/one', endpoint(80));
  await ok(a, 'PUT', '/v1/namespaces/elsewhere');
  await ok(a, 'PUT', '/v1/config/elsewhere/app/key', 'x');
  const edit = await publish(a, 'app/greeting.yaml', '订'.repeat(100_000));
  const deletion = await ok(b, 'DELETE', '/v1/config/default/app/blob');
  await ok(a, 'DELETE', '/v1/services/default/api/one');
  expect(await watcher.next()).toEqual({
    name: 'change',
    id: `${clusterId}:${edit.revision}`,
    data: {
      revision: edit.revision,
      config: [{ key: 'app/greeting.yaml', ...edit, format: 'yaml', value: '订'.repeat(100_000) }],
      instances: [],
    },
  });
  expect((await watcher.next()).data.config).toEqual([{ key: 'app/blob', ...deletion, deleted: true }]);
  expect((await watcher.next()).data.instances).toEqual([{ service: 'api', id: 'one', instance: null }]);
});

test('one revision is one event, of which each stream gets its own part', async () => {
  const client = await clientOf(a);
  await client.send(requests.create('/services'));
  for (const service of ['left', 'right']) {
    await client.create(`/services/${service}`);
    await client.create(`/services/${service}/one`, '{"address":"h","port":1}', { mode: CreateMode.Ephemeral });
  }
  const watchers = await Promise.all(['*', 'left', 'right'].map((service) => follow(b, `default?service=${service}`)));
  for (const watcher of watchers) await watcher.next();
  await client.close();
  const events = await Promise.all(watchers.map((watcher) => watcher.next()));
  expect(events.map(({ data }) => data.instances.map(({ service }) => service))).toEqual([
    ['left', 'right'],
    ['left'],
    ['right'],
  ]);
  expect(new Set(events.map(({ id }) => id)).size).toBe(1);
});

test('a stream that keeps moving between members gets each change once and in order', async () => {
  let watcher = await follow(a, 'default?config=moving/');
  await watcher.next();
  const writers = ['x', 'y', 'z'].map(async (key) => {
    const revisions = [];
    for (let count = 0; count < 40; count++) revisions.push((await publish(b, `moving/${key}`, `${count}`)).revision);
    return revisions;
  });
  const seen = [];
  for (let turn = 0; seen.length < 120; turn++) {
    // What has come beyond these few is thrown away, as if the link had been cut there.
    let event = watcher.events[0];
    for (let count = 0; count < 6; count++) seen.push((event = await watcher.next()).data.revision);
    watcher.close();
    watcher = await follow(turn % 2 ? a : b, 'default?config=moving/', { lastEventId: event.id });
  }
  expect(seen).toEqual((await Promise.all(writers)).flat().sort((x, y) => Number(x) - Number(y)));
});

test("another cluster's id, a made-up one and one from the future start over, and say so", async () => {
  const { id } = await (await follow(a, 'default?config=none/')).next();
  const [clusterId, revision] = id!.split(':');
  const future = `${clusterId}:${Number(revision) + 1000}`;
  for (const lastEventId of [`another:${revision}`, 'nonsense', future]) {
    const watcher = await follow(b, 'default?config=none/', { lastEventId });
    expect(await watcher.next()).toMatchObject({ name: 'snapshot', data: { reason: 'unknown-id' } });
  }
  await expect(watch(b, 'default?config=none/&stale', { lastEventId: future })).rejects.toThrow(/503.*behind/);
});

test('a stream carries only what the caller may read, follows its grants, and ends with its role or token', async () => {
  const grant = (config: string) => ({ role: 'viewer', namespace: 'default', config });
  const { id, token } = await accountWith(a, 'reader', grant('guarded/open'));
  for (const key of ['open/a', 'closed/a']) await publish(a, `guarded/${key}`, 'x');
  await expect(watch(b, 'default?config=guarded/closed/', { token })).rejects.toThrow('403');
  await expect(watch(b, 'default?config=guarded/&service=api', { token })).rejects.toThrow('403');
  const narrow = await follow(b, 'default?config=guarded/open/', { token });
  const wide = await follow(b, 'default', { token });
  expect(keysIn(await wide.next())).toEqual(['guarded/open/a']);
  for (const key of ['closed/b', 'open/b']) await publish(a, `guarded/${key}`, 'x');
  expect(keysIn(await wide.next())).toEqual(['guarded/open/b']);

  await ok(a, 'PUT', '/v1/accounts/reader', { grants: [grant('guarded/closed')] });
  const restart = await wide.next();
  expect([restart.data.reason, keysIn(restart)]).toEqual(['access-changed', ['guarded/closed/a', 'guarded/closed/b']]);
  await eventually(() => narrow.closed);
  expect(narrow.events.at(-1)).toMatchObject({ name: 'end', data: { kind: 'forbidden' } });

  await ok(a, 'DELETE', `/v1/tokens/${id}`);
  await publish(a, 'guarded/closed/c', 'x');
  expect(await wide.next()).toMatchObject({ name: 'end', data: { kind: 'unauthenticated' } });
  await eventually(() => wide.closed);
});

test('large values: a slow reader is dropped, a snapshot stays exact, and an old id resumes from history', async () => {
  const fill = (letter: string) => Buffer.alloc(MIB, letter);
  const { id: oldId } = await (await follow(b, 'default?config=small/')).next();
  const missed = [await publish(a, 'small/key', 'one'), await ok(a, 'DELETE', '/v1/config/default/small/key')];
  await publish(a, 'tried/level', 'stable');
  const { id: triedId } = await (await follow(b, 'default?key=tried/level')).next();
  const { canary } = await changeSet(a, { 'tried/level': 'canary' }, { labels: [{ ring: 'one' }] });
  await publish(a, 'tried/level-two', 'x');
  await ok(a, 'POST', `/v1/config-canaries/default/${canary}/widen`, { labels: [{ ring: 'two' }] });
  const aborted = await ok(a, 'POST', `/v1/config-canaries/default/${canary}/abort`);
  const slow = await follow(b, 'default?config=big/&client=slow', { paused: true });
  const keys = Array.from({ length: 16 }, (_, index) => `big/${index.toString(16)}`);
  for (const key of keys) await publish(a, key, fill('a'));

  // The socket holds only the first few values, so these changes overtake the snapshot.
  const overtaken = await follow(b, 'default?config=big/', { paused: true });
  await publish(a, 'big/f', 'changed');
  await ok(a, 'DELETE', '/v1/config/default/big/e');
  const { revision } = await publish(b, 'big/g', 'new');
  overtaken.response.resume();
  await overtaken.reach(revision);
  const [snapshot, ...changes] = overtaken.events;
  expect(snapshot.data.config.map(({ key, version, value }) => [key, version, value.length]).sort()).toEqual(
    keys.map((key) => [key, 1, MIB]),
  );
  expect(changes.flatMap(keysIn)).toEqual(['big/f', 'big/e', 'big/g']);
  overtaken.close();

  const holders = async () => (await ok(a, 'GET', '/v1/config-clients/default/big/f')).clients;
  await eventually(async () => expect(await holders()).toMatchObject([{ client: 'slow', version: null }]));
  for (let count = 0; count < 32; count++) await publish(b, 'filler', fill('b'));
  // It is dropped although it still reads nothing.
  await eventually(async () => expect(await holders()).toEqual([]));
  slow.response.resume();
  await eventually(() => slow.closed);
  const received = slow.events.filter(({ name }) => name === 'change').flatMap(keysIn);
  expect(received.length).toBeLessThan(keys.length);
  expect(received).toEqual(keys.slice(0, received.length));

  const resumed = await follow(b, 'default?config=small/', { lastEventId: oldId });
  const live = await publish(a, 'small/key', 'again');
  await resumed.reach(live.revision);
  expect(resumed.events.flatMap(({ data }) => data.config)).toMatchObject([
    { ...missed[0], value: 'one' },
    { ...missed[1], deleted: true },
    { ...live, value: 'again' },
  ]);
  for (const [ring, versions] of Object.entries({ one: [2, 3, 4], two: [3, 4], three: [4] })) {
    const target = `default?key=tried/level&application=tried&label=ring=${ring}`;
    const client = await follow(b, target, { lastEventId: triedId });
    await client.reach(aborted.revision);
    expect(client.events.flatMap(({ data }) => data.config.map(({ version }) => version))).toEqual(versions);
    expect(client.events.filter(({ data }) => data.application)).toMatchObject([
      { data: { revision: aborted.revision, application: { settings: { level: 'stable', 'level-two': 'x' } } } },
    ]);
  }
  for (const target of ['default?config=small/&service=api', 'default?config=filler']) {
    const restarted = await follow(b, target, { lastEventId: oldId });
    expect(await restarted.next()).toMatchObject({ name: 'snapshot', data: { reason: 'too-old' } });
  }
});

test('a quiet stream gets keep-alives, whose ids move on so that it can still resume', async () => {
  const id = await eventually(() => /: keep-alive\nid: (.+)\n\n/.exec(quiet.text)?.[1] ?? null);
  expect(Number(id.split(':')[1])).toBeGreaterThan(Number(quiet.events[0].data.revision));
  expect(quiet.events).toHaveLength(1);
  quiet.close();
});
