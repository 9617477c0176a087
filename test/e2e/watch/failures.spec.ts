import { beforeAll, expect, test } from '@jest/globals';
import { endpoint, ok, publish } from '../../support/calls.js';
import { Ensemble, eventually, type Member } from '../../support/ensemble.js';
import { watch } from '../../support/watch-client.js';

let ensemble: Ensemble;

beforeAll(async () => {
  ensemble = await Ensemble.start({ voters: 3, settings: { snapCount: 20, preAllocSize: 16 } });
});

const statusOf = async (member: Member, path: string) => (await member.http('GET', path, { token: null })).status;

const rolesSeenBy = async (member: Member) =>
  Object.fromEntries((await ok(member, 'GET', '/v1/cluster')).members.map(({ id, role }) => [id, role]));

test('every member reports the same cluster', async () => {
  const leader = await ensemble.leader();
  const { revision } = await publish(leader, 'first', 'x');
  for (const member of ensemble.members) expect(await statusOf(member, '/readyz')).toBe(200);
  for (const member of ensemble.members) {
    const cluster = await ok(member, 'GET', '/v1/cluster');
    expect(cluster).toMatchObject({ answeredBy: member.id, leaderId: leader.id });
    expect(cluster.members).toEqual(
      [1, 2, 3].map((id) => {
        const role = id === leader.id ? 'leader' : 'follower';
        return { id, host: '127.0.0.1', voting: true, role, epoch: cluster.epoch, revision, refusal: null };
      }),
    );
  }
});

test('a stream ends when its leader falls silent without closing a socket', async () => {
  const [lone, other] = await ensemble.followers();
  const silenced = [await ensemble.leader(), other];
  const watcher = await watch(lone, 'default?config=none/');
  await watcher.next();
  for (const member of silenced) member.freeze();
  const event = await watcher.next().finally(() => silenced.forEach((member) => member.thaw()));
  expect(event).toMatchObject({ name: 'end', data: { kind: 'unavailable' } });
  await eventually(() => Promise.all(ensemble.members.map((member) => ok(member, 'GET', '/readyz'))));
});

test('a watcher never sees a live instance go, through a leader kill, a shutdown and a restart of all', async () => {
  const leader = await ensemble.leader();
  const [follower, other] = await ensemble.followers();
  const target = 'default?config=lasting&service=lasting';
  const beat = (member: Member) => ok(member, 'PUT', '/v1/services/default/lasting/one', endpoint(80));
  await beat(leader);
  const watcher = await watch(follower, target);
  await watcher.next();

  await leader.kill();
  await ensemble.leader();
  expect((await beat(other)).outcome).toBe('renewed');
  const edit = await publish(other, 'lasting', 'after the kill');
  expect((await watcher.next()).data).toMatchObject({ config: [edit], instances: [] });
  expect((await rolesSeenBy(follower))[leader.id]).toBe('unreachable');

  await follower.stop();
  expect(await watcher.next()).toMatchObject({ name: 'end', data: { detail: 'This member is shutting down' } });
  await ensemble.killAll();
  await ensemble.start();
  const resumed = await watch(leader, target, { lastEventId: watcher.lastEventId });
  const fresh = await watch(other, target);
  expect((await fresh.next()).data).toMatchObject({ config: [edit], services: [{ instances: [{ id: 'one' }] }] });
  expect((await beat(leader)).outcome).toBe('renewed');
  const last = await publish(other, 'lasting', 'after the restart');
  await resumed.reach(last.revision);
  // It resumes, or starts over if its member came back by snapshot.
  for (const { name, data } of resumed.events) {
    expect(data).toMatchObject(
      name === 'snapshot' ? { services: [{ instances: [{ id: 'one' }] }] } : { instances: [] },
    );
  }
  resumed.close();
  fresh.close();
});

test('a member without a quorum ends its streams, says so on stale ones, and is right after a snapshot', async () => {
  const [lone, other] = await ensemble.followers();
  const leader = await ensemble.leader();
  await ok(leader, 'PUT', '/v1/services/default/jump/old', endpoint(80));
  await publish(leader, 'jump/old', 'x');
  const strict = await watch(lone, 'default?config=jump/');
  const configOnly = await watch(lone, 'default?config=jump/&stale');
  const both = await watch(lone, 'default?config=jump/&service=jump&stale');
  for (const watcher of [strict, configOnly, both]) await watcher.next();

  await Promise.all([leader.kill(), other.kill()]);
  expect(await strict.next()).toMatchObject({ name: 'end', data: { kind: 'unavailable' } });
  expect(await both.next()).toMatchObject({ name: 'quorum', data: { present: false } });
  const statuses = ['/healthz', '/readyz', '/readyz?stale'].map((path) => statusOf(lone, path));
  const reads = ['', '?stale'].map(
    async (query) => (await lone.http('GET', `/v1/services/default/jump${query}`)).status,
  );
  expect(await Promise.all([...statuses, ...reads])).toEqual([200, 503, 200, 503, 200]);
  expect(await rolesSeenBy(lone)).toEqual({
    [lone.id]: 'looking',
    [leader.id]: 'unreachable',
    [other.id]: 'unreachable',
  });

  lone.freeze();
  await ensemble.start([leader, other]);
  await ok(leader, 'DELETE', '/v1/services/default/jump/old');
  await ok(leader, 'PUT', '/v1/services/default/jump/new', endpoint(80));
  await ok(leader, 'DELETE', '/v1/config/default/jump/old');
  const edit = await publish(leader, 'jump/new', 'x');
  // Enough for the leader to purge the log that the frozen member needs.
  for (let count = 0; count < 120; count++) await publish(leader, 'filler', Buffer.alloc(50_000));
  lone.thaw();

  await Promise.all([both.reach(edit.revision), configOnly.reach(edit.revision)]);
  expect(lone.output).toContain('by SNAP');
  expect(both.events.findLast(({ id }) => id)).toMatchObject({
    name: 'snapshot',
    data: { reason: 'too-old', config: [{ key: 'jump/new' }], services: [{ instances: [{ id: 'new' }] }] },
  });
  const changes = configOnly.events.filter(({ name }) => name === 'change').flatMap(({ data }) => data.config);
  expect(changes).toMatchObject([{ key: 'jump/old', deleted: true }, { key: 'jump/new' }]);
  await eventually(() => both.events.some(({ name, data }) => name === 'quorum' && data.present));
  expect((await ok(lone, 'GET', '/v1/services/default/jump')).instances).toMatchObject([{ id: 'new' }]);
  expect((await ok(lone, 'GET', '/v1/config/default?prefix=jump/')).keys).toMatchObject([{ key: 'jump/new' }]);
});
