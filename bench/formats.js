// CPU time to check, parse and merge config, trips to the worker included. Run after `npm run build`.
import { WorkerPool } from '../dist/src/workers/worker-pool.js';

const pool = new WorkerPool();

const ENTRIES = {
  json: (i) => `"service${i}": {"url": "http://host-${i}.internal/", "pool": ${i}},\n`,
  yaml: (i) => `service${i}:\n  url: http://host-${i}.internal/\n  pool: ${i}\n`,
  toml: (i) => `[service${i}]\nurl = "http://host-${i}.internal/"\npool = ${i}\n`,
  properties: (i) => `service${i}.url=http://host-${i}.internal/\nservice${i}.pool=${i}\n`,
};

function contentOf(format, bytes) {
  let text = '';
  for (let i = 0; text.length < bytes - 100; i++) text += ENTRIES[format](i);
  const value = Buffer.from(format === 'json' ? `{${text}"end": 0}` : text);
  return { key: `orders/a.${format}`, version: 1, format, value };
}

async function cpuMs(task, input, runs) {
  const repeat = async () => {
    for (let i = 0; i < runs; i++) await pool.run(task, input, { subject: task });
  };
  await repeat();
  const before = process.cpuUsage();
  await repeat();
  const { user, system } = process.cpuUsage(before);
  return Number(((user + system) / 1000 / runs).toPrecision(2));
}

const schema = Buffer.from(JSON.stringify({ additionalProperties: { properties: { pool: { type: 'integer' } } } }));
const rows = {};
for (const format of Object.keys(ENTRIES)) {
  for (const [bytes, runs] of [
    [1024, 300],
    [1024 * 1024, 1],
  ]) {
    const content = contentOf(format, bytes);
    const layered = { profiles: [], layers: [{ name: 'orders', keys: [content] }] };
    rows[`${format}, ${bytes / 1024} KiB`] = {
      'check ms': await cpuMs('checkValue', content, runs),
      'with a schema ms': await cpuMs('checkSchema', { key: content.key, schema, contents: [content] }, runs),
      'resolve ms': await cpuMs('resolveSettings', layered, runs),
    };
  }
}
console.table(rows);
pool.onModuleDestroy();
