import { beforeAll, describe, expect, test } from '@jest/globals';
import { accountWith, ok } from '../../support/calls.js';
import { Ensemble, eventually, type Member } from '../../support/ensemble.js';
import { editsOf, inSeconds, person, Space } from './support.js';

let member: Member;
let editor: string, approver: string;

beforeAll(async () => {
  [member] = (await Ensemble.start()).members;
  editor = await person(member, 'editor', { role: 'editor' }, { role: 'approver' });
  approver = await person(member, 'approver', { role: 'approver' });
});

async function protectedSpace(name: string, values = {}) {
  const space = await Space.create(member, name, values);
  await space.protect();
  return space;
}

const statusOf = async (space: Space, release: string) => (await space.ok('GET', `releases/${release}`)).status;

describe('in a protected namespace', () => {
  test('a change is a draft that clients do not see, and that only a different person can approve', async () => {
    const space = await protectedSpace('basic', { k: 'old\n' });
    const { status, json, headers } = await space.as(editor).call('PUT', '/k?reason=tuning', 'new\n');
    expect([status, json.status, json.version, headers.get('etag')]).toEqual([202, 'draft', undefined, null]);
    const route = `releases/${json.release}`;
    expect(await space.as(editor).refusal('POST', `${route}/approve`, { edition: 1 })).toMatch(
      /^403 "editor" had a hand/,
    );
    expect(await space.read('k')).toBe('1:old\n');

    const review = space.as(approver);
    expect((await review.ok('GET', 'releases?status=draft')).releases).toMatchObject([
      { id: json.release, author: 'editor', reason: 'tuning', keys: ['k'] },
    ]);
    expect((await review.ok('GET', route)).edits).toMatchObject([{ key: 'k', baseVersion: 1, size: 4 }]);
    expect((await review.ok('GET', `${route}/diff/k`)).patch).toContain('-old\n+new\n');
    expect((await review.call('GET', `${route}/values/k`)).text).toBe('new\n');
    const approve = () =>
      review.ok('POST', `${route}/approve`, { edition: 1 }, { headers: { 'idempotency-key': 'a' } });
    expect(await approve()).toMatchObject({ status: 'published', approval: { by: 'approver' } });
    await approve();
    expect(await space.read('k')).toBe('2:new\n');
    expect(await review.refusal('POST', `${route}/approve`, { edition: 1 })).toMatch(/^409 .*has ended/);

    const published = (await space.audit('action=config')).at(-1);
    expect(published).toMatchObject({
      actor: 'editor',
      reason: 'tuning',
      detail: expect.stringContaining('by approver'),
    });
    const done = (await space.audit('action=release&outcome=done')).map(({ action, actor }) => `${action} ${actor}`);
    expect(done).toEqual(['release.draft editor', 'release.approve approver', 'release.publish approver']);
    await eventually(async () => (await space.audit('action=release.approve&outcome=refused')).length === 1);
  });

  test('a token counts as whoever made it, however many tokens lie between', async () => {
    const space = await protectedSpace('tokens');
    const issue = async (account: string, token: string) =>
      (await ok(member, 'POST', '/v1/tokens', { name: `by-${token.slice(-6)}`, account }, { token })).token;
    const deputy = (await accountWith(member, 'deputy', { role: 'administrator' })).token;
    const madeByAdmin = [await issue('admin', member.adminToken), deputy, await issue('approver', deputy)];
    const { release } = await space.put('k', 'by admin');
    for (const token of madeByAdmin) {
      const refusal = await space.as(token).refusal('POST', `releases/${release}/approve`, { edition: 1 });
      expect(refusal).toMatch(/^403 "admin" had a hand/);
    }
    const byDeputy = await space.as(deputy).put('k', 'by deputy');
    expect(await space.refusal('POST', `releases/${byDeputy.release}/approve`, { edition: 1 })).toMatch(/^403/);
    expect(await space.read('k')).toBeNull();
    await space.as(approver).approve(release);
    expect(await space.read('k')).toBe('1:by admin');
  });

  test('editing a draft voids its approval, and bars the one who edited it', async () => {
    const space = await protectedSpace('edited');
    const { release } = await space.put(`k?at=${inSeconds(3600)}`, 'reviewed');
    const route = `releases/${release}`;
    expect((await space.as(approver).approve(release)).status).toBe('scheduled');
    const edit = { edition: 1, edits: editsOf({ k: 'swapped' }), at: null };
    expect(await space.as(editor).ok('PATCH', route, edit)).toMatchObject({
      status: 'draft',
      edition: 2,
      approval: null,
    });
    expect(await space.refusal('PATCH', route, edit)).toMatch(/^412 .*edition 2/);
    expect(await space.as(approver).refusal('POST', `${route}/approve`, { edition: 1 })).toMatch(/^412/);
    for (const author of [space, space.as(editor)]) {
      expect(await author.refusal('POST', `${route}/approve`, { edition: 2 })).toMatch(/^403/);
    }
    expect([await space.read('k'), (await ok(member, 'GET', '/v1/jobs')).pending]).toEqual([null, 0]);
    await space.as(approver).approve(release, 2);
    expect(await space.read('k')).toBe('1:swapped');
  });

  test('a draft whose base has moved fails whole, unless its author has rebased it', async () => {
    const space = await protectedSpace('moved', { a: 'old' });
    const [stale, rebased] = [await space.change({ b: 'x', a: 'x' }), await space.change({ a: 'y' })];
    const unversioned = await space.ok('PUT', '/a', 'x', { headers: { 'if-match': '*' } });
    await space.as(approver).approve((await space.put('a', 'first')).release);
    const refusal = await space.as(approver).refusal('POST', `releases/${stale.release}/approve`, { edition: 1 });
    expect(refusal).toMatch(/^409 .*"a" was at version 1, and is now at version 2/);
    expect([await statusOf(space, stale.release), ...(await space.readAll('a', 'b'))]).toEqual([
      'failed',
      '2:first',
      null,
    ]);

    expect(await space.refusal('PATCH', `releases/${unversioned.release}`, { edition: 1 })).toMatch(/^409 .*has moved/);
    const route = `releases/${rebased.release}`;
    expect(await space.refusal('PATCH', route, { edition: 1, edits: editsOf({ a: 'z' }) })).toMatch(/^409 .*has moved/);
    await space.ok('PATCH', route, { edition: 1, edits: [{ key: 'a', text: 'z', ifVersion: 2 }] });
    await space.as(approver).approve(rebased.release, 2);
    expect(await space.read('a')).toBe('3:z');
  });

  test('no route goes around approval', async () => {
    await Space.create(member, 'source', { k: 'promoted' });
    const space = await Space.create(member, 'guarded', { k: 'one', gone: 'x', tried: 'x', 'j.json': '1' });
    const { revision } = await space.put('k', 'two');
    await space.ok('DELETE', '/gone');
    const { canary } = await space.change({ tried: 'y' }, { canary: { percent: 1 } });
    await space.protect();
    const before = await space.audit('action=config');
    for (const [method, route, body] of [
      ['PUT', '/k', 'x'],
      ['PUT', '/k?draft=false', 'x'],
      ['PUT', `/k?at=${inSeconds(60)}`, 'x'],
      ['DELETE', '/k'],
      ['POST', 'changes', { edits: editsOf({ k: 'x' }) }],
      ['POST', 'changes', { edits: editsOf({ k: 'x' }), canary: { percent: 100 } }],
      ['POST', 'changes', { edits: [{ key: 'k', text: 'x', secret: true }] }],
      ['PUT', 'secrecy/k'],
      ['PUT', 'schemas/j.json', '{"type": "number"}'],
      ['POST', 'rollback/k?version=1'],
      ['POST', `changes/${revision}/rollback`],
      ['POST', 'restore/gone'],
      ['POST', 'promote', { from: 'source', keys: [{ key: 'k' }] }],
      ['POST', `canaries/${canary}/widen`, { percent: 100 }],
      ['POST', `canaries/${canary}/complete`],
    ] as [string, string, unknown?][]) {
      const { status, json } = await space.call(method, route, body);
      expect([route, status, json.status]).toEqual([route, 202, 'draft']);
    }
    expect(await space.ok('PUT', '/k?dryRun', 'x')).toMatchObject({ status: 'checked', needsApproval: true });
    expect(await space.audit('action=config')).toEqual(before);

    const [completion, widening] = (await space.ok('GET', 'releases?limit=2')).releases;
    await space.as(approver).approve(widening.id);
    expect((await space.ok('GET', `canaries/${canary}`)).rule.percent).toBe(100);
    await space.ok('POST', `canaries/${canary}/abort`);
    expect(await space.as(approver).refusal('POST', `releases/${completion.id}/approve`, { edition: 1 })).toMatch(
      /^409/,
    );
    expect(await space.read('tried')).toBe('4:x');
  });

  test('lifting the protection needs approval, and until then the namespace cannot be deleted', async () => {
    const space = await protectedSpace('lifted');
    const remove = async () => (await member.http('DELETE', '/v1/namespaces/lifted')).json;
    const waiting = await space.put('k', 'x');
    const { status, release } = await ok(member, 'DELETE', '/v1/namespaces/lifted/protection');
    expect([status, (await remove()).detail]).toEqual(['draft', expect.stringContaining('is protected')]);
    expect(await space.refusal('POST', `releases/${release}/approve`, { edition: 1 })).toMatch(/^403/);
    await space.as(approver).approve(release);
    expect((await space.ok('PATCH', `releases/${waiting.release}`, { edition: 1 })).status).toBe('draft');
    expect((await remove()).detail).toContain('drafts');
    const rejected = await space.as(approver).ok('POST', `releases/${waiting.release}/reject?reason=no`);
    expect(rejected).toMatchObject({ status: 'rejected', ending: { by: 'approver', cause: 'no' } });
    expect(await remove()).toEqual({ revision: expect.any(String) });
    expect((await (await Space.create(member, 'lifted')).ok('GET', 'releases')).releases).toEqual([]);
  });

  test('one sees, approves and cancels a draft only with the permission on all its keys', async () => {
    const space = await protectedSpace('partly');
    const grants = ['editor', 'approver'].map((role) => ({ role, config: 'orders' }));
    const orders = space.as(await person(member, 'orders-owner', ...grants));
    const own = await space.change({ 'orders/a': '1', 'orders/b': '1' });
    const wider = await space.change({ 'orders/a': '1', 'billing/a': '1' });
    const lifting = await ok(member, 'DELETE', '/v1/namespaces/partly/protection');
    expect((await orders.ok('GET', 'releases')).releases.map(({ id }) => id)).toEqual([own.release]);
    for (const { release } of [wider, lifting]) {
      for (const [method, route, body] of [
        ['GET', ''],
        ['GET', '/values/billing/a'],
        ['DELETE', ''],
        ['PATCH', '', { edition: 1, edits: editsOf({ 'orders/a': '2' }) }],
        ['POST', '/reject'],
        ['POST', '/approve', { edition: 1 }],
      ] as [string, string, unknown?][]) {
        expect(await orders.refusal(method, `releases/${release}${route}`, body)).toMatch(/^403/);
      }
    }
    expect((await orders.approve(own.release)).status).toBe('published');
  });
});

