// Times config, the registry and the watch stream on three members, through a follower. Needs Linux and wrk.
// Usage: npm run build && node bench/http.js [seconds a case] [pattern of case names]
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { cleanUp, cpuOf, folder, headers, startMember, token, urlOf } from './three-members.js';

const SECONDS = Number(process.argv[2] ?? 3);
const ONLY = new RegExp(process.argv[3] ?? '');
const LARGE = 10_000;
const STREAMS = 5000;

const members = [1, 2, 3].map(startMember);
let follower;

async function call(method, path, body) {
  const response = await fetch(urlOf(follower.id) + path, { method, body, headers });
  const text = await response.text();
  if (!response.ok) throw new Error(text);
  return text;
}

async function fill(count, request) {
  let next = 0;
  const worker = async () => {
    while (next < count) await call('PUT', ...request(next++));
  };
  await Promise.all(Array.from({ length: 64 }, worker));
}

/** `work` returns how many requests it made. It runs twice, first to warm the members up. */
async function measure(name, work) {
  if (!ONLY.test(name)) return;
  await work();
  const [before, startMs] = [members.map(cpuOf), performance.now()];
  const count = await work();
  const rate = Math.round((count * 1000) / (performance.now() - startMs));
  const spent = members
    .map(cpuOf)
    .map(({ main, all }, at) => ({ main: main - before[at].main, all: all - before[at].all }));
  const own = spent[members.indexOf(follower)].main / count;
  const total = spent.reduce((sum, { all }) => sum + all, 0) / count;
  const figures = [`${rate}/s`, `${own.toFixed(1)} µs`, `${total.toFixed(1)} µs`].map((text) => text.padStart(14));
  console.log(name.padEnd(44) + figures.join(''));
}

/** `body` is a Lua expression, in which `n` counts the requests. */
function load(name, method, path, body = 'nil', connections = 64) {
  const script = join(folder, 'request.lua');
  return measure(name, async () => {
    writeFileSync(script, `n = 0\nfunction request() n = n + 1 return wrk.format("${method}", nil, nil, ${body}) end`);
    const options = ['-t1', `-c${connections}`, `-d${SECONDS}s`, '-s', script, '-H', `Authorization: Bearer ${token}`];
    const { stdout } = await promisify(execFile)('wrk', [...options, urlOf(follower.id) + path]);
    if (stdout.includes('Non-2xx')) throw new Error(`${name}: ${stdout}`);
    return Number(/(\d+) requests in/.exec(stdout)[1]);
  });
}

async function fanOut(name, query) {
  if (!ONLY.test(name)) return;
  let onEvent;
  const streams = [];
  while (streams.length < STREAMS) {
    const url = `${urlOf(follower.id)}/v1/watch/default?${query}&client=${streams.length}&label=zone=east`;
    const [response] = await once(get(url, { headers }), 'response');
    streams.push(response.on('data', (chunk) => chunk.includes('event: change') && onEvent()));
  }
  await measure(name, async () => {
    for (let round = 0; round < 10; round++) {
      let left = STREAMS;
      const delivered = new Promise((resolve) => (onEvent = () => --left === 0 && resolve()));
      await Promise.all([delivered, call('PUT', '/v1/config/default/fan/key', 'x'.repeat(100))]);
    }
    return 10 * STREAMS;
  });
  await load(`${name}: publish of another key`, 'PUT', '/v1/config/default/other', '"x"');
  await measure(`${name}: list of clients`, async () => {
    for (let round = 0; round < 10; round++) await call('GET', '/v1/config-clients/default/fan/key');
    return 10;
  });
  for (const stream of streams) stream.destroy();
}

async function secrets() {
  await call('PUT', '/v1/config/default/secret?secret', 'x'.repeat(100));
  await call('PUT', '/v1/config/default/large-secret?secret', 'x'.repeat(1_000_000));
  await load('secret read, 100 B', 'GET', '/v1/config/default/secret');
  await load('secret read, 1 MB', 'GET', '/v1/config/default/large-secret', 'nil', 8);
  await load('secret publish, 100 B', 'PUT', '/v1/config/default/secret', 'string.rep("x", 100)');
  const erasure = 'secret erasure, 100 MB of history';
  if (!ONLY.test(erasure)) return;
  for (let n = 0; n < 100; n++) await call('PUT', '/v1/config/default/large', 'x'.repeat(1_000_000));
  await measure(erasure, async () => {
    await call('POST', '/v1/config-erasure/default/secret?version=earlier');
    while (JSON.parse(await call('GET', '/v1/secrets')).members.some(({ erased }) => !erased)) await sleep(100);
    return 1;
  });
}

try {
  await Promise.all(members.map(({ ready }) => ready));
  follower = members[0];
  if (JSON.parse(await call('GET', '/v1/cluster')).leaderId === follower.id) follower = members[1];
  const registration = JSON.stringify({ address: '10.0.0.1', port: 80, ttlMs: 3_600_000, metadata: { zone: 'east' } });
  await call('PUT', '/v1/config/default/small', 'x'.repeat(100));
  await call('PUT', '/v1/config/default/large', 'x'.repeat(1_000_000));
  await fill(LARGE, (n) => [`/v1/config/default/many/${n}`, 'x'.repeat(100)]);
  const services = { small: 3, large: LARGE };
  for (const [name, count] of Object.entries(services))
    await fill(count, (n) => [`/v1/services/default/${name}/${n}`, registration]);

  console.log(''.padEnd(44) + ['rate', 'its thread', 'all members'].map((text) => text.padStart(14)).join(''));
  await load('config read, 100 B', 'GET', '/v1/config/default/small');
  await load('config read, 1 MB', 'GET', '/v1/config/default/large', 'nil', 8);
  await load(`key list, 100 of ${LARGE}`, 'GET', '/v1/config/default?after=many/5');
  await load('publish, 100 B', 'PUT', '/v1/config/default/small', 'string.rep("x", 100)');
  for (const [name, count] of Object.entries(services)) {
    const path = `/v1/services/default/${name}`;
    await load(`discovery, ${count} instances`, 'GET', path, 'nil', name === 'large' ? 8 : 64);
    await load(`heartbeat, one of ${count}`, 'PUT', `${path}/0`, `'${registration}'`);
    await load(`update, one of ${count}`, 'PUT', `${path}/1`, `'{"address":"h","port":' .. n % 60000 + 1 .. '}'`);
  }
  await secrets();
  await fanOut(`${STREAMS} streams`, 'config=fan/');
  await fanOut(`${STREAMS} applications`, 'application=fan');
  const report = `'{"client":"' .. n .. '","reports":[{"key":"small","version":1,"outcome":"took"}]}'`;
  await load('report', 'POST', '/v1/config-reports/default', report);
  await measure('report: list of clients', async () => {
    const { versions } = JSON.parse(await call('GET', '/v1/config-clients/default/small'));
    return versions[0].took;
  });
  await load('publish, 1 MB', 'PUT', '/v1/config/default/large', 'string.rep("x", 1000000)', 2);
} finally {
  await cleanUp(members);
}
