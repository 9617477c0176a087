import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { inSession, read, write } from '../support/clients.js';
import { Ensemble, eventually, type Member } from '../support/ensemble.js';
import { SteadyWriter } from '../support/steady-writer.js';

let ensemble: Ensemble;
beforeAll(async () => {
  ensemble = await Ensemble.create({ voters: 3, settings: { snapCount: 50, preAllocSize: 64 } });
  for (const member of ensemble.members) member.settings.dataLogDir = join(member.dataDir, 'other-disk');
  await ensemble.start();
});
afterAll(() => ensemble.close());

const filesOf = (member: Member, folder: string, extension: string) =>
  readdirSync(join(member.dataDir, folder))
    .filter((name) => name.endsWith(extension))
    .sort();
const segmentsOf = (member: Member) => filesOf(member, 'other-disk/zabra/log', '.log');
const snapshotsOf = (member: Member) => filesOf(member, 'zabra/snapshots', '.snapshot');

const childrenOf = (member: Member, path: string) =>
  inSession(member, async (client) => (await client.getChildren(path)).sort());

test('kill -9 of the leader and then of all members, with writes running, loses none that was acknowledged', async () => {
  await write(ensemble.members[0], '/steady');
  const writer = new SteadyWriter('/steady', () => ensemble.running);
  try {
    await writer.progress(60);
    await (await ensemble.leader()).kill();
    await writer.progress(60);
    await ensemble.killAll();
    await ensemble.start();
    await writer.progress();
  } finally {
    await writer.stop();
  }
  const [first, ...others] = await Promise.all(ensemble.members.map((member) => childrenOf(member, '/steady')));
  expect(first).toEqual(expect.arrayContaining(writer.acknowledged));
  expect(others).toEqual([first, first]);
});

test('old files are purged, and members that the log no longer reaches catch up by snapshot', async () => {
  const leader = await ensemble.leader();
  const [behind, wiped] = await ensemble.followers();
  expect(await behind.stop()).toBe(0);
  const known = new Set([...segmentsOf(leader), ...snapshotsOf(leader)]);
  let rounds = 0;
  const valueOf = (round: number) => `${round}`.padEnd(20_000);
  await inSession(leader, async (client) => {
    await client.create('/churn');
    await eventually(async () => {
      rounds += 1;
      await Promise.all(Array.from({ length: 60 }, () => client.setData('/churn', valueOf(rounds))));
      // The leader also keeps the last 4 MiB of the log in memory.
      expect(rounds).toBeGreaterThan(5);
      expect([...segmentsOf(leader), ...snapshotsOf(leader)].filter((name) => known.has(name))).toEqual([]);
    });
  });
  const last = valueOf(rounds);
  await eventually(() => expect(snapshotsOf(leader)).toHaveLength(3));

  await behind.start();
  await wiped.wipe();
  await wiped.start();
  for (const member of [behind, wiped]) {
    expect(await read(member, '/churn')).toBe(last);
    expect(member.process!.output).toMatch(/by SNAP/);
  }

  // What they installed is all that survives of the cluster.
  await leader.wipe();
  await ensemble.killAll();
  await ensemble.start([behind, wiped]);
  expect(await read(wiped, '/churn')).toBe(last);
  expect((await wiped.http('GET', '/v1/namespaces')).status).toBe(200);
});
