import { afterEach, expect, test } from '@jest/globals';
import { join } from 'node:path';
import zookeeper from 'node-zookeeper-client';
import { epochOf } from '#base';
import { CreateMode, ErrorCode } from '#protocol';
import { Restore } from '../../../src/import/restore.js';
import { loadSnapshot } from '../../../src/import/snapshot-file.js';
import { findZooKeeperFiles, type ZooKeeperFiles, type ZooKeeperFolders } from '../../../src/import/zookeeper-files.js';
import { ApacheZooKeeper } from '../../support/apache-zookeeper.js';
import { Ensemble, eventually, runZabra } from '../../support/ensemble.js';
import { scratchFolder } from '../../support/scratch.js';
import { connectWire, requests } from '../../support/wire-client.js';
import { connectAsSuper, fingerprintOf, furnish, QUICK_SWEEPS, readTree, SETTINGS } from './load.js';
import { untilSwept, writeAtRandom } from './load.js';

const cleanups: (() => unknown)[] = [];
afterEach(() => Promise.all(cleanups.splice(0).map((cleanup) => cleanup())));

async function restoredNodes(files: ZooKeeperFiles): Promise<string[]> {
  const restore = new Restore(files, () => {});
  await restore.run();
  const show = (_: string, value: unknown) => (typeof value === 'bigint' ? `${value}` : value);
  return [...restore.tree.nodes.values()].map((node) => JSON.stringify(node, show)).sort();
}

/** Each snapshot caught the writes at another point, and the log must bring them all to the same end. */
async function expectSameFromEverySnapshot(files: ZooKeeperFiles): Promise<void> {
  const expected = await restoredNodes(files);
  for (const snapshot of files.snapshots.slice(0, -1)) {
    expect(await restoredNodes({ ...files, snapshots: [snapshot] })).toEqual(expected);
  }
}

/** Resolves once two snapshots have been finished that hold changes from after their zxid. */
async function untilFuzzySnapshots(folders: ZooKeeperFolders): Promise<void> {
  for (let index = 1, fuzzy = 0; fuzzy < 2; index++) {
    // ZooKeeper starts a snapshot only when the one before it is done.
    const { snapshots } = await eventually(() => {
      const files = findZooKeeperFiles(folders);
      return files.snapshots.length > index + 1 && files;
    });
    const { path, zxid } = snapshots[index];
    const { nodes } = await loadSnapshot(path);
    if ([...nodes.values()].some(({ mzxid, pzxid }) => Math.max(mzxid, pzxid) > zxid)) fuzzy++;
  }
}

test.each([
  { compression: '', quorum: false },
  { compression: 'gz', quorum: true },
  { compression: 'snappy', quorum: false },
])('a tree written under load is imported equal, with its sessions: %j', async ({ compression, quorum }) => {
  const dataLogDir = scratchFolder();
  const apache = await ApacheZooKeeper.start({
    quorum,
    settings: { ...SETTINGS, dataLogDir, snapCount: 700, 'snapshot.compression.method': compression },
    properties: QUICK_SWEEPS,
  });
  const zabra = await Ensemble.create({ settings: { ...SETTINGS, ...QUICK_SWEEPS } });
  cleanups.push(...[apache, zabra].map((server) => () => server.close()));
  const [member] = zabra.members;

  const reader = await connectAsSuper(apache.clientPort);
  await furnish(reader);
  await reader.multi([
    requests.create('/bulk/container', '', { mode: CreateMode.Container }),
    requests.create('/bulk/lease', '', { mode: CreateMode.Ttl, ttlMs: 1 }),
    ...['container', 'lease'].map((name) => requests.create(`/bulk/${name}/child`)),
  ]);
  const source = { dataDir: apache.dataDir, dataLogDir };
  const [writer] = await writeAtRandom(apache.clientPort, untilFuzzySnapshots(source));
  await untilSwept(reader);
  const expected = await readTree(reader);
  await apache.kill('SIGKILL');

  const folders = [apache.dataDir, dataLogDir].map((folder) => join(folder, 'version-2'));
  const before = folders.map(fingerprintOf);
  const run = await runZabra(['import', 'zookeeper', apache.configFile, '--into', member.dataDir]);
  expect(run).toEqual({ code: 0, output: expect.stringContaining(`${expected.length} nodes and 4 sessions`) });
  expect(folders.map(fingerprintOf)).toEqual(before);
  const files = findZooKeeperFiles(source);
  expect(files.snapshots.at(-1)!.path).toMatch(new RegExp(`${compression}$`));
  await expectSameFromEverySnapshot(files);

  await member.start();
  const client = await connectAsSuper(member.clientPort);
  expect(await readTree(client)).toEqual(expected);
  expect(epochOf(client.lastZxid)).toBeGreaterThan(files.acceptedEpoch);

  const resumed = await writer.resume(member.clientPort);
  expect(resumed.session).toEqual(writer.session);
  expect(await resumed.getEphemerals('/bulk')).toEqual(['/bulk/writer-1']);
  await resumed.close();
  await client.multi(['container', 'lease'].map((name) => requests.delete(`/bulk/${name}/child`)));
  for (const name of ['writer-1', 'container', 'lease']) {
    await eventually(async () => (await client.send(requests.exists(`/bulk/${name}`))).error === ErrorCode.NoNode);
  }
  const next = await client.create('/bulk/', '', { mode: CreateMode.PersistentSequential });
  expect(next.path).toBe('/bulk/0000002005');
});

test('a running client carries on when Zabra takes the folder and port of a ZooKeeper killed in mid-write', async () => {
  const apache = await ApacheZooKeeper.start({ settings: { snapCount: 500 } });
  const { dataDir, clientPort } = apache;
  const live = zookeeper.createClient(`127.0.0.1:${clientPort}`, { sessionTimeout: 40_000, spinDelay: 100 });
  const zabra = await Ensemble.create({ settings: { dataDir, clientPort } });
  cleanups.push(() => live.close(), ...[apache, zabra].map((server) => () => server.close()));
  const events: string[] = [];
  live.on('expired', () => events.push('expired')).connect();
  await new Promise((resolve) => live.create('/live', zookeeper.CreateMode.EPHEMERAL, resolve));
  await new Promise((resolve) => live.getData('/live', (event: any) => events.push(event.name), resolve));

  const writer = await connectWire(clientPort);
  const acknowledged: string[] = [];
  const writing = Array.from({ length: 20 }, async () => {
    for (;;) acknowledged.push((await writer.create('/n', 'x', { mode: CreateMode.PersistentSequential })).path);
  });
  await Promise.all([
    Promise.allSettled(writing),
    eventually(() => acknowledged.length > 1200).then(() => apache.kill()),
  ]);

  const [member] = zabra.members;
  expect(await member.spawn().exited).toBe(1);
  const [command] = /(?<=zabra )import zookeeper .*/.exec(member.output)!;
  expect(await runZabra(command.split(' '))).toMatchObject({ code: 0 });
  await member.start();

  const client = await writer.resume(clientPort);
  const kept = new Set(await client.getChildren('/'));
  expect(acknowledged.filter((path) => !kept.has(path.slice(1)))).toEqual([]);
  expect((await client.setData('/live', 'changed')).ephemeralOwner).toBe(live.getSessionId().readBigInt64BE());
  await eventually(() => expect(events).toEqual(['NODE_DATA_CHANGED']));
});
