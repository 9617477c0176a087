import { beforeAll, expect, test } from '@jest/globals';
import { AddWatchMode } from '#protocol';
import { accountWith, changeSet, endpoint, ok, publish } from '../../support/calls.js';
import { clientOf } from '../../support/clients.js';
import { Ensemble, eventually, type Member } from '../../support/ensemble.js';
import { follow } from '../../support/watch-client.js';
import { requests } from '../../support/wire-client.js';
import { CookieJar, PASSWORD, putAccount } from '../access/support.js';

let a: Member, b: Member;

beforeAll(async () => {
  [a, b] = (await Ensemble.start({ voters: 1, observers: 1 })).members;
});

async function opened(member: Member, query: string, options?: object) {
  const watcher = await follow(member, `default?${query}`, options);
  await watcher.next();
  return watcher;
}

const report = (member: Member, client: string, reports: object[], options?: object) =>
  member.http('POST', '/v1/config-reports/default', { body: { client, reports }, ...options });

const holders = (member: Member, target: string, options?: object) =>
  ok(member, 'GET', `/v1/config-clients/default/${target}`, undefined, options);

const brief = ({ clients }: any) => clients.map(({ client, version, outcome }) => `${client} ${version} ${outcome}`);

test("a canary's view joins streams and reports from all members, with no write to the log", async () => {
  await changeSet(a, { 'shop/pool': '5', 'shop/url': 'old' });
  const watchers = [
    await opened(a, 'config=shop/&client=east-1&label=zone=east'),
    await opened(b, 'application=shop&client=east-2&label=zone=east'),
    await opened(b, 'key=shop/pool&client=east-3&label=zone=east'),
  ];
  await opened(a, 'config=shop/&client=west-1&label=zone=west');
  await opened(a, 'config=elsewhere/&client=east-4&label=zone=east');
  const { canary, revision } = await changeSet(a, { 'shop/pool': '0' }, { labels: [{ zone: 'east' }] });
  for (const watcher of watchers) await watcher.reach(revision);

  const on = (version: number, outcome: string, reason?: string) => [{ key: 'shop/pool', version, outcome, reason }];
  expect((await report(b, 'east-1', on(2, 'took'))).status).toBe(204);
  await report(b, 'east-1', on(1, 'rejected', 'came late'));
  await report(a, 'east-2', on(2, 'rejected', 'pool: too small'));
  await report(b, 'east-3', on(1, 'took'));
  await report(a, 'crashed', on(2, 'rejected', 'cannot start'));
  await report(b, 'west-1', on(1, 'took'));

  const view = await ok(b, 'GET', `/v1/config-canaries/default/${canary}/clients`);
  expect(brief(view)).toEqual(['crashed 2 rejected', 'east-1 2 took', 'east-2 2 rejected', 'east-3 2 sent']);
  expect(view).toMatchObject({ next: null, unanswered: [], truncated: [] });
  expect(view.clients[0]).toMatchObject({ via: 'report', member: a.id, reason: 'cannot start' });
  expect(view.clients[2]).toMatchObject({ via: 'stream', member: b.id, account: 'admin', address: '127.0.0.1' });
  expect(view.clients[2]).toMatchObject({ key: 'shop/pool', labels: { zone: 'east' }, reason: 'pool: too small' });

  const rejecting = await holders(a, 'shop/pool?outcome=rejected');
  expect(brief(rejecting)).toEqual(['crashed 2 rejected', 'east-2 2 rejected']);
  expect(rejecting.versions).toEqual([
    { key: 'shop/pool', version: 2, sent: 1, took: 1, rejected: 2 },
    { key: 'shop/pool', version: 1, sent: 0, took: 1, rejected: 0 },
  ]);
  expect(brief(await holders(b, 'shop/pool?version=1'))).toEqual(['west-1 1 took']);
  expect((await ok(a, 'GET', '/v1/config/default?limit=1')).revision).toBe(revision);
});

test('a client that polls is listed between its polls, at the version that it has', async () => {
  await publish(a, 'cron/plan', 'one');
  const poll = (after = '') => ok(b, 'GET', `/v1/watch/default/poll?key=cron/plan&client=script&after=${after}`);
  const { id } = await poll();
  await publish(a, 'cron/plan', 'two');
  expect((await holders(a, 'cron/plan')).clients).toMatchObject([{ client: 'script', via: 'poll', version: 1 }]);
  await poll(id);
  expect(brief(await holders(a, 'cron/plan'))).toEqual(['script 2 sent']);
});

