import { expect, test } from '@jest/globals';
import { epochOf } from '#base';
import { Ensemble, eventually } from '../../support/ensemble.js';
import { editsOf, inSeconds, manyValues, Space } from './support.js';

test('a canary, a schedule and a change set each survive a leader kill', async () => {
  const ensemble = await Ensemble.start({ voters: 3 });
  const leader = await ensemble.leader();
  const [follower, other] = await ensemble.followers();
  const space = await Space.create(follower, 'live', { tried: 'old' });
  const { canary } = await space.change({ tried: 'new' }, { canary: { percent: 20 } });
  const setOf = (round: number) =>
    space.call(
      'POST',
      'changes',
      { edits: editsOf(manyValues(200, `round ${round}`)) },
      { headers: { 'idempotency-key': `round-${round}` } },
    );

  // Change sets are under way at the kill. One that gets no answer is sent again, as a client would.
  let [rounds, stopping] = [0, false];
  const writing = (async () => {
    for (; !stopping; rounds++) await eventually(async () => (await setOf(rounds + 1)).status === 200);
  })();
  await eventually(() => rounds >= 2);
  const { release } = await space.put(`timed?at=${inSeconds(3)}`, 'on time');
  await leader.kill();
  const roundsAtKill = rounds;
  await eventually(() => rounds > roundsAtKill + 1);
  stopping = true;
  await writing;

  const { ending } = await eventually(async () => {
    const view = await space.ok('GET', `releases/${release}`);
    return view.status === 'published' && view;
  });
  expect(epochOf(Number(ending.revision))).toBeGreaterThan(epochOf(Number(release)));
  await space.ok('POST', `canaries/${canary}/widen`, { percent: 50 });

  await ensemble.start([leader]);
  for (const member of ensemble.members) {
    const { keys } = await space.on(member).ok('GET', '?prefix=many/&limit=1000');
    expect(keys.map(({ version, revision }) => [version, revision])).toEqual(
      Array(200).fill([rounds, keys[0].revision]),
    );
    expect(await space.on(member).readAll('timed', 'tried')).toEqual(['1:on time', '1:old']);
    expect((await space.on(member).ok('GET', `canaries/${canary}`)).rule.percent).toBe(50);
  }
  await space.on(leader).ok('POST', `canaries/${canary}/complete`);
  expect(await space.on(other).read('tried')).toBe('4:new');
});
