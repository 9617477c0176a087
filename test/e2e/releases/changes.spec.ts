import { beforeAll, describe, expect, test } from '@jest/globals';
import { applyPatch } from 'diff';
import fc from 'fast-check';
import { accountWith } from '../../support/calls.js';
import { Ensemble, type Member } from '../../support/ensemble.js';
import { watch } from '../../support/watch-client.js';
import { connectAs } from '../access/support.js';
import { editsOf, manyValues, Space } from './support.js';

const MIB = 1024 * 1024;

let member: Member;

beforeAll(async () => {
  [member] = (await Ensemble.start()).members;
});

describe('a change set', () => {
  test('of 1,000 keys is one revision and one event, and is rolled back as one', async () => {
    const space = await Space.create(member, 'large');
    await space.change(manyValues(1000, 'old'));
    const stream = await watch(member, 'large?config=many/');
    const { revision, versions } = await space.change(manyValues(1000, 'new'));
    expect(versions).toEqual(Object.keys(manyValues(1000, '')).map((key) => ({ key, version: 2 })));
    await stream.reach(revision);
    stream.close();
    const carrying = stream.events.filter(({ data }) => JSON.stringify(data).includes('"new '));
    expect(carrying.map(({ data }) => [data.revision, data.config.length])).toEqual([[revision, 1000]]);

    const undone = await space.ok('POST', `changes/${revision}/rollback`);
    expect(await space.readAll('many/0', 'many/999')).toEqual(['3:old 0', '3:old 999']);
    expect((await space.ok('GET', `changes/${undone.revision}`)).versions).toHaveLength(1000);
    expect((await member.http('GET', '/v1/audit?limit=1')).json.entries[0].detail).toContain(revision);
  });

  test('changes nothing if one edit is refused, and names the cause', async () => {
    const space = await Space.create(member, 'refused', { a: '1', 'dir/x': '1' });
    const large = 'x'.repeat(MIB);
    for (const [edits, refusal] of [
      [[{ key: 'b', text: '', ifVersion: 1 }], /^412 .*"b" does not exist/],
      [[{ key: 'dir/x', text: '', ifVersion: 0 }], /^412 .*"dir\/x" is at version 1/],
      [editsOf({ missing: null }), /^404 .*"missing"/],
      [editsOf({ a: 'again' }), /^400 "a" is changed twice/],
      [editsOf({ 'n/m': '', n: '' }), /^409 .*"n" is a key/],
      [editsOf({ dir: '' }), /^409 .*keys beneath "dir\/"/],
      [editsOf({ 'b.json': '{' }), /^422 .*b\.json/],
      [editsOf({ '..': '' }), /^400 .*cannot name a key/],
      [editsOf({ b: '\ud800' }), /^400 .*surrogate/],
      [[{ key: 'b' }], /^400 .*exactly one of/],
      [[{ key: 'b', base64: '!' }], /^400 edits.1.base64/],
      [editsOf({ b: `${large}x` }), /^413 .*"b" is larger than 1048576/],
      [editsOf({ b: large, c: large }), /^413 .*at most 2097152 bytes/],
      [Array.from({ length: 501 }, (_, i) => ({ key: `${i}/x/y`, text: '' })), /^413 .*at most 1000 folders/],
      [
        editsOf(manyValues(500, '')).map((edit) => ({ ...edit, description: 'x'.repeat(1000) })),
        /^413 .*at most 250000 characters/,
      ],
      [editsOf(manyValues(1000, '')), /^400 .*at most 1000 keys/],
    ] as const) {
      expect(await space.refusal('POST', 'changes', { edits: [{ key: 'a', text: '2' }, ...edits] })).toMatch(refusal);
    }
    expect(await space.audit('action=config')).toHaveLength(2);
  });

  test('needs the permission on every key', async () => {
    const space = await Space.create(member, 'granted');
    const { token } = await accountWith(member, 'orders-editor', { role: 'editor', config: 'orders' });
    const edits = editsOf({ 'orders/a': '1', 'billing/a': '1' });
    expect(await space.as(token).refusal('POST', 'changes', { edits })).toMatch(/^403 .*"billing\/a"/);
    const { revision } = await space.ok('POST', 'changes', { edits });
    expect((await space.as(token).ok('GET', `changes/${revision}`)).versions).toMatchObject([{ key: 'orders/a' }]);
    expect(await space.as(token).refusal('POST', `changes/${revision}/rollback`)).toMatch(/^403/);
  });

  test('does what its dry run said, and agrees with a model and with the published copy', async () => {
    const keys = ['a', 'a/b', 'a/c', 'a/b/c', 'd'];
    const space = await Space.create(member, 'model');
    const client = await connectAs(member, 'admin', member.adminToken);
    let live: Record<string, string> = {};
    const content = fc.option(fc.string({ maxLength: 3 }), { freq: 2 });
    const sets = fc.dictionary(fc.constantFrom(...keys), content, { minKeys: 1, maxKeys: 3 });
    for (const values of fc.sample(sets, { seed: 5, numRuns: 80 })) {
      const next = Object.entries({ ...live, ...values }).filter(([, value]) => value !== null);
      const fits =
        Object.keys(values).every((key) => values[key] !== null || key in live) &&
        !next.some(([above]) => next.some(([below]) => below.startsWith(`${above}/`)));
      const dry = await space.call('POST', 'changes?dryRun', { edits: editsOf(values) });
      const real = await space.call('POST', 'changes', { edits: editsOf(values) });
      expect([real.status === 200, real.status, real.json.versions]).toEqual([fits, dry.status, dry.json.versions]);
      if (fits) live = Object.fromEntries(next) as typeof live;
      expect((await space.ok('GET', '')).keys.map(({ key }) => key)).toEqual(Object.keys(live).sort());
      for (const [key, value] of Object.entries(live)) {
        expect(`${(await client.getData(`/zabra/namespaces/model/config/${key}`)).data}`).toBe(value);
      }
    }
  });
});

