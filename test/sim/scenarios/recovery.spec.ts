import { describe, expect, test } from '@jest/globals';
import { CreateMode } from '#protocol';
import { Workload } from '../workload.js';
import { create, FORGETFUL, Story } from './story.js';

describe('a write that only the old leader logged', () => {
  test.each(['stays up', 'restarts'])('is gone after the leader %s and rejoins', async (fate) => {
    const { story, leader, a, b } = await Story.begin();
    await story.commit(leader, '/before');
    await story.logAlone(leader, '/orphan');
    if (fate === 'restarts') leader.kill();
    await story.until(() => story.leader && story.leader !== leader && a.isServing && b.isServing);
    await story.commit(a, '/after');
    await story.expectEverywhere(['/after', '/before']);
    expect(story.coverage).toContain('by TRUNC');

    leader.losePower(0);
    await story.expectEverywhere(['/after', '/before']);
  });

  test('is neither applied nor put in a snapshot by a restart', async () => {
    const { story, leader, a } = await Story.begin(FORGETFUL);
    await story.logAlone(leader, '/orphan');
    leader.kill();
    leader.start();
    await story.runFor(3000);
    expect(leader.replica!.tree.view.has('/orphan')).toBe(false);
    await story.commit(a, '/after');
    await story.expectEverywhere(['/after']);
  });

  test('outlives that leader once it has been elected again and shown it', async () => {
    const { story, leader, a, b } = await Story.begin();
    await story.logAlone(leader, '/shown');
    for (const machine of story.machines) machine.kill();
    story.network.heal();
    a.disk.latencyMs = 100;
    leader.start();
    a.start();
    await story.until(() => leader.replica?.tree.view.has('/shown'));
    for (const machine of story.machines) machine.losePower(0);
    await story.expectEverywhere(['/shown'], [a, b]);
  });
});

describe.each(['DIFF', 'TRUNC', 'SNAP'])('a member that catches up by %s', (how) => {
  /** One member is down and lacks /kept, which the other two have committed. */
  async function withOneBehind() {
    const { story, leader: behind, a, b } = await Story.begin(how === 'SNAP' ? FORGETFUL : {});
    if (how === 'TRUNC') await story.logAlone(behind, '/orphan');
    behind.kill();
    await story.converge([a, b]);
    story.network.heal();
    await story.commit(a, '/kept');
    if (how === 'SNAP') await story.purgePast(a, b);
    await story.converge([a, b]);
    const leader = story.leader!;
    return { story, behind, leader, other: leader === a ? b : a };
  }

  test.each(['loses power', 'is killed', 'loses its link'])(
    'loses nothing if it %s at any step and the leader dies',
    async (fault) => {
      let steps = 0;
      for (let wasInterrupted = true; wasInterrupted; steps++) {
        const { story, behind, leader, other } = await withOneBehind();
        behind.start();
        await story.until(() => behind.replica);
        let stepsLeft = steps;
        const strikes = () => stepsLeft-- === 0;
        if (fault === 'loses its link')
          story.network.cutsAfterPacket = (to, from) => to === behind.address && from === leader.address && strikes();
        else behind.disk.beforeStep = () => strikes() && (fault === 'is killed' ? behind.kill() : behind.losePower());
        await story.until(() => stepsLeft < 0 || behind.isServing);
        wasInterrupted = stepsLeft < 0;
        if (!wasInterrupted)
          expect(story.trace.join('\n')).toMatch(new RegExp(` ${behind.id} Synchronizing .* by ${how}`));
        stepsLeft = -1;

        leader.losePower(0);
        await story.expectEverywhere(['/kept'], [behind, other]);
        behind.losePower(0);
        await story.expectEverywhere(['/kept']);
      }
      expect(steps).toBeGreaterThan(5);
    },
  );

  test('can then lead, and leaves no hole in a member that is further behind', async () => {
    const { story, behind, leader, other } = await withOneBehind();
    other.kill();
    await story.start(behind);
    await story.commit(behind, '/later');
    await story.converge([behind, leader]);
    leader.kill();
    await story.expectEverywhere(['/kept', '/later'], [behind, other]);
    expect(story.leader).toBe(behind);
  });

  test('joins while writes are in flight, without unseating the leader', async () => {
    const { story, behind, leader } = await withOneBehind();
    const { epoch } = leader.replica!.leadership!;
    const workload = new Workload(story, 10);
    for (let count = 0; count < 3; count++) workload.addClient();
    await story.runFor(300);
    behind.start();
    await story.until(() => behind.isServing);
    workload.running = false;
    await story.converge();
    expect(leader.replica!.leadership!.epoch).toBe(epoch);
  });
});

test('a member that leaves its leader with writes queued votes only once they are on disk', async () => {
  const { story, leader, a, b } = await Story.begin();
  const client = await story.connect(leader);
  await story.converge();
  story.isolate(b);
  a.disk.latencyMs = 400;
  const { storage, zab } = a.replica as any;
  client.send(create('/queued'));
  await story.until(() => storage.last > storage.durable);
  leader.kill();
  await story.until(() => zab.status.state === 'looking');
  expect(storage.durable).toBe(storage.last);
  await story.expectEverywhere(['/queued'], [a, b]);
});

test.each(['a proposal', 'an epoch'])(
  'a member that fails to write %s stops, and rejoins whole after a restart',
  async (what) => {
    const { story, leader, a, b } = await Story.begin();
    a.disk.full = true;
    if (what === 'an epoch') {
      leader.kill();
      await story.until(() => !a.isUp);
      await story.start(leader, b);
    }
    await story.commit(b, '/kept');
    expect(a.isUp).toBe(false);
    a.disk.full = false;
    await story.expectEverywhere(['/kept']);
  },
);

test('a leader that finds its old log damaged sends its snapshot instead, and keeps leading', async () => {
  const { story, leader: behind, a, b } = await Story.begin({ ...FORGETFUL, snapshotsRetained: 100 });
  behind.kill();
  await story.converge([a, b]);
  const paths = Array.from({ length: 20 }, (_, index) => `/${index + 10}`);
  await story.commit(a, ...paths);
  await story.until(() => [a, b].every(({ replica }) => replica!.storage.snapshot));
  for (const machine of [a, b]) {
    machine.kill();
    machine.disk.file(machine.disk.paths.find((path) => path.endsWith('.log'))!).bytes[600]! ^= 1;
  }
  await story.start(a, b);
  const { leadership } = story.leader!.replica!;
  await story.expectEverywhere(paths);
  expect(story.trace.join('\n')).toMatch(/\.log is damaged at byte 512.*by SNAP/s);
  expect(story.leader!.replica!.leadership).toBe(leadership);
});

test('a snapshot holds the state of its own zxid, whatever commits while it is written', async () => {
  const { story, leader, a } = await Story.begin(FORGETFUL);
  const client = await story.connect(leader);
  a.disk.latencyMs = 100;
  await story.succeed(client, create('/ephemeral', CreateMode.Ephemeral));
  await story.until(() => a.replica!.tree.state.nodes.beforeChange);
  await story.succeed(client, { kind: 'close' });
  await story.commit(leader, '/later');
  expect(a.replica!.storage.snapshot).toBeNull();
  await story.until(() => a.replica!.storage.snapshot);
  a.losePower(0);
  await story.expectEverywhere(['/later']);
});
