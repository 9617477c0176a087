import { beforeAll, describe, expect, test } from '@jest/globals';
import { accountWith, changeSet, endpoint, ok, publish } from '../../support/calls.js';
import { Ensemble, eventually, type Member } from '../../support/ensemble.js';
import { follow, watch, type Watcher } from '../../support/watch-client.js';

let member: Member;

beforeAll(async () => {
  [member] = (await Ensemble.start()).members;
});

const step = (canary: string, verb: string, rule?: object) =>
  ok(member, 'POST', `/v1/config-canaries/default/${canary}/${verb}`, rule);

/** Each event as the keys and values in it. */
const told = ({ events }: Watcher) => events.map(({ data }) => data.config.map((k) => `${k.key}=${k.value}`).join());

/** A stream whose snapshot has come. */
async function opened(query: string, options?: object) {
  const watcher = await follow(member, `default?${query}`, options);
  await watcher.next();
  return watcher;
}

test('an exact key is followed alone, before and after it exists, and a change set is one event', async () => {
  await changeSet(member, { 'exact/db': '1', 'exact/db.url': '1' });
  const watcher = await opened('key=exact/db&key=exact/later');
  await publish(member, 'exact/db.url', '2');
  await watcher.reach((await changeSet(member, { 'exact/db': '3', 'exact/db.url': '3', 'exact/later': '3' })).revision);
  expect(told(watcher)).toEqual(['exact/db=1', 'exact/db=3,exact/later=3']);
});

test.each([
  ['key=a//b', 'cannot name a key'],
  ['profiles=eu', 'needs an \\"application\\"'],
  ['application=a/b', 'no slash'],
  ['config=a&zone=east', 'needs a \\"service\\"'],
  ['label=ring', 'must be name=value'],
])('?%s is refused with the cause', async (query, cause) => {
  await expect(watch(member, `default?${query}`)).rejects.toThrow(cause);
});

describe('a canary', () => {
  test('reaches exactly the clients that it selects, as it starts, widens, aborts and completes', async () => {
    await changeSet(member, { 'ring/a': 'old', 'ring/b': 'old' });
    const [one, two, rest] = await Promise.all([1, 2, 3].map((ring) => opened(`config=ring/&label=ring=${ring}`)));
    const first = await changeSet(member, { 'ring/a': 'bad', 'ring/b': 'bad' }, { labels: [{ ring: '1' }] });
    await step(first.canary, 'widen', { labels: [{ ring: '2' }], addresses: ['10.0.0.0/8'] });
    const [inside, outside] = await Promise.all([2, 3].map((ring) => opened(`key=ring/a&label=ring=${ring}`)));
    expect(inside.events[0].data.config).toMatchObject([{ value: 'bad', version: 3, canary: first.canary }]);
    expect(told(outside)).toEqual(['ring/a=old']);
    await step(first.canary, 'abort');
    const second = await changeSet(member, { 'ring/a': 'good' }, { labels: [{ ring: '2' }] });
    await step(second.canary, 'widen', { addresses: ['127.0.0.0/8'] });
    const { revision } = await step(second.canary, 'complete');

    for (const watcher of [one, two, rest]) await watcher.reach(revision);
    const [old, bad, good] = ['ring/a=old,ring/b=old', 'ring/a=bad,ring/b=bad', 'ring/a=good'];
    expect(told(one)).toEqual([old, bad, bad, old, good, good]);
    expect(told(two)).toEqual([old, bad, old, good, good, good]);
    expect(told(rest)).toEqual([old, old, good, good]);
  });

  test('by percent picks the same clients live, in a snapshot and in resolved settings', async () => {
    await publish(member, 'share/level', 'old');
    const ids = Array.from({ length: 40 }, (_, id) => id);
    const live = await Promise.all(ids.map((id) => opened(`config=share/&client=${id}`)));
    await changeSet(member, { 'share/level': 'new' }, { percent: 50 });
    const { revision } = await publish(member, 'share/mark', 'x');
    const picked = new Set<boolean>();
    for (const id of ids) {
      await live[id].reach(revision);
      const isIn = told(live[id]).includes('share/level=new');
      const { config, application } = (await opened(`key=share/level&application=share&client=${id}`)).events[0].data;
      expect([config[0].value, application.settings.level]).toEqual(isIn ? ['new', 'new'] : ['old', 'old']);
      picked.add(isIn);
    }
    expect(picked.size).toBe(2);
  });
});

