import { expect, test } from '@jest/globals';
import { epochOf } from '#base';
import { CreateMode } from '#protocol';
import { create, FORGETFUL, Story } from './story.js';

test('an ephemeral create sent behind a close leaves no orphan', async () => {
  const { story, a } = await Story.begin();
  const client = await story.connect(a);
  const close = client.send({ kind: 'close' });
  const late = client.send(create('/orphan', CreateMode.Ephemeral));
  expect(await story.outcomeOf(close)).toMatchObject({ error: 0 });
  expect(await story.outcomeOf(late)).toBe('lost');
  await story.expectEverywhere([]);
});

test('a write whose reply is lost happens once', async () => {
  const { story, leader, a } = await Story.begin();
  const client = await story.connect(a);
  const call = client.send(create('/s', CreateMode.PersistentSequential));
  await story.until(() => leader.replica!.tree.view.has('/s0000000000'));
  client.disconnect();
  await story.succeed(client, { kind: 'sync' });
  expect(call.outcome).toBe('lost');
  await story.expectEverywhere(['/s0000000000']);
});

test('a write still on its way through the old member fails once the session has moved', async () => {
  const { story, leader, a, b } = await Story.begin();
  const client = await story.connect(a);
  story.network.block(a.address, leader.address);
  client.send(create('/overtaken'));
  await story.until(() => a.replica!.uplink!.outstanding > 0);
  client.servers = [b];
  client.disconnect();
  await story.succeed(client, create('/moved'));
  story.network.heal();
  await story.until(() => a.replica!.uplink!.outstanding === 0);
  await story.expectEverywhere(['/moved']);
});

test('a deposed leader answers no sync', async () => {
  const { story, leader, a, b } = await Story.begin({ syncLimitMs: 600 });
  const client = await story.connect(leader);
  // Its own timers will not tell it in time.
  leader.timerStretch = 20;
  await story.runFor(100);
  story.isolate(leader);
  await story.until(() => story.leader !== leader && a.isServing && b.isServing);
  await story.commit(a, '/newer');
  expect(leader.replica!.mode).toBe('leader');
  expect(await story.outcomeOf(client.send({ kind: 'sync' }))).toBe('lost');
});

test('a child watch fires on reconnecting to a member that learnt of the change from a snapshot', async () => {
  const { story, leader, a, b } = await Story.begin(FORGETFUL);
  const [owner, watcher] = [await story.connect(leader), await story.connect(a)];
  await story.succeed(owner, create('/ephemeral', CreateMode.Ephemeral));
  await story.succeed(watcher, { kind: 'sync' });
  await story.succeed(watcher, { kind: 'children', path: '/', watch: true });
  a.kill();
  await story.succeed(owner, { kind: 'close' });
  await story.purgePast(leader, b);
  await story.start(a);
  await story.succeed(watcher, { kind: 'sync' });
  expect([...story.coverage]).toEqual(expect.arrayContaining(['by SNAP', 'watch fired on reconnect']));
});

test('no session expires while there is no quorum', async () => {
  const { story, leader, a, b } = await Story.begin();
  const client = await story.connect(...story.machines);
  await story.succeed(client, create('/held', CreateMode.Ephemeral));
  a.kill();
  b.kill();
  await story.runFor(20_000);
  await story.start(leader, a, b);
  await story.succeed(client, { kind: 'sync' });
  await story.expectEverywhere(['/held']);
});

test('when the counter runs out a new epoch begins, and sessions go on', async () => {
  const { story } = await Story.begin({ counterMax: 10 });
  const client = await story.connect(...story.machines);
  await story.succeed(client, create('/held', CreateMode.Ephemeral));
  for (let count = 0; count < 30; count++) {
    await story.until(() => client.connected);
    await story.outcomeOf(client.send({ kind: 'set', path: '/held', value: `value ${count}`, version: -1 }));
  }
  expect(epochOf(story.auditor.committed)).toBeGreaterThan(3);
  await story.expectEverywhere(['/held']);
});
