// Three members on loopback, in a temporary folder, for benchmarks that go through HTTP. Needs Linux.
import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const FIRST_PORT = Number(process.env.BENCH_FIRST_PORT ?? 19_400);

export const folder = mkdtempSync(join(tmpdir(), 'zabra-bench-'));
export const token = randomBytes(24).toString('hex');
export const headers = { authorization: `Bearer ${token}` };
const portOf = (id, offset) => FIRST_PORT + id * 4 + offset;
export const urlOf = (id) => `http://127.0.0.1:${portOf(id, 1)}`;

const secretKeyFile = join(folder, 'secret.key');
writeFileSync(secretKeyFile, randomBytes(32).toString('hex'));

export function startMember(id) {
  const dataDir = join(folder, `${id}`);
  mkdirSync(dataDir, { recursive: true });
  writeFileSync(join(dataDir, 'myid'), `${id}`);
  const servers = [1, 2, 3].map((peer) => `server.${peer}=127.0.0.1:${portOf(peer, 2)}:${portOf(peer, 3)}`);
  const own = [`dataDir=${dataDir}`, `clientPort=${portOf(id, 0)}`, `httpPort=${portOf(id, 1)}`];
  writeFileSync(`${dataDir}.cfg`, [...own, 'clientPortAddress=127.0.0.1', ...servers].join('\n'));
  const env = { ...process.env, ZABRA_ADMIN_TOKEN: token, ZABRA_SECRET_KEY_FILE: secretKeyFile };
  const child = spawn(process.execPath, ['bin/zabra', 'serve', `${dataDir}.cfg`], {
    env,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  let log = '';
  child.stderr.on('data', (text) => (log = (log + text).slice(-2000)));
  const ready = new Promise((resolve, reject) => {
    child.stdout.on('data', (text) => text.includes('Zabra is ready') && resolve());
    child.on('close', () => reject(new Error(`Member ${id} stopped:\n${log}`)));
  });
  return { id, child, ready };
}

/** The main thread's and all other threads', in microseconds. */
export function cpuOf({ child: { pid } }) {
  const of = (thread) => parseInt(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, 'utf8')) / 1000;
  const all = readdirSync(`/proc/${pid}/task`).reduce((sum, thread) => sum + of(thread), 0);
  return { main: of(pid), all };
}

export const kill = async ({ child }) => child.kill('SIGKILL') && once(child, 'exit');

export async function cleanUp(members) {
  await Promise.all(members.map(kill));
  rmSync(folder, { recursive: true });
}