describe("an application's settings", () => {
  test('are sent whole when a layer changes, once for a change set, and not for other keys', async () => {
    await changeSet(member, { 'application/application.yaml': 'db: {pool: 5}', 'shop/db.url': 'main' });
    const watcher = await opened('application=shop&profiles=eu&service=shop');
    expect(watcher.events[0].data).toMatchObject({ config: [], application: { flat: { 'db.url': 'main' } } });
    await changeSet(member, { 'shop,us/db.url': 'us', 'shopping/db.url': 'other' });
    const big = 'db: {pool: 127525757991925097}';
    const { revision } = await changeSet(member, { 'shop,eu/db.url': 'eu', 'application/application.yaml': big });
    expect((await watcher.next()).data).toMatchObject({
      revision,
      config: [],
      application: { flat: { 'db.url': 'eu' }, origins: { 'db.url': { key: 'shop,eu/db.url', version: 1 } } },
    });
    expect(watcher.text).toContain('"pool":127525757991925097');
    await ok(member, 'PUT', '/v1/services/default/shop/one', endpoint(80));
    expect((await watcher.next()).data).not.toHaveProperty('application');
    await changeSet(member, { 'shop,eu/db.url': null, 'application/application.yaml': null });
    expect((await watcher.next()).data.application.settings).toEqual({ db: { url: 'main' } });
  });

  test('that hold a secret are a problem until the client asks for it, and never a lower layer', async () => {
    await changeSet(member, { 'bank/pin': 'lower' });
    const [plain, asking] = await Promise.all(['', '&secrets'].map((s) => opened(`application=bank&profiles=eu${s}`)));
    await ok(member, 'PUT', '/v1/config/default/bank,eu/pin?secret', 'hidden');
    expect((await asking.next()).data.application.settings).toEqual({ pin: 'hidden' });
    expect((await plain.next()).data.application).toEqual({
      problem: { kind: 'forbidden', key: 'bank,eu/pin', detail: expect.stringContaining('add "secrets"') },
    });
    await changeSet(member, { 'bank,eu/pin': null });
    expect((await plain.next()).data.application.settings).toEqual({ pin: 'lower' });
  });
});

describe('a secret', () => {
  test('is masked unless the caller may read it and asks, and then the read is audited', async () => {
    const grant = { role: 'viewer', namespace: 'default' };
    const viewer = await accountWith(member, 'viewer', grant);
    const trusted = await accountWith(member, 'trusted', { ...grant, secrets: true });
    await ok(member, 'PUT', '/v1/config/default/vault/key?secret', 'first-hidden');
    const asking = await opened('config=vault/&secrets', trusted);
    const masked = [await opened('config=vault/', trusted), await opened('config=vault/&secrets', viewer)];
    const { revision } = await changeSet(member, { 'vault/key': 'second-hidden', 'vault/open': 'x' });
    for (const watcher of [asking, ...masked]) await watcher.reach(revision);

    expect(told(asking)).toEqual(['vault/key=first-hidden', 'vault/key=second-hidden,vault/open=x']);
    for (const { events, text } of masked) {
      expect(events[1].data.config[0]).toEqual({
        key: 'vault/key',
        version: 2,
        revision,
        format: 'text',
        secret: true,
      });
      expect(text).not.toMatch(/hidden|valueBase64/);
    }
    await eventually(async () => {
      const { entries } = await ok(member, 'GET', '/v1/audit?action=secret.read&target=vault/key');
      expect(entries.map(({ actor, detail }) => `${actor} ${detail}`).sort()).toEqual([
        'trusted Version 1',
        'trusted Version 2',
      ]);
    });
  });

  test('is not replayed from before it was marked, nor after it is erased', async () => {
    const live = await opened('key=leak');
    const resumed = async (query = '') => {
      const watcher = await opened(`key=leak${query}`, { lastEventId: live.events[0].id });
      return watcher.events[0].data.config[0];
    };
    await live.reach((await publish(member, 'leak', 'leaked')).revision);
    expect(await resumed()).toHaveProperty('value', 'leaked');
    await ok(member, 'PUT', '/v1/config-secrecy/default/leak');
    expect(await resumed()).toEqual({
      key: 'leak',
      version: 1,
      revision: expect.any(String),
      format: 'text',
      secret: true,
    });

    await publish(member, 'leak', 'replaced');
    await ok(member, 'POST', '/v1/config-erasure/default/leak?version=earlier');
    const asking = await opened('key=leak&secrets', { lastEventId: live.events[0].id });
    await eventually(() => asking.events.length === 3);
    expect(asking.events.map(({ data: { config } }) => config[0].value ?? config[0].erased)).toEqual([
      true,
      true,
      'replaced',
    ]);
  });
});

