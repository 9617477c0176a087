// A service as its authors would write it against the HTTP API: it registers, keeps its instance alive, and follows
// its config, moving to the next member when one fails. It reports each version that it gets to its parent.
import { setTimeout as sleep } from 'node:timers/promises';
import { EventSourceParserStream } from 'eventsource-parser/stream';

const TTL_MS = 5000;
const [token, ...members] = process.argv.slice(2);
const authorization = `Bearer ${token}`;

async function forever(pauseMs, call) {
  for (let turn = 0; ; await sleep(pauseMs)) {
    await call(members[turn % members.length]).catch(() => turn++);
  }
}

async function register(member) {
  const response = await fetch(`${member}/v1/services/default/orders/orders-1`, {
    method: 'PUT',
    headers: { authorization },
    body: JSON.stringify({ address: '127.0.0.1', port: 8080, ttlMs: TTL_MS }),
  });
  if (!response.ok) throw new Error(await response.text());
  process.send({ heartbeat: (await response.json()).outcome });
}

let lastEventId;

async function watch(member) {
  const headers = { authorization, ...(lastEventId && { 'last-event-id': lastEventId }) };
  const response = await fetch(`${member}/v1/watch/default?config=orders/`, { headers });
  if (!response.ok) throw new Error(await response.text());
  for await (const event of response.body
    .pipeThrough(new TextDecoderStream())
    .pipeThrough(new EventSourceParserStream())) {
    lastEventId = event.id ?? lastEventId;
    for (const { value } of JSON.parse(event.data).config ?? []) process.send({ value });
  }
}

process.on('disconnect', () => process.exit());
await Promise.all([forever(500, register), forever(100, watch)]);
