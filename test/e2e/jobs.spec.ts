import { beforeAll, expect, test } from '@jest/globals';
import { Ensemble, runZabra } from '../support/ensemble.js';
import { JobsRig } from '../support/jobs-rig.js';
import { describeJobs } from '../support/jobs-suite.js';

const rig = new JobsRig();
beforeAll(async () => void (rig.ensemble = await Ensemble.start({ voters: 3 })));

describeJobs(rig);

test('pending deliveries and cursors outlive a kill of every member', async () => {
  const { receiver } = await rig.webhook();
  receiver.answer = () => null;
  const keys = await rig.publishMany('restart/', 20);
  await rig.ensemble.killAll();
  receiver.answer = () => 200;
  await rig.ensemble.start();
  expect((await receiver.untilAccepted(20)).map(({ data }) => data.key).sort()).toEqual(keys.sort());
});

test('a worker says so when the cluster has no use for it', async () => {
  const redisUrl = `redis://127.0.0.1:${await rig.ensemble.ports.take()}`;
  const { code, output } = await runZabra(['worker', rig.member.configFile, '--redis-url', redisUrl]);
  expect([code, output]).toEqual([1, expect.stringContaining('The cluster runs its jobs itself')]);
});