describe('going back', () => {
  test("publishing twice and rolling back makes version 3, with version 1's content and format", async () => {
    const space = await Space.create(member, 'rollback');
    await space.put('k?format=yaml', 'a: 000\r\n');
    await space.put('k?format=json', '{}');
    const roll = (version, headers = {}) => space.call('POST', `rollback/k?version=${version}`, undefined, { headers });
    expect([(await roll(1, { 'if-match': '"1"' })).status, (await roll(9)).status]).toEqual([412, 404]);
    const once = { 'if-match': '"2"', 'idempotency-key': 'rollback' };
    const { json } = await roll(1, once);
    expect([json.versions, (await roll(1, once)).json]).toEqual([[{ key: 'k', version: 3 }], json]);
    expect(await space.read('k')).toBe('3:a: 000\r\n');
    expect((await space.call('GET', '/k')).headers.get('zabra-format')).toBe('yaml');
  });

  test('a deleted key is restored with its value, format and description, once', async () => {
    const space = await Space.create(member, 'restore');
    await space.put('k?format=toml&description=Limits', 'a = 1');
    await space.ok('DELETE', '/k');
    expect(await space.refusal('POST', 'rollback/k?version=2')).toMatch(/^404 .*deletion/);
    const restore = () => space.ok('POST', 'restore/k', undefined, { headers: { 'idempotency-key': 'restore' } });
    expect(await restore()).toEqual(await restore());
    expect((await space.ok('GET', '')).keys).toMatchObject([{ version: 3, format: 'toml', description: 'Limits' }]);
    expect(await space.read('k')).toBe('3:a = 1');
    expect(await space.refusal('POST', 'restore/k')).toMatch(/^412 .*is at version 3/);
    expect(await space.refusal('POST', 'restore/never')).toMatch(/^404/);
  });

  test("a change set's rollback undoes each kind of edit, and overwrites a later change only by force", async () => {
    const space = await Space.create(member, 'undo', { changed: 'old', deleted: 'old' });
    const { revision } = await space.change({ changed: 'new', deleted: null, 'deleted/created': 'new' });
    await space.put('changed', 'later');
    expect(await space.refusal('POST', `changes/${revision}/rollback`)).toMatch(/^412 .*"changed" is at version 3/);
    await space.ok('POST', `changes/${revision}/rollback?force`);
    expect(await space.readAll('changed', 'deleted', 'deleted/created')).toEqual(['4:old', '3:old', null]);
    expect(await space.refusal('POST', 'changes/1/rollback')).toMatch(/^404/);
  });
});

