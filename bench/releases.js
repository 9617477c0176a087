// What the largest config changes cost a single server, and how long they keep it from other work. Linux only.
// After `npm run build`: node bench/releases.js [port]
import { setTimeout as sleep } from 'node:timers/promises';
import { singleServer } from './single-server.js';

const ROUNDS = 7;
/** Long enough for the history's batch to follow a change. */
const SETTLE_MS = 200;

const NODE_OPTIONS = `--import ${import.meta.resolve('./pause-probe.js')}`;
const { children, start, api } = singleServer(process.argv[2] ?? '18191', { NODE_OPTIONS });
await start('serve', 'Zabra is ready');

let pauseMs = 0;
children.serve.stderr.on('data', (text) => {
  for (const [, ms] of `${text}`.matchAll(/^pause (\S+)$/gm)) pauseMs = Math.max(pauseMs, Number(ms));
});

async function time(request) {
  await sleep(SETTLE_MS);
  pauseMs = 0;
  const startMs = performance.now();
  await request();
  const wallMs = performance.now() - startMs;
  await sleep(SETTLE_MS);
  return { wallMs, pauseMs };
}

/** `prepare` is not timed, and returns the request that is. */
async function measure(name, prepare) {
  const runs = [];
  for (let round = 0; round < ROUNDS; round++) runs.push(await time(await prepare(round)));
  const sorted = (field) => runs.map((run) => Math.round(run[field])).sort((a, b) => a - b);
  const [walls, pauses] = [sorted('wallMs'), sorted('pauseMs')];
  console.log(`${name}: ${walls[ROUNDS >> 1]} ms; pause ${pauses[ROUNDS >> 1]} ms, at worst ${pauses.at(-1)} ms`);
}

const editsOf = (folder, count, bytes) =>
  Array.from({ length: count }, (_, i) => ({ key: `${folder}/${i}`, text: `${Math.random()}`.padEnd(bytes, 'x') }));
const change = (edits, query = '') => api('POST', `/v1/config-changes/default${query}`, { edits });
const changing = (edits, query) => () => change(edits, query);

await measure('Create 1,000 keys of 100 B', (round) => changing(editsOf(`new-${round}`, 1000, 100)));
await measure('Change 1,000 keys of 100 B', () => changing(editsOf('new-0', 1000, 100)));
await measure('Change 1,000 keys of 2 KiB', () => changing(editsOf('new-1', 1000, 2048)));
await measure('Change 2 keys of 1 MiB', () => changing(editsOf('large', 2, 2 ** 20)));
await measure('Change 10 keys of 100 B', () => changing(editsOf('new-0', 10, 100)));
await measure('Draft 1,000 keys of 2 KiB', () => changing(editsOf('new-1', 1000, 2048), '?draft'));
await measure('Release 1,000 scheduled keys of 2 KiB', async () => {
  const { release } = await change(editsOf('new-1', 1000, 2048), `?at=${new Date(Date.now() + 1e6).toISOString()}`);
  return () => api('PATCH', `/v1/config-releases/default/${release}`, { edition: 1, at: null });
});
await measure('Roll back 1,000 keys', async () => {
  const { revision } = await change(editsOf('new-0', 1000, 100));
  return () => api('POST', `/v1/config-changes/default/${revision}/rollback`);
});
await measure('Four such changes at once', () => {
  const requests = [2, 3, 4, 5].map((folder) => changing(editsOf(`new-${folder}`, 1000, 100)));
  return () => Promise.all(requests.map((request) => request()));
});
await measure('Search 7,000 keys, 5 MB', () => () => api('GET', '/v1/config-search/default?text=nowhere'));
await measure('Create 1,000 keys of 2 KiB in 1,000 folders, with long names', (round) =>
  changing(editsOf('', 1000, 2048).map(({ text }, i) => ({ key: `${round}-${i}/${'n'.repeat(240)}`, text }))),
);
await measure('Diff of 1 MiB', async (round) => {
  const lines = Array.from({ length: 50_000 }, (_, i) => `setting.${i}=${i % 500 ? 'same' : round}\n`);
  await change([{ key: 'lines', text: lines.join('') }]);
  return () => api('GET', `/v1/config-diff/default/lines`);
});
process.exit();