test('a namespace holds 100 open releases, and remembers the last 100 that ended', async () => {
  const space = await Space.create(member, 'bounded');
  const drafts = await Promise.all(Array.from({ length: 100 }, (_, i) => space.put(`k${i}?draft`, '')));
  expect(await space.refusal('PUT', '/k?draft', '')).toMatch(/^409 .*at most 100/);
  await space.ok('DELETE', `releases/${drafts[0].release}`);
  drafts.push(await space.put('k?draft', ''));
  await Promise.all(drafts.slice(1).map(({ release }) => space.ok('DELETE', `releases/${release}`)));
  const first = await space.ok('GET', 'releases?limit=60');
  const second = await space.ok('GET', `releases?after=${first.next}`);
  const kept = drafts.slice(1).map(({ release }) => release);
  expect([...first.releases, ...second.releases].map(({ id }) => id)).toEqual(kept.sort().reverse());
});

test('a draft keeps empty values, deletions and a canary apart until it is approved', async () => {
  const space = await Space.create(member, 'kept', { a: 'old', b: 'old' });
  const { release } = await space.change({ empty: '', a: null, last: '订单' }, {}, '?draft');
  await space.as(approver).approve(release);
  expect(await space.readAll('empty', 'a', 'last')).toEqual(['1:', null, '1:订单']);

  const tried = await space.change({ b: 'new' }, {}, '?draft');
  await space.ok('PATCH', `releases/${tried.release}`, { edition: 1, canary: { percent: 5 } });
  const { ending } = await space.as(approver).approve(tried.release, 2);
  expect((await space.ok('GET', `canaries/${ending.revision}`)).rule.percent).toBe(5);
  expect(await space.readAll('b', 'b?version=2')).toEqual(['1:old', '2:new']);
});

