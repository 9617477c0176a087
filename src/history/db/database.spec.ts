import { afterEach, describe, expect, test } from '@jest/globals';
import Sqlite from 'better-sqlite3';
import fc from 'fast-check';
import { execFile } from 'node:child_process';
import { readdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { scratchFolder } from '../../../test/support/scratch.js';
import { digestOf, FIRST_HASH } from '../records.js';
import type { HistoryReader } from './reader.js';
import { WINDOW_ENTRIES } from './terms.js';
import { SqliteThread } from './thread.js';
import type { HistoryWriter } from './writer.js';

const EVERYTHING = { first: 1, last: 1e9 };
const threads = [];
afterEach(async () => {
  for (const thread of threads.splice(0).reverse()) await thread.stop();
});

function open(file = join(scratchFolder(), 'history.sqlite')) {
  const writer = new SqliteThread<HistoryWriter>({ role: 'writer', file });
  const reader = new SqliteThread<HistoryReader>({ role: 'reader', file });
  threads.push(writer, reader);
  const page = (filter = {}, { scopes = [{}], limit = 1000, within = EVERYTHING } = {}) =>
    reader.call('searchAudit', within, { filter, scopes, limit, valueBytesMax: Infinity });
  const find = async (...input: Parameters<typeof page>) =>
    (await page(...input)).entries.map(({ sequence }) => Number(sequence));
  const append = (arrivals, lineage = 'ours') => writer.call('append', lineage, arrivals, []);
  return { file, writer, reader, page, find, append };
}

const key = (name, namespace = 'shop') => ({ kind: 'config', namespace, name });
const count = (n, from = 1) => Array.from({ length: n }, (_, i) => from + i);

function arrival(sequence, fields = {}, bytes?: Uint8Array) {
  const body = JSON.stringify({
    ...{ format: 1, sequence, previous: FIRST_HASH, revision: sequence, timeMs: sequence, actor: 'editor' },
    ...{ door: 'http', address: null, action: 'test.act', outcome: 'done', target: key('a') },
    after: bytes && { size: bytes.length, digest: digestOf('salt', bytes) },
    ...fields,
  });
  return { body, after: bytes && { salt: 'salt', bytes } };
}

const version = (sequence, name, number, bytes = Buffer.from(`${number}`)) =>
  arrival(sequence, { target: key(name), config: { version: number, replaces: null } }, bytes);

test('the migrations give exactly the schema that the entities describe', async () => {
  const folder = scratchFolder();
  const typeorm = (...args) =>
    promisify(execFile)(process.execPath, ['node_modules/typeorm/cli.js', '-d', 'dist/ormconfig.js', ...args], {
      env: { ...process.env, HISTORY_FILE: join(folder, 'history.sqlite') },
    });
  const check = () => typeorm('migration:generate', '--check', join(folder, 'next'));
  await expect(check()).rejects.toMatchObject({ code: 1 });
  await typeorm('migration:run');
  expect((await check()).stdout).toContain('No changes in database schema');
});

describe('the writer', () => {
  test('stores a replayed record once, and remembers across a restart which ranges it holds', async () => {
    const { append, find, writer } = open();
    await append([1, 2, 3, 7, 8].map((n) => arrival(n)));
    await writer.stop();
    const { held } = await append([2, 3, 4, 8].map((n) => arrival(n)));
    expect(held.audit).toEqual([
      { first: 1, last: 4 },
      { first: 7, last: 8 },
    ]);
    expect(await find({ actor: 'editor' })).toEqual([8, 7, 4, 3, 2, 1]);
  });

  test("sets aside another cluster's history, and keeps a copy", async () => {
    const { append, find, file } = open();
    await append([arrival(1, { actor: 'former' }), arrival(2)], 'theirs');
    const { held, notice } = await append([arrival(1)]);
    expect(held.audit).toEqual([{ first: 1, last: 1 }]);
    expect([await find(), await find({ actor: 'former' })]).toEqual([[1], []]);
    const copy = new Sqlite(/kept as (.+)$/.exec(notice)[1]);
    expect(copy.prepare('SELECT count(*) FROM audit_entry').pluck().get()).toBe(2);
    copy.close();
    expect(notice).toContain(file);
  });

  test('sets aside a file that is no database', async () => {
    const { append, find, file } = open();
    writeFileSync(file, 'damaged '.repeat(1000));
    expect((await append([arrival(5)])).notice).toMatch(/is damaged/);
    expect(await find()).toEqual([5]);
    expect(readdirSync(dirname(file)).filter((name) => name.includes('.damaged-'))).toHaveLength(1);
  });

  test('trims entries with their index, and versions by key', async () => {
    const { append, find, writer, reader } = open();
    await append(count(3000).map((n) => version(n, n % 2 ? 'odd' : 'even', Math.ceil(n / 2))));
    while (!(await writer.call('trimStream', 'audit', 2998)));
    expect([await find(), await find({ actor: 'editor' })]).toEqual([count(2, 2999).reverse(), [3000, 2999]]);

    const rule = { keepAtLeast: 100, keepAtMost: null, olderThanMs: Infinity };
    const cuts = await reader.call('plannedCuts', rule);
    expect(cuts.map(({ key, version }) => [key, version])).toEqual([
      ['even', 1400],
      ['odd', 1400],
    ]);
    const [byCount] = await reader.call('plannedCuts', { ...rule, keepAtMost: 300, olderThanMs: 11 });
    const [byAge] = await reader.call('plannedCuts', { ...rule, olderThanMs: 11 });
    expect([byCount.version, byAge.version]).toEqual([1200, 5]);
    while (!(await writer.call('trimVersions', cuts)));
    const span = { namespace: 'shop', key: 'odd', above: 0, below: Infinity };
    expect((await reader.call('versionsIn', 3000, span, 1000)).map((one) => one.version)).toEqual(
      count(100, 1401).reverse(),
    );
  });
});

describe('the reader', () => {
  test('any filters and grants, page by page, give what testing each entry gives', async () => {
    const pick = fc.constantFrom;
    const names = pick('a', 'a/b', 'a/bc', 'ab', 'a,dev/x', 'a/b/c');
    const fields = { actor: pick('one', 'two'), door: pick('http', 'cli'), outcome: pick('done', 'refused') };
    const place = { kind: pick('config', 'service'), namespace: pick('n1', 'n2') };
    const drafts = fc.sample(
      fc.record({ ...fields, action: pick('x.put', 'x.drop', 'y.put'), target: fc.record({ ...place, name: names }) }),
      { seed: 1, numRuns: 300 },
    );
    // Spread over many windows and spans, with a clock that jumps about.
    const all = drafts.map((draft, i) => ({
      ...draft,
      sequence: 1 + Math.floor((i * WINDOW_ENTRIES) / 16),
      timeMs: (i * 37) % 100,
    }));
    const { append, page } = open();
    await append(all.map((entry) => arrival(entry.sequence, entry)));

    const time = fc.nat(100).map((ms) => new Date(ms).toISOString());
    const optional = { requiredKeys: [] };
    const filters = fc.record({ ...fields, ...place, action: pick('x', 'x.put'), target: names, from: time }, optional);
    const grants = fc.array(fc.record({ ...place, name: pick('a', 'a/b', 'ab') }, optional), { maxLength: 3 });
    const under = (name, prefix) => prefix === undefined || `${name}/`.startsWith(`${prefix}/`);
    const equal = (wanted, entry, columns) => columns.every((c) => [undefined, entry[c]].includes(wanted[c]));
    await fc.assert(
      fc.asyncProperty(filters, time, grants, async (filter, to, scopes) => {
        const expected = all.filter(
          ({ target, timeMs, ...entry }) =>
            equal(filter, { ...entry, ...target }, ['actor', 'door', 'outcome', 'kind', 'namespace']) &&
            entry.action.startsWith(filter.action ?? '') &&
            under(target.name, filter.target) &&
            timeMs >= (filter.from ? Date.parse(filter.from) : 0) &&
            timeMs < Date.parse(to) &&
            scopes.some(
              (scope) =>
                equal(scope, target, ['kind', 'namespace']) &&
                (under(target.name, scope.name) ||
                  (target.kind === 'config' && target.name.startsWith(`${scope.name},`))),
            ),
        );
        const found = [];
        for (let last = 1e9; last >= 0;) {
          const { entries, next } = await page({ ...filter, to }, { scopes, limit: 7, within: { first: 1, last } });
          found.push(...entries.map(({ sequence }) => Number(sequence)));
          last = Number(next) - 1;
        }
        expect(found).toEqual(expected.map(({ sequence }) => sequence).reverse());
      }),
      { seed: 2, numRuns: 400 },
    );
  });

  test('a search finds the beginnings of words, whatever their case, accents or script', async () => {
    const { append, find } = open();
    await append([
      arrival(1, { reason: 'Rotate the Café password', address: '10.0.0.5' }),
      arrival(2, { reason: '修改数据库地址', address: '10.5.0.0', target: key('orders/db.url') }),
      arrival(3, { reason: `say "NOT" OR (x*) ${'long'.repeat(20)} \ud800` }),
    ]);
    const searches = {
      'cafe ROT': [1],
      otate: [],
      '10.0.0.5': [1],
      '10.': [2, 1],
      数据库: [2],
      'orders/db.url': [2],
      '"not" OR (': [3],
      ['long'.repeat(20)]: [3],
      '*': [],
      ' ': [3, 2, 1],
    };
    for (const [search, expected] of Object.entries(searches)) {
      expect([search, await find({ search })]).toEqual([search, expected]);
    }
    await expect(find({ search: 'a b c d e f g h i' })).rejects.toThrow('at most 8');
  });

  test('any bytes come back exactly, as text where they are text', async () => {
    const values = [
      Buffer.alloc(0),
      Buffer.from('\uFEFFa\0b'),
      ...fc.sample(fc.uint8Array(), { seed: 3, numRuns: 50 }),
    ];
    const { append, page, reader } = open();
    await append(values.flatMap((bytes, i) => [arrival(2 * i + 1, {}, bytes), version(2 * i + 2, 'k', i + 1, bytes)]));
    const shown = (await page()).entries.reverse().map(({ after }) => after);
    expect(shown.slice(0, 4).map(({ text }) => text)).toEqual(['', '', '\uFEFFa\0b', '\uFEFFa\0b']);
    expect(shown.map(({ text, base64 }) => (base64 ? base64 : Buffer.from(text).toString('base64')))).toEqual(
      values.flatMap((bytes) => Array(2).fill(Buffer.from(bytes).toString('base64'))),
    );
    const { records, versions } = await reader.call('examineOwn', 'audit', EVERYTHING);
    expect([...records.values(), ...versions.values()].filter(({ fault }) => fault)).toEqual([]);
  });

  test('pages, slices and resumes are bounded in bytes', async () => {
    const { append, page, reader } = open();
    await append(count(20).map((n) => version(n, n === 20 ? 'b_' : 'big', n, Buffer.alloc(600_000, 'x'))));
    expect(await page()).toMatchObject({ entries: { length: 2 }, next: '19' });
    expect(await reader.call('readSlice', 'audit', { first: 1, last: 20 })).toMatchObject({ first: 17, last: 20 });
    const between = (prefixes, after) =>
      reader.call('versionsBetween', { namespace: 'shop', prefixes, after, upTo: 20 });
    expect(await between([''], 0)).toBe('too-many');
    expect(await between(['b_'], 0)).toMatchObject([{ key: 'b_' }]);
    expect(await between(['b', 'bi'], 18)).toMatchObject([{ version: 19 }, { version: 20 }]);
  });
});
