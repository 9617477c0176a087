// A single server on loopback, in a folder of its own, that ends with this process. Linux only.
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';

/** Of the main thread, which is the one that runs consensus. */
export const cpuMicros = ({ pid }) => parseInt(readFileSync(`/proc/${pid}/schedstat`, 'utf8')) / 1000;

export function singleServer(port, variables = {}) {
  const token = randomUUID();
  const env = {
    ...process.env,
    ZABRA_ADMIN_TOKEN: token,
    ZABRA_DATA_DIR: mkdtempSync(join(tmpdir(), 'zabra-bench-')),
    ZABRA_HTTP_PORT: port,
    ZABRA_CLIENT_PORT: `${Number(port) + 1}`,
    ...variables,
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
    const response = await fetch(`http://127.0.0.1:${port}${path}`, request);
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  }

  return { children, start, api };
}
