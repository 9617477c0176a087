// How fast a single server empties a backlog of events into webhooks on loopback. Linux only. After `npm run build`:
//   node bench/webhooks.js [--events 5000] [--webhooks 1] [--redis-url redis://127.0.0.1:6379]
import { once } from 'node:events';
import { createServer } from 'node:http';
import { parseArgs } from 'node:util';
import { cpuMicros, singleServer } from './single-server.js';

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
const { children, start, api } = singleServer(options.port, { ZABRA_REDIS_URL: options['redis-url'] });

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
