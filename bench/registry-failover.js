// Kills the leader of three members under many sessions' heartbeats, and fails if a live instance expires. Needs Linux.
// Usage: npm run build && node bench/registry-failover.js [sessions, of 10 instances each]
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { Pool } from 'undici';
import { cleanUp, cpuOf, headers, kill, startMember, urlOf } from './three-members.js';

const SESSIONS = Number(process.argv[2] ?? 10_000);
const SESSION_INSTANCES = 10;
const SERVICES = 1000;
const TTL_MS = 15_000;
const BEAT_MS = TTL_MS / 3;
/** Heartbeats are spread over this many moments of their interval, as those of separate processes would be. */
const SLOTS = 100;
const OPENING_AT_ONCE = 32;
const RUN_MS_MAX = 600_000;

const members = [1, 2, 3].map(startMember);
const pools = members.map(({ id }) => new Pool(urlOf(id), { connections: 16, pipelining: 64 }));
const slots = Array.from({ length: SLOTS }, () => []);
const seen = { beats: 0, expired: 0, slowestMs: 0, longestSilenceMs: 0 };

async function call(at, method, path, json) {
  const options = { method, path, headers, body: json && JSON.stringify(json), idempotent: true, blocking: false };
  const { statusCode, body } = await pools[at].request(options);
  return { status: statusCode, json: await body.json() };
}

async function ok(...request) {
  const { status, json } = await call(...request);
  if (status >= 300) throw new Error(json.detail);
  return json;
}

async function open(number) {
  const instances = Array.from({ length: SESSION_INSTANCES }, (_, index) => ({
    namespace: 'default',
    service: `service-${(number * SESSION_INSTANCES + index) % SERVICES}`,
    id: `host-${number}`,
    address: `10.0.${number >> 8}.${number & 255}`,
    port: 8000 + index,
    zone: `zone-${number % 3}`,
    metadata: { build: '2f9c1e7' },
  }));
  const at = number % members.length;
  const { id } = await ok(at, 'POST', '/v1/sessions', { ttlMs: TTL_MS, instances });
  return { path: `/v1/sessions/${id}`, at, confirmedMs: performance.now(), isBusy: false };
}

/** A client that fails tries the next member. It never registers again, so that no expiry can hide. */
async function beat(session) {
  const startMs = performance.now();
  session.isBusy = true;
  for (; !members.every(({ child }) => child.killed); await sleep(100)) {
    const { status } = await call(session.at, 'PUT', session.path).catch(() => ({}));
    if (status === 404) return void seen.expired++;
    if (status === 200) break;
    session.at = (session.at + 1) % members.length;
  }
  const nowMs = performance.now();
  seen.beats++;
  seen.slowestMs = Math.max(seen.slowestMs, nowMs - startMs);
  seen.longestSilenceMs = Math.max(seen.longestSilenceMs, nowMs - session.confirmedMs);
  Object.assign(session, { confirmedMs: nowMs, isBusy: false });
}

let slotsDone = 0;
const beginMs = performance.now();
const beating = setInterval(() => {
  for (; (slotsDone * BEAT_MS) / SLOTS < performance.now() - beginMs; slotsDone++) {
    for (const session of slots[slotsDone % SLOTS]) if (!session.isBusy) void beat(session);
  }
}, BEAT_MS / SLOTS);

async function countOn(at) {
  const { services } = await ok(at, 'GET', '/v1/services/default');
  return services.reduce((sum, { fit }) => sum + fit, 0);
}

async function phase(name, work) {
  const running = members.filter(({ child }) => !child.killed);
  const cpuSeconds = () => running.reduce((sum, member) => sum + cpuOf(member).all, 0) / 1e6;
  const [startMs, cpuBefore] = [performance.now(), cpuSeconds()];
  Object.assign(seen, { beats: 0, slowestMs: 0 });
  await work();
  const seconds = (performance.now() - startMs) / 1000;
  const beats = `${seen.beats} heartbeats, the slowest ${Math.round(seen.slowestMs)} ms`;
  console.log(`${name}: ${seconds.toFixed(2)} s, ${(cpuSeconds() - cpuBefore).toFixed(1)} s of members' CPU, ${beats}`);
}

const peakMiB = ({ child }) => /VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, 'utf8'))[1] >> 10;

async function run() {
  await Promise.all(members.map(({ ready }) => ready));
  await phase(`Register ${SESSIONS * SESSION_INSTANCES} instances`, async () => {
    let next = 0;
    const opener = async () => {
      for (let number; (number = next++) < SESSIONS;) slots[number % SLOTS].push(await open(number));
    };
    await Promise.all(Array.from({ length: OPENING_AT_ONCE }, opener));
  });
  await phase('Steady', () => sleep(2 * BEAT_MS));
  console.log(`Peak memory: ${members.map(peakMiB).join(', ')} MiB`);

  // This one sends no heartbeat. Its instances must go, or a leader that expired nobody would pass.
  await open(SESSIONS);
  const { leaderId } = await ok(0, 'GET', '/v1/cluster');
  const [leader, survivor] = [leaderId - 1, leaderId % members.length];
  const killed = kill(members[leader]);
  await phase('From the kill to a confirmed read', async () => {
    await killed;
    while ((await call(survivor, 'GET', '/v1/services/default/service-0')).status !== 200);
  });
  await phase('Two TTLs under the new leader', () => sleep(2 * TTL_MS));
  await phase('Restart the killed member', () => (members[leader] = startMember(leaderId)).ready);

  const counts = await Promise.all(members.map((_, at) => countOn(at)));
  console.log(`Longest time between two confirmed heartbeats: ${(seen.longestSilenceMs / 1000).toFixed(1)} s`);
  console.log(`Instances on each member: ${counts.join(', ')}. Live sessions expired: ${seen.expired}`);
  return seen.expired === 0 && counts.every((count) => count === SESSIONS * SESSION_INSTANCES);
}

try {
  const overdue = sleep(RUN_MS_MAX, null, { ref: false }).then(() => Promise.reject(new Error('It took too long')));
  process.exitCode = (await Promise.race([run(), overdue])) ? 0 : 1;
} finally {
  clearInterval(beating);
  await cleanUp(members);
  await Promise.all(pools.map((pool) => pool.destroy()));
}
