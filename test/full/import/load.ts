import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { childOf, CONFIG_PATH, CreateMode, digestIdentity, ErrorCode } from '#protocol';
import { eventually } from '../../support/eventually.js';
import { CREDENTIALS, QUOTA_ROOT, RandomRequests } from '../../support/random-requests.js';
import { connectWire, requests, type WireClient } from '../../support/wire-client.js';

const SUPER_CREDENTIAL = 'super:import';
const SESSION_TIMEOUT_MS = 600_000;

/** For both servers. */
export const SETTINGS = {
  'DigestAuthenticationProvider.superDigest': digestIdentity(Buffer.from(SUPER_CREDENTIAL)),
  extendedTypesEnabled: true,
  maxSessionTimeout: SESSION_TIMEOUT_MS,
};

export const QUICK_SWEEPS = { 'znode.container.checkIntervalMs': 50, 'znode.container.maxPerMinute': 60_000 };

export async function connectAsSuper(port: number): Promise<WireClient> {
  const client = await connectWire(port, { timeoutMs: SESSION_TIMEOUT_MS });
  await client.auth('digest', SUPER_CREDENTIAL);
  return client;
}

/** Enough nodes that writes overtake a snapshot, a quota on where the random writes go, and a large value. */
export async function furnish(client: WireClient): Promise<void> {
  const quota = `${QUOTA_ROOT}/a`;
  await client.create(quota);
  await client.create(`${quota}/zookeeper_limits`, 'count=1000000,bytes=-1');
  await client.create(`${quota}/zookeeper_stats`, 'count=0,bytes=0');
  await client.create('/bulk', Buffer.alloc(900_000, 'large'));
  const item = requests.create('/bulk/', 'item', { mode: CreateMode.PersistentSequential });
  await client.multi(Array.from({ length: 2000 }, () => item));
}

/** Pipelined random writes from several sessions, which come and go, until `end`. Returns those left open. */
export async function writeAtRandom(port: number, end: Promise<unknown>): Promise<WireClient[]> {
  let hasEnded = false;
  const write = async (credential: string, seed: number) => {
    const random = new RandomRequests(seed);
    let client: WireClient | undefined;
    while (!client || !hasEnded) {
      if (!client || random.chance(15)) {
        await client?.close();
        client = await connectAsSuper(port);
        await client.auth('digest', credential);
      }
      const replies = await Promise.all(Array.from({ length: 50 }, () => client!.send(random.write())));
      for (const { value } of replies) if (value?.path) random.learn(value.path);
    }
    await client.create(`/bulk/writer-${seed}`, '', { mode: CreateMode.Ephemeral });
    return client;
  };
  const writers = Promise.all(CREDENTIALS.map((credential, index) => write(credential, index + 1)));
  return (await Promise.all([writers, end.finally(() => (hasEnded = true))]))[0];
}

/** Resolves once two sweeps in a row have deleted nothing but a container made for them. */
export async function untilSwept(client: WireClient): Promise<void> {
  const bait = [
    requests.create('/bait', '', { mode: CreateMode.Container }),
    requests.create('/bait/child'),
    requests.delete('/bait/child'),
  ];
  for (let clean = 0; clean < 2;) {
    const before = client.lastZxid;
    await client.multi(bait);
    await eventually(async () => (await client.send(requests.exists('/bait'))).error === ErrorCode.NoNode);
    clean = client.lastZxid === before + 2 ? clean + 1 : 0;
  }
}

/** Every node's data, ACL and Stat, as a client sees them. The membership is each server's own. */
export async function readTree(client: WireClient): Promise<string[]> {
  const lines: string[] = [];
  const visit = async (path: string): Promise<unknown> => {
    const [{ data, stat }, { acl }] = await Promise.all([client.getData(path), client.getAcl(path)]);
    const fields = path === CONFIG_PATH ? { acl } : { data: data && digestOf(data), acl, ...stat };
    lines.push(`${path} ${JSON.stringify(fields, (_, value) => (typeof value === 'bigint' ? `${value}` : value))}`);
    const children = stat.numChildren > 0 ? await client.getChildren(path) : [];
    return Promise.all(children.map((name) => visit(childOf(path, name))));
  };
  await visit('/');
  return lines.sort();
}

const digestOf = (bytes: Buffer) =>
  bytes.length < 40 ? bytes.toString('latin1') : createHash('sha1').update(bytes).digest('hex');

/** Changes if any file in the folder is added, removed or written to. */
export const fingerprintOf = (folder: string) =>
  readdirSync(folder).map((name) => {
    const path = join(folder, name);
    return [name, statSync(path).mtimeMs, digestOf(readFileSync(path))];
  });
