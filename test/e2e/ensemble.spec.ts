import { afterAll, beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import { CreateMode, ErrorCode, EventType } from '#protocol';
import { clientOf, read, write } from '../support/clients.js';
import { Ensemble, eventually, type Member, runZabra } from '../support/ensemble.js';
import { requests } from '../support/wire-client.js';

const EPHEMERAL = { mode: CreateMode.Ephemeral };

const zxidOf = async (member: Member) => /^Zxid: (.+)$/m.exec(await member.fourLetters('srvr'))![1];

const untilInStep = (members: Member[]) =>
  eventually(async () => expect(new Set(await Promise.all(members.map(zxidOf))).size).toBe(1));

describe('three voters', () => {
  let ensemble: Ensemble;
  beforeAll(async () => {
    ensemble = await Ensemble.create({ voters: 3, settings: { minSessionTimeout: 500, 'readonlymode.enabled': true } });
  });
  beforeEach(() => ensemble.start());
  afterAll(() => ensemble.close());

  test('the highest id breaks a tie, and the newest data beats a higher id', async () => {
    const [one, two, three] = ensemble.members;
    await untilInStep(ensemble.members);
    await ensemble.killAll();
    await ensemble.start([one, two]);
    expect((await ensemble.leader()).id).toBe(2);

    await write(one, '/newest', 'three never saw this');
    await ensemble.killAll();
    await ensemble.start([one, three]);
    expect((await ensemble.leader()).id).toBe(1);
    expect(await read(three, '/newest')).toBe('three never saw this');
  });

  test("a session keeps its nodes when it moves and when the leader dies, and its old connection can't write", async () => {
    const leader = await ensemble.leader();
    const [first, second] = await ensemble.followers();
    const original = await clientOf(first);
    await original.create('/moving', '', EPHEMERAL);
    const moved = await clientOf(leader, { session: original.session, lastZxid: original.lastZxid });
    expect(moved.session.id).toBe(original.session.id);
    const { error } = await original.send(requests.create('/from-old-connection'));
    expect([ErrorCode.SessionMoved, ErrorCode.ConnectionLoss]).toContain(error);

    await leader.kill();
    const resumed = await eventually(() => clientOf(second, { session: moved.session, lastZxid: moved.lastZxid }));
    expect((await resumed.getData('/moving')).stat.ephemeralOwner).toBe(original.session.id);
    await expect(resumed.getData('/from-old-connection')).rejects.toMatchObject({ code: ErrorCode.NoNode });
    const forged = await clientOf(first, { session: { id: resumed.session.id, password: Buffer.alloc(16) } });
    expect(forged.session.timeoutMs).toBe(0);
  });

  test('a silent session expires on every member, while an older one that pings a follower lives', async () => {
    const [first, second] = await ensemble.followers();
    const pinging = await clientOf(first, { timeoutMs: 3000 });
    await pinging.create('/pinging', '', EPHEMERAL);
    const silent = await clientOf(second, { timeoutMs: 4000, pings: false });
    await silent.create('/silent', '', EPHEMERAL);
    await pinging.sync('/');
    await pinging.getData('/silent', true);

    expect(await pinging.nextEvent()).toMatchObject({ type: EventType.Deleted, path: '/silent' });
    await silent.closed;
    expect((await clientOf(await ensemble.leader(), { session: silent.session })).session.timeoutMs).toBe(0);
    expect(await read(second, '/pinging')).toBe('');
  });

  test('a minority refuses writes, serves reads only to clients that allow it, and recovers with a majority', async () => {
    const leader = await ensemble.leader();
    const followers = await ensemble.followers();
    const client = await clientOf(leader);
    await client.create('/majority', 'kept');
    await Promise.all(followers.map((member) => member.kill()));
    await expect(client.create('/minority')).rejects.toMatchObject({ code: ErrorCode.ConnectionLoss });
    expect((await leader.http('PUT', '/v1/config/default/minority', { body: 'x' })).status).toBe(503);
    expect((await leader.http('GET', '/readyz')).status).toBe(503);
    const status = await runZabra(['status', leader.configFile]);
    expect(status).toEqual({ code: 1, output: expect.stringMatching(/unreachable[^]*no leader/) });

    await eventually(async () => (await leader.mode()) === 'read-only');
    expect(await leader.fourLetters('isro')).toBe('ro');
    await expect(clientOf(leader)).rejects.toMatchObject({ code: ErrorCode.ConnectionLoss });
    const reader = await clientOf(leader, { readOnly: true });
    expect(reader.readOnly).toBe(true);
    expect(`${(await reader.getData('/majority')).data}`).toBe('kept');
    await expect(reader.setData('/majority', 'x')).rejects.toMatchObject({ code: ErrorCode.NotReadOnly });

    await followers[0].start();
    await reader.closed;
    await ensemble.leader();
    await write(leader, '/majority/again');
    expect((await leader.http('GET', '/v1/config/default/minority')).status).toBe(404);
  });
});

test('an observer serves reads, writes and watches, but neither makes a quorum nor leads', async () => {
  const ensemble = await Ensemble.start({ voters: 2, observers: 1, settings: { tickTime: 1000, syncLimit: 3 } });
  const observer = ensemble.members[2];
  const [follower] = await ensemble.followers();
  const leader = await ensemble.leader();
  expect(await observer.mode()).toBe('observer');
  const watcher = await clientOf(observer);
  await watcher.create('/observed', 'one');
  await watcher.getData('/observed', true);
  await (await clientOf(follower)).setData('/observed', 'two');
  expect(await watcher.nextEvent()).toMatchObject({ type: EventType.DataChanged, path: '/observed' });

  // The leader and the observer are two of three, and the leader has no reason yet to doubt its follower.
  follower.freeze();
  await expect(watcher.create('/uncounted')).rejects.toMatchObject({ code: ErrorCode.ConnectionLoss });
  expect((await leader.http('GET', '/readyz')).status).toBe(503);
  expect([await leader.mode(), await observer.mode()]).toEqual([null, null]);

  follower.thaw();
  expect(await ensemble.leader()).not.toBe(observer);
  await observer.kill();
  await write(follower, '/without-observer');
  await ensemble.close();
});
