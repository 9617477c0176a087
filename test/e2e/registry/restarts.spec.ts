import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { endpoint, ok } from '../../support/calls.js';
import { Ensemble, eventually, type Member } from '../../support/ensemble.js';
import { watch, type Watcher } from '../../support/watch-client.js';
import { connectWire, type WireClient } from '../../support/wire-client.js';
import {
  announce,
  curatorJson,
  idsOf,
  instancesOf,
  listsOf,
  ProbeTarget,
  QUICK,
  SERVICES,
  storyOf,
} from './support.js';

const TTL_MS = 4000;
const LIVE = ['curator', 'own-session', 'persistent', 'shared-1', 'shared-2'];

let ensemble: Ensemble;
let ailing: ProbeTarget;
let curator: WireClient;
let isOver = false;
const loops: Promise<void>[] = [];
/** One client for each member, with the streams that it has opened there. */
const clients: Watcher[][] = [[], [], []];

/** As a client does: again and again, whatever the answer. */
function keepDoing(step: () => Promise<unknown>) {
  const loop = async () => {
    for (; !isOver; await sleep(200)) await step().catch(() => {});
  };
  loops.push(loop());
}

beforeAll(async () => {
  ensemble = await Ensemble.start({ voters: 3 });
  const [first] = ensemble.members;
  const at = (port: number, more = {}) => ({ address: '127.0.0.1', port, ...more });
  const instances = [1, 2].map((n) => at(n, { namespace: 'default', service: 'live', id: `shared-${n}` }));
  const { id } = await ok(first, 'POST', '/v1/sessions', { ttlMs: TTL_MS, instances });
  const registerOwn = (member: Member) => ok(member, 'PUT', `${SERVICES}/live/own-session`, at(3, { ttlMs: TTL_MS }));
  await registerOwn(first);
  for (const member of ensemble.members) {
    keepDoing(() => Promise.all([registerOwn(member), ok(member, 'PUT', `/v1/sessions/${id}`)]));
  }
  await ok(first, 'PUT', `${SERVICES}/live/persistent`, at(4, { persistent: true }));
  curator = await connectWire(first.clientPort, { timeoutMs: 10_000 });
  await announce(curator, 'live/curator', curatorJson());
  let turn = 0;
  keepDoing(
    async () => curator.socket.closed && (curator = await curator.resume(ensemble.members[turn++ % 3].clientPort)),
  );

  ailing = await ProbeTarget.start();
  ailing.status = 500;
  const probe = { type: 'http', ...QUICK };
  await ok(first, 'PUT', `${SERVICES}/live/ailing`, { ...ailing.endpoint, persistent: true, probe });
  await eventually(async () => expect(await idsOf(first, 'live')).toEqual(LIVE));
  for (const [index, streams] of clients.entries()) {
    keepDoing(async () => {
      if (streams.at(-1)?.closed === false) return;
      const lastEventId = streams.findLast(({ lastEventId }) => lastEventId)?.lastEventId;
      streams.push(await watch(ensemble.members[index], 'default?service=live&service=beacon', { lastEventId }));
    });
  }
});

afterAll(async () => {
  isOver = true;
  await Promise.all(loops);
  for (const stream of clients.flat()) stream.close();
  await curator.disconnect();
});

/** Every client catches up with a new change, and none has ever held another list of the live instances. */
async function expectNoGap() {
  const leader = await ensemble.leader();
  const { revision } = await ok(leader, 'PUT', `${SERVICES}/beacon/beacon`, endpoint(80, { version: `${Date.now()}` }));
  for (const streams of clients) {
    await eventually(() => streams.some(({ events }) => events.some(({ data }) => +data.revision >= +revision)));
    for (const ids of listsOf(...streams)) expect(ids.filter((id) => id !== 'beacon')).toEqual(LIVE);
  }
}

test('an election and a rolling restart show no watcher a list that lacks a live instance', async () => {
  const leader = await ensemble.leader();
  await expectNoGap();
  await leader.kill();
  await ensemble.leader();
  await leader.start();
  await expectNoGap();
  for (const member of ensemble.members.filter((member) => member !== leader)) {
    await member.stop();
    await member.start();
  }
  await expectNoGap();
});

test('nor does a full restart; and a drain outlives it, its session and a new registration', async () => {
  const [member] = ensemble.members;
  const body = endpoint(80, { ttlMs: TTL_MS + 500 });
  await ok(member, 'PUT', `${SERVICES}/drained/one`, body);
  await ok(member, 'PATCH', `${SERVICES}/drained/one/override`, { drained: true });
  await ensemble.killAll();
  await ensemble.start();
  // It has a longer TTL than the live ones, so they have outlasted theirs under this leader too.
  await eventually(async () => (await idsOf(member, 'drained?all')).length === 0);
  await expectNoGap();
  expect((await ok(member, 'PUT', `${SERVICES}/drained/one`, body)).outcome).toBe('registered');
  expect(await instancesOf(member, 'drained?all')).toMatchObject([{ drained: true, status: 'out-of-service' }]);
});

test("each new leader carried on from the probe's last state, and still probes", async () => {
  const [member] = ensemble.members;
  ailing.status = 200;
  await eventually(async () => (await idsOf(member, 'live')).includes('ailing'));
  expect(await storyOf(member, 'live', 'ailing')).toEqual([
    'joined registered',
    'left probe-failed',
    'joined probe-passed',
  ]);
  for (const id of LIVE) expect(await storyOf(member, 'live', id)).toEqual(['joined registered']);
});
