// How fast a single server empties a backlog of events into webhooks on loopback. Linux only. After `npm run build`:
//   node bench/webhooks.js [--events 5000] [--webhooks 1] [--redis-url redis://127.0.0.1:6379]
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';

const { values: options } = parseArgs({
  options: {
    events: { type: 'string', default: '5000' },
    webhooks: { type: 'string', default: '1' },
    'redis-url': { type: 'string', default: '' },
    port: { type: 'string', default: '18181' },
  },
});
const events = Number(options.events);
const total = events * Number(options.webhooks);
const token = randomUUID();
const env = {
  ...process.env,
  ZABRA_ADMIN_TOKEN: token,
  ZABRA_DATA_DIR: mkdtempSync(join(tmpdir(), 'zabra-bench-')),
  ZABRA_HTTP_PORT: options.port,
  ZABRA_CLIENT_PORT: `${Number(options.port) + 1}`,
  ZABRA_REDIS_URL: options['redis-url'],
};

const children = {};
process.on('exit', () => {
  for (const child of Object.values(children)) child.kill('SIGKILL');
  rmSync(env.ZABRA_DATA_DIR, { recursive: true, force: true, maxRetries: 3 });
});

async function start(command, readyText) {
  const child = spawn(process.execPath, [fileURLToPath(new URL('../bin/zabra', import.meta.url)), command], { env });
  children[command] = child;
  await new Promise((resolve, reject) => {
    child.on('exit', () => reject(new Error(`zabra ${command} ended`)));
    for (const input of [child.stdout, child.stderr]) {
      createInterface({ input }).on('line', (line) => line.includes(readyText) && resolve());
    }
  });
}

async function api(method, path, body) {
  const request = { method, body: JSON.stringify(body), headers: { authorization: `Bearer ${token}` } };
  const response = await fetch(`http://127.0.0.1:${options.port}${path}`, request);
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/** Of the main thread, which is the one that runs consensus. */
const cpuMicros = ({ pid }) => parseInt(readFileSync(`/proc/${pid}/schedstat`, 'utf8')) / 1000;

const ids = new Set();
const receiver = createServer((request, response) => {
  if (ids.add(request.headers['webhook-id']).size === total) receiver.emit('complete');
  response.end();
});
await once(receiver.listen(0, '127.0.0.1'), 'listening');
await start('serve', 'Zabra is ready');
if (options['redis-url']) await start('worker', 'is taking jobs');

const url = `http://127.0.0.1:${receiver.address().port}`;
const create = () => api('POST', '/v1/webhooks', { url, paused: true });
const webhooks = await Promise.all(Array.from({ length: Number(options.webhooks) }, create));
let published = 0;
const publish = async () => {
  while (published < events) await api('PUT', `/v1/config/default/bench/${published++}`, 'on');
};
await Promise.all(Array.from({ length: 32 }, publish));

const before = Object.values(children).map(cpuMicros);
const startMs = performance.now();
await Promise.all([
  once(receiver, 'complete'),
  ...webhooks.map(({ id }) => api('PATCH', `/v1/webhooks/${id}`, { paused: false })),
]);
console.log(`${total} deliveries, ${Math.round((total / (performance.now() - startMs)) * 1000)} a second`);
Object.entries(children).forEach(([command, child], index) => {
  console.log(`zabra ${command}: ${Math.round((cpuMicros(child) - before[index]) / total)} µs of CPU each`);
});
process.exit();
