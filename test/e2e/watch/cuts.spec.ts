import { afterAll, beforeAll, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Server } from 'node:net';
import { changeSet, endpoint, ok, publish } from '../../support/calls.js';
import { Ensemble, eventually, type Member } from '../../support/ensemble.js';
import { follow, watch, type StreamEvent } from '../../support/watch-client.js';

let members: Member[];
const proxies: Server[] = [];

beforeAll(async () => {
  ({ members } = await Ensemble.start({ voters: 1, observers: 1 }));
});

afterAll(() => proxies.forEach((proxy) => proxy.close()));

/** Passes on as many bytes of each answer as `nextLength` says, headers included, and then closes the connection. */
async function cuttingProxy({ httpPort, adminToken }: Member, nextLength: () => number) {
  const proxy = createServer((client) => {
    const server = connect(httpPort, '127.0.0.1');
    let left = nextLength();
    client.pipe(server);
    client.on('error', () => {}).on('close', () => server.destroy());
    server.on('error', () => {}).on('close', () => client.end());
    server.on('data', (chunk: Buffer) => {
      client.write(chunk.subarray(0, left));
      if ((left -= chunk.length) <= 0) server.destroy();
    });
  });
  proxies.push(proxy.listen(0, '127.0.0.1'));
  await once(proxy, 'listening');
  return { url: `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`, adminToken };
}

/** The whole events that come before the cut, or up to the one that `isLast`. */
async function eventsUntil(isLast: (event: StreamEvent) => boolean, ...args: Parameters<typeof watch>) {
  const watcher = await watch(...args).catch((error) => {
    // The cut came within the headers.
    if (error.code === 'ECONNRESET' || error.code?.startsWith('HPE_')) return null;
    throw error;
  });
  if (!watcher) return [];
  await new Promise((resolve) => {
    watcher.response.on('close', resolve).on('data', () => watcher.events.some(isLast) && watcher.close());
  });
  return watcher.events;
}

const step = (member: Member, canary: string, verb: string, rule?: object) =>
  ok(member, 'POST', `/v1/config-canaries/default/${canary}/${verb}`, rule);

test('a stream that is cut at each of its bytes resumes exactly on another member', async () => {
  const [a, b] = members;
  const target = 'default?config=e/&application=e&label=ring=two';
  const { id: start } = await (await follow(a, target)).next();
  await changeSet(a, { 'e/a': '订\n', 'e/b': '1' });
  const { canary } = await changeSet(a, { 'e/a': '😀' }, { labels: [{ ring: 'one' }] });
  await step(a, canary, 'widen', { labels: [{ ring: 'two' }] });
  await changeSet(a, { 'e/b': null, 'e/c': '2' });
  const { revision } = await step(a, canary, 'abort');

  const whole = await follow(a, target, { lastEventId: start });
  await whole.reach(revision);
  const told = whole.events.map(({ data }) => data.config.map(({ key, version }) => `${key}@${version}`).join());
  expect(told).toEqual(['e/a@1,e/b@1', 'e/a@3', 'e/b@2,e/c@1', 'e/a@4']);
  expect(whole.events.at(-1)!.data.application.settings).toEqual({ a: '订\n', c: '2' });

  const lengths = Array.from({ length: whole.response.socket.bytesRead }, (_, length) => length);
  let rounds = lengths.length;
  const proxy = await cuttingProxy(a, () => lengths.pop()!);
  const isLast = ({ data }: StreamEvent) => data.revision === revision;
  const cutAfter = new Set<number>();
  const cutAndResume = async () => {
    while (rounds-- > 0) {
      const before = await eventsUntil(isLast, proxy, target, { lastEventId: start });
      cutAfter.add(before.length);
      const after = await eventsUntil(isLast, b, target, { lastEventId: before.at(-1)?.id ?? start });
      expect(JSON.stringify([...before, ...after])).toBe(JSON.stringify(whole.events));
    }
  };
  await Promise.all(Array.from({ length: 16 }, cutAndResume));
  expect([lengths, [...cutAfter].sort()]).toEqual([[], [0, 1, 2, 3]]);
});

test('clients that are cut again and again, amid change sets, canaries and instances, miss and repeat nothing', async () => {
  const [a, b] = members;
  const lengths = fc.sample(fc.noBias(fc.nat(2500)), { seed: 7, numRuns: 1000 });
  let cuts = 0;
  const doors = await Promise.all(members.map((member) => cuttingProxy(member, () => lengths[cuts++ % 1000])));
  await changeSet(a, { 'live/x': '0', 'live/y': '0' });
  const isLast = ({ data }: StreamEvent) => data.config.some(({ key }) => key === 'live/last');

  const clients = ['label=ring=one', 'label=ring=two&zone=east', ...[1, 2, 3].map((n) => `client=${n}`)].map(
    (query) => {
      const target = `default?config=live/&service=live&${query}`;
      const events: StreamEvent[] = [];
      const run = async () => {
        for (let turn = 0; !events.some(isLast); turn++) {
          const lastEventId = events.at(-1)?.id;
          const door = doors[turn % 2];
          // The first cut comes in the snapshot, or at most a little after it.
          events.push(...(await eventsUntil((event) => !lastEventId || isLast(event), door, target, { lastEventId })));
        }
      };
      return { target, events, done: run() };
    },
  );
  await eventually(() => clients.every(({ events }) => events.length > 0));
  const uncut = await Promise.all(clients.map(({ target }) => follow(b, target)));
  for (const watcher of uncut) await watcher.next();

  for (let round = 1; round <= 12; round++) {
    const member = members[round % 2];
    await changeSet(member, { 'live/x': `${round}`, 'live/y': `${round}`, 'live/z': round % 2 ? '订' : null });
    const { canary } = await changeSet(member, { 'live/x': 'try', 'live/y': 'try' }, { labels: [{ ring: 'one' }] });
    await ok(member, 'PUT', '/v1/services/default/live/one', endpoint(round, { zone: round % 2 ? 'east' : 'west' }));
    await step(member, canary, 'widen', { labels: [{ ring: 'two' }], percent: 50 });
    await step(member, canary, round % 2 ? 'complete' : 'abort');
  }
  const { revision } = await publish(a, 'live/last', 'x');

  for (const [index, { events, done }] of clients.entries()) {
    await Promise.all([done, uncut[index].reach(revision)]);
    expect(events[0].data.config).toEqual(uncut[index].events[0].data.config);
    expect(events.slice(1)).toEqual(uncut[index].events.slice(1));
  }
  expect(clients[0].events).toHaveLength(1 + 12 * 5 + 1);
  expect(cuts).toBeGreaterThan(50);
});