describe('a diff', () => {
  let space: Space;
  beforeAll(async () => void (space = await Space.create(member, 'diffs')));

  async function diff(key: string, before: string | Buffer, after: string | Buffer) {
    await space.put(key, before);
    await space.put(key, after);
    return space.ok('GET', `diff/${key}`);
  }
  const changedLines = ({ patch }) => patch.split('\n').filter((line) => /^[-+](?![-+]{2} )/.test(line));

  test('shows one change beside a line with a backslash, and keeps large numbers exact', async () => {
    const properties = await diff('a.properties', 'dir=C:\\new\nport=1\n', 'dir=C:\\new\nport=2\n');
    expect(changedLines(properties)).toEqual(['-port=1', '+port=2']);
    const numbers = '[127525757991925097, -9007199254740993, "A201911040002000001"]';
    expect(changedLines(await diff('a.json', '[]\n', `${numbers}\n`))).toEqual(['-[]', `+${numbers}`]);
  });

  test('is a patch that turns one version into the other, even of 1 MiB', async () => {
    const before = Array.from({ length: 70_000 }, (_, i) => `订单${i}=1\r\n`).join('');
    const after = before.replace('订单500=1', '订单500=2').replace(/\r\n$/, '');
    expect(applyPatch(before, (await diff('long', before, after)).patch, { autoConvertLineEndings: false })).toBe(
      after,
    );
  });

  test('says why it has no patch, and shows creation and deletion', async () => {
    expect(await diff('bytes', Buffer.of(0xff), 'text')).toMatchObject({ patch: null, omitted: 'binary' });
    expect((await diff('same', 'x', 'x')).patch).toBe('');
    expect(await space.ok('GET', 'diff/same?to=1')).toMatchObject({ from: null, to: { version: 1 } });
    await space.ok('DELETE', '/same');
    const deletion = await space.ok('GET', 'diff/same');
    expect([deletion.to, changedLines(deletion)]).toEqual([null, ['-x']]);
    expect(await space.refusal('GET', 'diff/same?from=7')).toMatch(/^404/);
  });
});

test('values are searched as plain text in any case, by pages, where the caller may read', async () => {
  const space = await Space.create(member, 'search', {
    'billing/a': 'db.old(1)',
    'orders/a': 'x\r\nurl=DB.Old(1)/orders\r\ny',
    'orders/b': 'dbxold(1)',
    'orders/c': `${'é'.repeat(500)}db.old(1)`,
  });
  const { token } = await accountWith(member, 'orders-viewer', { role: 'viewer', config: 'orders' });
  const find = (more: string) => space.as(token).ok('GET', `search?text=db.old(1)&limit=1${more}`);
  expect(await find('')).toEqual({
    matches: [{ key: 'orders/a', version: 1, line: 2, excerpt: 'url=DB.Old(1)/orders' }],
    next: 'orders/a',
  });
  expect(await find('&after=orders/a')).toEqual({
    matches: [{ key: 'orders/c', version: 1, line: 1, excerpt: `${'é'.repeat(100)}db.old(1)` }],
    next: null,
  });
});

test('two namespaces are compared, and chosen keys are promoted as one change', async () => {
  const staging = await Space.create(member, 'staging', { a: '1', b: 'tested', 'c?format=json': '1', d: 'new' });
  const live = await Space.create(member, 'live', { a: '1', b: 'stable', bb: 'own', c: '1' });
  const differences = async (more = '') =>
    (await live.ok('GET', `compare?from=staging${more}`)).keys.map(({ key, status }) => `${key} ${status}`);
  expect(await differences()).toEqual(['b different', 'bb only-here', 'c different', 'd only-from']);
  expect(await differences('&all&limit=2')).toEqual(['a same', 'b different']);
  expect(await differences('&after=bb&limit=1')).toEqual(['c different']);
  expect((await live.ok('GET', 'diff/b?fromNamespace=staging')).patch).toMatch(/^-tested$[^]*^\+stable$/m);

  await staging.put('b', 'untested');
  const promotion = { from: 'staging', keys: [{ key: 'b', version: 1, ifVersion: 1 }, { key: 'c' }, { key: 'd' }] };
  const { token } = await accountWith(member, 'live-editor', { role: 'editor', namespace: 'live' });
  expect(await live.as(token).refusal('POST', 'promote', promotion)).toMatch(/^403 .*config:read.*"staging"/);
  expect(await live.as(token).refusal('GET', 'compare?from=staging')).toMatch(/^403/);
  expect(await live.as(token).refusal('GET', 'diff/b?fromNamespace=staging')).toMatch(/^403/);
  expect(await live.refusal('POST', 'promote', { from: 'staging', keys: [{ key: 'd' }, { key: 'bb' }] })).toMatch(
    /^404/,
  );
  await live.ok('POST', 'promote', promotion);
  expect(await live.readAll('b', 'c', 'd')).toEqual(['2:tested', '2:1', '1:new']);
  expect(await differences()).toEqual(['b different', 'bb only-here']);
});