test('pages list each client once, however many there are', async () => {
  const { version } = await publish(a, 'fleet/size', 'x');
  await Promise.all([a, b, b].map((member) => opened(member, 'key=fleet/size')));
  const names = Array.from({ length: 600 }, (_, index) => `node-${index}`);
  const left = [...names];
  const file = async () => {
    while (left.length > 0) await report(b, left.pop()!, [{ key: 'fleet/size', version, outcome: 'took' }]);
  };
  await Promise.all(Array.from({ length: 8 }, file));
  const seen = [];
  for (let next = '', turn = 0; next !== null; turn++) {
    const page = await holders(turn % 2 ? a : b, `fleet/size?limit=250&after=${next}`);
    expect(page.versions).toMatchObject([{ sent: 3, took: 600 }]);
    seen.push(...page.clients.map(({ client }) => client));
    ({ next } = page);
  }
  expect(seen).toEqual([null, null, null, ...names.sort()]);
});

test('a report is filed whole or refused, counts for its own account, and does not show a secret', async () => {
  const viewer = await accountWith(a, 'viewer', { role: 'viewer', namespace: 'default', config: 'mine' });
  await ok(a, 'PUT', '/v1/config/default/mine/pin?secret', '1234');
  await publish(a, 'theirs/key', 'x');
  const good = { key: 'mine/pin', version: 1, outcome: 'rejected', reason: `1234 is too short${'!'.repeat(1000)}` };
  const refusals = [{ key: 'theirs/key' }, { key: 'mine/none' }, { version: 2 }, { outcome: 'maybe' }].map(
    async (fault) => (await report(b, 'one', [good, { ...good, ...fault }], viewer)).status,
  );
  expect(await Promise.all(refusals)).toEqual([403, 404, 404, 400]);
  expect((await holders(a, 'mine/pin')).clients).toEqual([]);
  await expect(holders(a, 'theirs/key', viewer)).rejects.toThrow('403');
  await expect(holders(a, 'mine/none')).rejects.toThrow('404');

  await report(b, 'one', [good], viewer);
  await report(b, 'one', [{ key: 'mine/pin', version: 1, outcome: 'took' }]);
  expect((await holders(a, 'mine/pin')).clients).toMatchObject([
    { account: 'admin', outcome: 'took' },
    { account: 'viewer', outcome: 'rejected', reason: good.reason.slice(0, 500) },
  ]);
  expect((await holders(a, 'mine/pin', viewer)).clients[1]).toMatchObject({ outcome: 'rejected', reason: null });
});

test("a service's subscribers are known across members and doors, and a silent member is named", async () => {
  await ok(a, 'PUT', '/v1/services/default/pay/one', endpoint(80));
  const leaving = await opened(a, 'service=pay&client=checkout');
  await opened(b, 'service=*&client=dashboard');
  await opened(b, 'service=payroll&client=other');
  const browser = new CookieJar();
  await putAccount(a, 'operator', { password: PASSWORD, grants: [{ role: 'viewer' }] });
  await browser.signIn(a, 'operator');
  const page = await fetch(`${a.url}/v1/watch/default?service=pay`, { headers: { cookie: browser.header } });
  expect(page.status).toBe(200);
  const [curator, cache, bystander] = [await clientOf(b), await clientOf(a), await clientOf(a)];
  await curator.send(requests.getChildren('/services/pay', true));
  await cache.send(requests.addWatch('/services', AddWatchMode.Recursive));
  await cache.send(requests.getChildren('/services/pay', true));
  await bystander.send(requests.getChildren('/services', true));
  await bystander.send(requests.getData('/services/pay', true));

  const subscribers = (query = '') => ok(a, 'GET', `/v1/services/default/pay/subscribers${query}`);
  const first = await subscribers('?limit=2');
  expect(first).toMatchObject({ total: 4, unanswered: [] });
  const session = {
    client: expect.stringMatching(/^0x/),
    via: 'zookeeper',
    account: 'anonymous',
    address: '127.0.0.1',
  };
  expect(first.subscribers.sort((x, y) => x.member - y.member)).toMatchObject([
    { ...session, member: a.id },
    { ...session, member: b.id },
  ]);
  expect((await subscribers(`?after=${first.next}`)).subscribers).toMatchObject([
    { client: 'checkout', via: 'stream', member: a.id, wildcard: false },
    { client: 'dashboard', via: 'stream', member: b.id, wildcard: true },
  ]);

  await page.body!.cancel();
  leaving.close();
  await eventually(async () => (await subscribers()).total === 3);
  await b.kill();
  expect(await subscribers()).toMatchObject({ total: 1, unanswered: [b.id] });
  expect((await holders(a, 'shop/pool')).unanswered).toEqual([b.id]);
});