test('large releases that are due together all happen', async () => {
  const space = await Space.create(member, 'together');
  const at = inSeconds(2);
  const valuesIn = (folder) => Object.fromEntries(Array.from({ length: 101 }, (_, i) => [`${folder}/${i}`, 'x']));
  await Promise.all(['a', 'b', 'c'].map((folder) => space.change(valuesIn(folder), {}, `?at=${at}`)));
  await eventually(async () => (await space.ok('GET', 'releases?status=published')).releases.length === 3);
  expect((await space.ok('GET', '?limit=1000')).keys).toHaveLength(303);
});

test('a scheduled release happens at its time, unless something has changed meanwhile', async () => {
  const space = await Space.create(member, 'timed', { moved: 'old' });
  const [guarded, later] = [await protectedSpace('timed-guarded'), await Space.create(member, 'timed-later')];
  const { token } = await accountWith(member, 'leaver', { role: 'editor' });
  expect(await space.refusal('PUT', `/k?at=${inSeconds(-1)}`)).toMatch(/^400 .*has passed/);
  expect(await space.refusal('PUT', '/k?at=2030-01-01T00:00:00')).toMatch(/^400 .*zone/);

  const at = inSeconds(4);
  const schedule = async (where: Space, key: string) => (await where.put(`${key}?at=${at}`, 'new')).release;
  const [moved, orphaned, cancelled, overtaken, approved, plain] = await Promise.all([
    schedule(space, 'moved'),
    schedule(space.as(token), 'orphaned'),
    schedule(space, 'cancelled'),
    schedule(later, 'k'),
    schedule(guarded, 'k'),
    schedule(space, 'plain'),
  ]);
  await Promise.all([
    space.put('moved', 'meanwhile'),
    ok(member, 'DELETE', '/v1/accounts/leaver'),
    space.ok('DELETE', `releases/${cancelled}`),
    later.protect(),
    guarded.as(approver).approve(approved),
  ]);
  await eventually(async () => (await ok(member, 'GET', '/v1/jobs')).pending === 0);

  const { ending } = await space.ok('GET', `releases/${plain}`);
  expect(Date.parse(ending.time)).toBeGreaterThanOrEqual(Date.parse(at));
  expect(await space.readAll('plain', 'moved', 'orphaned', 'cancelled')).toEqual(['1:new', '2:meanwhile', null, null]);
  expect((await space.ok('GET', `releases/${moved}`)).ending.cause).toContain('The base has moved');
  expect((await space.ok('GET', `releases/${orphaned}`)).ending.cause).toContain('"leaver", may no longer');
  expect(await space.audit('action=release.fail')).toHaveLength(2);
  expect([await statusOf(later, overtaken), await later.read('k'), await guarded.read('k')]).toEqual([
    'draft',
    null,
    '1:new',
  ]);
});
