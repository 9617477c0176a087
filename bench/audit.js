// Times pages of the audit history on a large SQLite file, through the server's own writer and reader threads.
// Usage: npm run build && node bench/audit.js [entries] [file to keep and reuse]
import { existsSync, mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { SqliteThread } from '../dist/src/history/db/thread.js';
import { digestOf, FIRST_HASH, hashOf } from '../dist/src/history/records.js';

const ENTRIES = Number(process.argv[2] ?? 1_000_000);
const BATCH = 1000;
const RUNS = 7;
const START_MS = Date.parse('2026-01-01T00:00:00Z');
const STEP_MS = 30_000;

const folder = mkdtempSync(join(tmpdir(), 'zabra-bench-'));
const file = process.argv[3] ?? join(folder, 'history.sqlite');

/** Two halves that alternate and share no actor, door, kind or namespace: the worst case for combining filters. */
function arrivalOf(sequence, previous) {
  const turn = sequence >> 1;
  const bytes = new TextEncoder().encode(`jdbc:postgresql://db-${sequence}.internal/orders`);
  const salt = `salt-${sequence}`;
  const common = { format: 1, sequence, previous, revision: 2 ** 32 + sequence, timeMs: START_MS + sequence * STEP_MS };
  const own =
    sequence % 2
      ? {
          actor: 'deployer',
          door: 'http',
          action: 'config.publish',
          reason: `routine release of build ${turn} to ${['red green', 'green blue', 'red blue'][turn % 3]}`,
          target: { kind: 'config', namespace: 'production', name: `app-${turn % 500}/key-${turn % 10_000}` },
          config: { version: 1 + Math.floor(turn / 10_000), replaces: Math.floor(turn / 10_000) || null },
        }
      : {
          actor: sequence === 2 ? 'contractor' : 'scheduler',
          door: 'zookeeper',
          action: 'znode.set',
          target: { kind: 'znode', namespace: null, name: `/locks/job-${turn % 1000}/owner` },
        };
  const after = { size: bytes.length, digest: digestOf(salt, bytes) };
  const body = JSON.stringify({ ...common, address: `10.0.${turn % 7}.${turn % 250}`, outcome: 'done', after, ...own });
  return { body, after: { salt, bytes } };
}

async function fill() {
  const writer = new SqliteThread({ role: 'writer', file });
  let previous = FIRST_HASH;
  let writingMs = 0;
  for (let first = 1; first <= ENTRIES; first += BATCH) {
    const batch = Array.from({ length: Math.min(BATCH, ENTRIES - first + 1) }, (_, index) => {
      const arrival = arrivalOf(first + index, previous);
      previous = hashOf(arrival.body);
      return arrival;
    });
    const started = performance.now();
    await writer.call('append', 'bench', batch, []);
    writingMs += performance.now() - started;
  }
  await writer.stop();
  const rate = Math.round((ENTRIES / writingMs) * 1000);
  console.log(`Wrote ${ENTRIES} entries at ${rate} a second, ${Math.round(statSync(file).size / ENTRIES)} bytes each`);
}

const timeOf = (sequence) => new Date(START_MS + sequence * STEP_MS).toISOString();
const apps = (count) =>
  Array.from({ length: count }, (_, app) => ({ kind: 'config', namespace: 'production', name: `app-${app}` }));

const CASES = {
  'no filter': {},
  'no filter, oldest page': { last: 100 },
  'no filter, 1,000 entries': { limit: 1000 },
  'common actor': { filter: { actor: 'deployer' } },
  'common actor, oldest page': { filter: { actor: 'deployer' }, last: 200 },
  'actor with one old entry': { filter: { actor: 'contractor' } },
  address: { filter: { address: '10.0.3.17' } },
  'one key': { filter: { namespace: 'production', target: 'app-7/key-7' } },
  'target prefix': { filter: { target: '/locks' } },
  'one revision': { filter: { revision: String(2 ** 32 + 1234) } },
  'one old day': { filter: { from: timeOf(5000), to: timeOf(7880) } },
  'one old day, common action': { filter: { from: timeOf(5000), to: timeOf(7880), action: 'config' } },
  'search, common word': { filter: { search: 'release' } },
  'search, one letter': { filter: { search: 'r' } },
  'search, rare word': { filter: { search: `build ${ENTRIES >> 3}` } },
  'search, unknown word': { filter: { search: 'nowhere' } },
  'grant on a namespace': { scopes: [{ namespace: 'production' }] },
  'grants on 100 applications': { scopes: apps(100) },
  'two common filters, no match': { filter: { actor: 'deployer', door: 'zookeeper' } },
  'six common filters, no match': {
    filter: {
      actor: 'deployer',
      door: 'http',
      action: 'config',
      outcome: 'done',
      namespace: 'production',
      kind: 'znode',
    },
  },
  'eight common words, no match': { filter: { search: 'deployer config publish routine release of build owner' } },
  'grants on 100 applications, no match': { scopes: apps(100), filter: { door: 'zookeeper' } },
  'eight words that match only in pairs': {
    filter: { search: 'deployer config publish routine release red green blue' },
  },
  'all of these at once, no match': {
    scopes: apps(100),
    filter: {
      ...{
        actor: 'deployer',
        door: 'http',
        action: 'config',
        outcome: 'done',
        kind: 'config',
        namespace: 'production',
      },
      search: 'deployer config publish routine release of build owner',
    },
  },
};

if (!existsSync(file)) await fill();
const reader = new SqliteThread({ role: 'reader', file });
await reader.call('hashBefore', 1);
const table = {};
for (const [name, { filter = {}, scopes = [{}], limit = 50, last = ENTRIES }] of Object.entries(CASES)) {
  const times = [];
  let page;
  const cpuBefore = process.cpuUsage();
  for (let run = 0; run < RUNS; run++) {
    const started = performance.now();
    page = await reader.call('searchAudit', { first: 1, last }, { filter, scopes, limit, valueBytesMax: 16_384 });
    JSON.stringify(page);
    times.push(Math.round((performance.now() - started) * 10) / 10);
  }
  times.sort((a, b) => a - b);
  const { user, system } = process.cpuUsage(cpuBefore);
  table[name] = {
    entries: page.entries.length,
    'median ms': times[RUNS >> 1],
    'slowest ms': times.at(-1),
    'CPU ms': Math.round((user + system) / RUNS / 100) / 10,
  };
}
console.table(table);
await reader.stop();
rmSync(folder, { recursive: true });
