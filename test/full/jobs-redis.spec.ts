import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Redis } from 'ioredis';
import { Ensemble, eventually, runZabra, ZabraProcess } from '../support/ensemble.js';
import { JobsRig } from '../support/jobs-rig.js';
import { describeJobs } from '../support/jobs-suite.js';

const rig = new JobsRig();
let redis, redisPort, redisUrl, workerToken;
const workers = [];

/** It saves nothing, so it always starts empty. */
async function startRedis() {
  const options = {
    bind: '127.0.0.1',
    port: redisPort,
    dir: rig.ensemble.folder,
    save: '',
    requirepass: 'redis-password',
  };
  redis = spawn(
    'redis-server',
    Object.entries(options).flatMap(([name, value]) => [`--${name}`, `${value}`]),
  );
  let output = '';
  redis.stdout.on('data', (text) => (output += text));
  await once(redis, 'spawn');
  await eventually(() => expect(output).toContain('Ready to accept connections'));
}

async function killRedis() {
  if (redis.kill('SIGKILL')) await once(redis, 'exit');
}

function spawnWorker(args = []) {
  const env = {
    ZABRA_URL: rig.ensemble.members.map(({ url }) => url).join(),
    ZABRA_TOKEN: workerToken,
    ZABRA_REDIS_URL: redisUrl,
  };
  const worker = new ZabraProcess(['worker', ...args], { env: args.length > 0 ? {} : env });
  workers.push(worker);
  return worker;
}

const startWorker = (args = []) => spawnWorker(args).untilOutput(/is taking jobs/);
const endWorkers = (signal) => Promise.all(workers.splice(0).map((worker) => worker.end(signal)));
const keysOf = (events) => events.map(({ data }) => data.key).sort();

beforeAll(async () => {
  rig.ensemble = await Ensemble.create({ voters: 3 });
  redisPort = await rig.ensemble.ports.take();
  redisUrl = `redis://:redis-password@127.0.0.1:${redisPort}`;
  for (const member of rig.ensemble.members) member.settings.redisUrl = redisUrl;
  await Promise.all([startRedis(), rig.ensemble.start()]);
  workerToken = await rig.tokenOf('worker', [{ role: 'worker' }]);
  await Promise.all([startWorker(), startWorker()]);
});
afterAll(() => Promise.all([endWorkers('SIGKILL'), killRedis()]));

describeJobs(rig);

test('Redis is told ids and nothing else', async () => {
  const client = new Redis(redisUrl);
  const monitor = await client.monitor();
  let commands = '';
  monitor.on('monitor', (_time, words) => (commands += `${words.join(' ')}\n`));
  const { id, secret, receiver, untilIdle } = await rig.webhook();
  await rig.publish('planted-key', 'planted-value');
  await receiver.untilAccepted(1);
  await untilIdle();
  await client.echo('last command');
  await eventually(() => commands.includes('last command'));
  for (const connection of [monitor, client]) connection.disconnect();

  expect(commands).toContain(id);
  for (const text of [secret.slice(6), workerToken, receiver.url, 'planted']) expect(commands).not.toContain(text);
});

test('config and registry work while Redis is down, and no job is lost when it comes back empty', async () => {
  const { receiver } = await rig.webhook({ events: ['config.published'], timeoutMs: 1000 });
  receiver.answer = () => null;
  const before = await rig.publishMany('before-outage/', 20);
  await eventually(() => receiver.calls.length >= 16);
  await killRedis();

  const during = await rig.publishMany('outage/', 20);
  expect((await rig.member.http('GET', '/v1/config/default/outage/0')).text).toBe('on');
  await rig.api('PUT', '/v1/services/default/outage/a', { address: '127.0.0.1', port: 80 });
  expect((await rig.api('GET', '/v1/services/default/outage')).instances).toHaveLength(1);
  await rig.api('DELETE', '/v1/services/default/outage/a');
  // A leader that has never seen Redis up must find it too.
  await (await rig.ensemble.leader()).kill();
  const leader = await rig.ensemble.leader();
  await eventually(() => leader.output.includes('Jobs wait until Redis is back'));
  expect(leader.output).not.toContain('redis-password');

  receiver.answer = () => 200;
  await startRedis();
  expect(keysOf(await receiver.untilAccepted(40))).toEqual([...before, ...during].sort());
});

test('workers move on when the member that they use is killed', async () => {
  await endWorkers('SIGKILL');
  await startWorker();
  const { receiver, untilIdle } = await rig.webhook();
  await rig.ensemble.members[0].kill();
  await rig.ensemble.leader();
  await rig.publish('moved');
  expect(keysOf(await receiver.untilAccepted(1))).toEqual(['moved']);
  await untilIdle();
});

test('no job is lost when the workers are killed in the middle of their calls', async () => {
  const { receiver } = await rig.webhook({ timeoutMs: 30_000 });
  receiver.answer = () => null;
  const keys = await rig.publishMany('killed/', 20);
  await eventually(() => receiver.calls.length >= 16);
  expect(new Set(receiver.calls.map(({ id }) => id)).size).toBe(16);
  await endWorkers('SIGKILL');

  receiver.answer = () => 200;
  await startWorker([rig.member.configFile]);
  expect(keysOf(await receiver.untilAccepted(20))).toEqual(keys.sort());
  expect(receiver.accepted).toHaveLength(20);
});

test('a worker that is asked to stop commits the result of its call first', async () => {
  const { receiver, log } = await rig.webhook({ timeoutMs: 1000, maxAttempts: 1 });
  receiver.answer = () => null;
  await rig.publish('stopping');
  await eventually(() => receiver.calls.length === 1);
  expect(new Set(await endWorkers('SIGTERM'))).toEqual(new Set([0]));
  expect(await log()).toMatchObject([{ state: 'failed', attemptCount: 1 }]);
});

test('a worker with a token of another role stops and says why', async () => {
  const env = { ZABRA_TOKEN: await rig.tokenOf('viewer', [{ role: 'viewer' }]), ZABRA_REDIS_URL: redisUrl };
  const { code, output } = await runZabra(['worker', '--url', rig.member.url], { env });
  expect([code, output]).toEqual([1, expect.stringContaining('lacks the permission jobs:run')]);
});