test('a filter gives a snapshot and then deltas, and a service that loses its last instance the empty list', async () => {
  const put = (id: string, more: object) => ok(member, 'PUT', `/v1/services/default/pay/${id}`, endpoint(80, more));
  await put('one', { zone: 'east', tags: ['fast'] });
  await put('two', { zone: 'west', tags: ['fast'] });
  const query = 'service=pay&zone=east&tag=fast';
  const [east, all] = [await opened(query), await opened('service=pay')];
  expect(east.events[0].data.services).toMatchObject([{ name: 'pay', instances: [{ id: 'one' }] }]);
  await put('two', { zone: 'west', weight: 5 });
  await put('two', { zone: 'east', tags: ['fast'] });
  await put('one', { zone: 'east' });
  await ok(member, 'DELETE', '/v1/services/default/pay/one');
  const { revision } = await ok(member, 'DELETE', '/v1/services/default/pay/two');

  const resumed = await follow(member, `default?${query}`, { lastEventId: east.events[0].id });
  for (const watcher of [east, all, resumed]) await watcher.reach(revision);
  const deltas = ({ events }: Watcher) =>
    events.slice(1).flatMap(({ data }) => data.instances.map(({ id, instance }) => (instance ? '+' : '-') + id));
  expect(deltas(east)).toEqual(['+two', '-one', '-two']);
  expect(deltas(all)).toEqual(['+two', '+two', '+one', '-one', '-two']);
  expect(resumed.events).toEqual(east.events.slice(1));
  expect(all.events.slice(1).map(({ data }) => data.services)).toEqual([...Array(4), [{ name: 'pay', instances: [] }]]);
});

describe('a long poll', () => {
  const poll = (query: string, options?: object) =>
    ok(member, 'GET', `/v1/watch/default/poll?${query}`, undefined, options);
  const untilWaiting = (key: string) =>
    eventually(async () => (await ok(member, 'GET', `/v1/config-clients/default/${key}`)).clients.length > 0);

  test('gives the state, waits for a change, gives all that it missed, and times out empty', async () => {
    await publish(member, 'polled/a', '1');
    const first = await poll('config=polled/');
    expect(first.events).toMatchObject([{ event: 'snapshot', data: { reason: 'new', config: [{ value: '1' }] } }]);
    const waiting = poll(`config=polled/&after=${first.id}`);
    await untilWaiting('polled/a');
    await changeSet(member, { 'polled/a': '2', 'polled/b': '订' });
    const second = await waiting;
    expect(second.events).toMatchObject([{ event: 'change', data: { config: [{ value: '2' }, { value: '订' }] } }]);

    for (const value of ['3', '4']) await publish(member, 'polled/a', value);
    const third = await poll(`config=polled/&after=${second.id}&wait=0`);
    expect(third.events.map(({ data }) => data.config[0].value)).toEqual(['3', '4']);
    const { revision } = await publish(member, 'unpolled', 'x');
    const last = await poll(`config=polled/&after=${third.id}&wait=0.05`);
    expect(last.events).toEqual([]);
    expect(Number(last.id.split(':')[1])).toBeGreaterThanOrEqual(Number(revision));
  });

  test('splits a long backlog between answers', async () => {
    let { id } = await poll('key=bulky');
    for (let count = 0; count < 3; count++) await publish(member, 'bulky', 'x'.repeat(600_000));
    const answers = [];
    for (let events; events?.length !== 0; answers.push(events.map(({ data }) => data.config[0].version))) {
      ({ id, events } = await poll(`key=bulky&after=${id}&wait=0`));
    }
    expect(answers).toEqual([[1, 2], [3], []]);
  });

  test('that loses its token while it waits is refused', async () => {
    const { id: tokenId, token } = await accountWith(member, 'script', { role: 'viewer' });
    await publish(member, 'awaited', 'x');
    const waiting = poll(`key=awaited&after=${(await poll('key=awaited')).id}`, { token }).catch(String);
    await untilWaiting('awaited');
    await ok(member, 'DELETE', `/v1/tokens/${tokenId}`);
    expect(await waiting).toMatch(/gave 401.*no longer valid/);
  });
});
