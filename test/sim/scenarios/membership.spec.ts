import { expect, test } from '@jest/globals';
import { reconfigTo } from '../workload.js';
import { create, Story } from './story.js';

test('the newest data wins an election, and the highest id breaks a tie', async () => {
  const { story } = await Story.begin();
  const [one, two, three] = [story.machine(1), story.machine(2), story.machine(3)];
  expect(story.leader).toBe(three);
  two.kill();
  await story.commit(one, '/newer');
  three.kill();
  await story.start(one, two);
  expect(story.leader).toBe(one);
});

test('observers never make up a quorum', async () => {
  const { story, leader, a, b, c, d } = await Story.begin({ observers: 2 });
  const client = await story.connect(c);
  await story.succeed(client, create('/served'));
  story.isolate(leader, c, d);
  expect(await story.outcomeOf(client.send(create('/refused')))).toBe('lost');
  await story.until(() => !leader.isServing && a.isServing && b.isServing);
  await story.expectEverywhere(['/served']);
});

test('one member grows into three, which go on without it', async () => {
  const { story, leader, a, b } = await Story.begin({ voters: 1, joiners: 2, reconfigEnabled: true });
  const client = await story.connect(leader);
  await story.succeed(client, reconfigTo(story.machines.map(({ member }) => member)));
  await story.commit(a, '/grown');
  leader.losePower();
  await story.expectEverywhere(['/grown'], [a, b]);
});

test('a joiner finds a leader that its own settings do not name', async () => {
  const { story, a, c, d } = await Story.begin({ joiners: 2, reconfigEnabled: true });
  d.kill();
  const client = await story.connect(a);
  await story.succeed(client, reconfigTo([c.member, { ...a.member, role: 'observer' }]));
  await story.until(() => story.leader === c);
  await story.commit(c, '/kept');
  await story.expectEverywhere(['/kept'], [c, d]);
});

test('a change to wholly new voters loses nothing, wherever a power cut falls in it', async () => {
  let steps = 0;
  for (let wasInterrupted = true; wasInterrupted; steps++) {
    const { story, leader } = await Story.begin({ joiners: 2, reconfigEnabled: true });
    await story.commit(leader, '/kept');
    const client = await story.connect(leader);
    const newcomers = story.machines.slice(3);
    client.send(reconfigTo(newcomers.map(({ member }) => member)));
    let stepsLeft = steps;
    for (const { disk } of story.machines) {
      disk.beforeStep = () => stepsLeft-- === 0 && story.machines.forEach((machine) => machine.losePower());
    }
    await story.until(() => stepsLeft < 0 || newcomers.includes(story.leader!));
    wasInterrupted = stepsLeft < 0;
    stepsLeft = -1;
    for (const machine of story.machines) machine.start();
    await story.converge();
    await story.expectEverywhere(
      ['/kept'],
      story.auditor.members.map(({ id }) => story.machine(id)),
    );
  }
  expect(steps).toBeGreaterThan(20);
});