describe('a canary', () => {
  /** What a client's stream starts with. */
  async function seenBy(space: Space, query: string) {
    const stream = await watch(member, `${space.name}?config=&${query}`);
    await stream.reach((await space.ok('GET', '')).revision).finally(() => stream.close());
    return stream.events.flatMap(({ data }) => data.config ?? []).map(({ version, value }) => `${version}:${value}`);
  }

  test('reaches the chosen clients alone, widens, and completes', async () => {
    const space = await Space.create(member, 'canary', { a: 'old', b: 'old' });
    const { canary } = await space.change({ a: 'new', b: 'new' }, { canary: { labels: [{ zone: 'east' }] } });
    expect(await seenBy(space, 'label=zone=east')).toEqual(['2:new', '2:new']);
    expect(await seenBy(space, 'label=zone=west')).toEqual(['1:old', '1:old']);
    expect(await space.readAll('a', 'a?version=2')).toEqual(['1:old', '2:new']);
    const client = await connectAs(member, 'admin', member.adminToken);
    const published = async () => `${(await client.getData('/zabra/namespaces/canary/config/a')).data}`;
    expect(await published()).toBe('old');
    for (const [method, route] of [
      ['PUT', '/a'],
      ['DELETE', '/a'],
      ['POST', 'rollback/a?version=1'],
      ['POST', `changes/${canary}/rollback`],
    ]) {
      expect(await space.refusal(method, route)).toMatch(new RegExp(`^409 .*canary ${canary}`));
    }

    await space.ok('POST', `canaries/${canary}/widen`, { addresses: ['127.0.0.0/8'], percent: 10 });
    expect(await seenBy(space, 'label=zone=west')).toEqual(['3:new', '3:new']);
    expect(await space.refusal('POST', `canaries/${canary}/widen`, { percent: 5 })).toMatch(/^409 .*cannot narrow/);
    expect((await space.ok('GET', 'canaries')).canaries).toMatchObject([
      {
        id: canary,
        rule: { labels: [{ zone: 'east' }], addresses: ['127.0.0.0/8'], percent: 10 },
        keys: ['a', 'b'].map((key) => ({ key, version: 3, stableVersion: 1 })),
      },
    ]);

    const { revision } = await space.ok('POST', `canaries/${canary}/complete`);
    expect([await space.read('b'), await published()]).toEqual(['4:new', 'new']);
    expect(await space.refusal('POST', `canaries/${canary}/abort`)).toMatch(/^404/);
    const steps = (await space.audit('action=canary')).map(({ action }) => action);
    expect(steps).toEqual(['canary.start', 'canary.widen', 'canary.complete']);
    await space.ok('POST', `changes/${revision}/rollback`);
    expect(await space.readAll('a', 'b')).toEqual(['5:old', '5:old']);
  });

  test('that is aborted leaves the stable value as a new version', async () => {
    const space = await Space.create(member, 'aborted', { a: 'old' });
    const rule = { percent: 100 };
    const start = (values, canary: object) => space.refusal('POST', 'changes', { edits: editsOf(values), canary });
    expect(await start({ fresh: '' }, rule)).toMatch(/^409 .*cannot create "fresh"/);
    expect(await start({ a: null }, rule)).toMatch(/^409 .*cannot delete "a"/);
    expect(await start({ a: '' }, {})).toMatch(/^400 .*must select some clients/);
    expect(await start({ a: '' }, { addresses: ['10.0.0.0/33'] })).toMatch(/^400 /);

    const { canary } = await space.change({ a: 'bad' }, { canary: rule });
    const { token } = await accountWith(member, 'other-editor', { role: 'editor', config: 'other' });
    expect(await space.as(token).refusal('POST', `canaries/${canary}/abort`)).toMatch(/^403/);
    expect((await space.as(token).ok('GET', 'canaries')).canaries).toEqual([]);
    await space.ok('POST', `canaries/${canary}/abort`);
    expect(await seenBy(space, 'client=any')).toEqual(['3:old']);
    const { versions } = await space.ok('GET', 'versions/a');
    expect(versions.map((version) => version.canary)).toEqual([undefined, canary, undefined]);
    expect((await space.put('a', 'next')).version).toBe(4);
  });
});
