import { beforeAll, describe, expect, test } from '@jest/globals';
import { appendFileSync, cpSync, existsSync, readFileSync, renameSync, rmSync, truncateSync } from 'node:fs';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { EPOCH_MAX, showZxid, zxidOf } from '#base';
import { lockDataFolder } from '../../../src/core/disk/folder-lock.js';
import { importZooKeeper } from '../../../src/import/import-zookeeper.js';
import { sourceOf, targetOf } from '../../../src/import/places.js';
import { loadSnapshot } from '../../../src/import/snapshot-file.js';
import { findZooKeeperFiles } from '../../../src/import/zookeeper-files.js';
import { prepareDataFolders } from '../../../src/settings/data-folder.js';
import { ApacheZooKeeper } from '../../support/apache-zookeeper.js';
import { inSession } from '../../support/clients.js';
import { Ensemble, type Member, runZabra } from '../../support/ensemble.js';
import { scratchFolder, writeInto } from '../../support/scratch.js';
import { connectWire } from '../../support/wire-client.js';

/** Copies of one server's folder, taken one after another: as members' copies differ in their tails. */
const copies = { short: '', whole: '', longer: '', reserved: '' };
let lastZxid: number;

const filesIn = (dataDir: string) => findZooKeeperFiles({ dataDir, dataLogDir: dataDir });

function copyOf(dataDir: string) {
  const copy = scratchFolder();
  cpSync(join(dataDir, 'version-2'), join(copy, 'version-2'), { recursive: true });
  return copy;
}

beforeAll(async () => {
  const apache = await ApacheZooKeeper.start({ quorum: true, settings: { snapCount: 100, preAllocSize: 64 } });
  try {
    const client = await connectWire(apache.clientPort);
    for (let index = 0; index < 300; index++) await client.create(`/node-${index}`, `value ${index}.`);
    while (filesIn(apache.dataDir).snapshots.length < 6) await client.setData('/node-0', '');
    copies.short = copyOf(apache.dataDir);
    for (const name of ['third-last', 'second-last', 'last']) await client.create(`/${name}`, `${name}.`);
    [copies.whole, lastZxid] = [copyOf(apache.dataDir), client.lastZxid];
    await client.create('/uncommitted');
    copies.longer = copyOf(apache.dataDir);
    await client.create('/zabra');
    copies.reserved = copyOf(apache.dataDir);
  } finally {
    await apache.close();
  }
  // A copy may have caught ZooKeeper in the middle of a snapshot.
  for (const { path } of Object.values(copies).flatMap((copy) => filesIn(copy).snapshots)) {
    await loadSnapshot(path).catch(() => rmSync(path));
  }
});

function freshCopy(dataDir = copies.whole) {
  const from = copyOf(dataDir);
  const files = filesIn(from);
  const [snapshots, logs] = [files.snapshots, files.logs].map((list) => list.map(({ path }) => path));
  const run = async (withoutLog = false) =>
    importZooKeeper({ source: sourceOf({ from }), target: await targetOf({ from }, {}), withoutLog });
  /** Leaves only the first snapshot, which is empty, so that every log is needed. */
  const needAllLogs = () => snapshots.slice(1).forEach((path) => rmSync(path));
  const expectRefusal = async (...parts: string[]) => {
    const { message } = await run().then(
      () => ({ message: 'It was imported' }),
      (error) => error,
    );
    for (const part of parts) expect(message).toContain(part);
    expect(existsSync(join(from, 'zabra'))).toBe(false);
  };
  return { from, snapshots, logs, run, needAllLogs, expectRefusal };
}

function edit(path: string, change: (bytes: Buffer) => unknown) {
  const bytes = readFileSync(path);
  change(bytes);
  writeFileSync(path, bytes);
}

const logHolding = (logs: string[], text: string) => logs.find((path) => readFileSync(path).includes(text))!;
const WHOLE = () => ({ zxid: lastZxid, nodes: 307, sessions: 1 });

describe('damage that costs nothing', () => {
  test.each<[string, (path: string) => void]>([
    ['a flipped bit', (path) => edit(path, (bytes) => (bytes[bytes.indexOf('value 7.')] ^= 1))],
    ['half of it', (path) => truncateSync(path, 3000)],
    ['nothing of it', (path) => truncateSync(path, 0)],
    ['a name that says gzip', (path) => renameSync(path, `${path}.gz`)],
    ['a name that says snappy', (path) => renameSync(path, `${path}.snappy`)],
  ])('an older snapshot stands in for one with %s', async (_, damage) => {
    const { snapshots, run } = freshCopy();
    damage(snapshots.at(-1)!);
    const notes = expect.arrayContaining([expect.stringContaining(snapshots.at(-1)!)]);
    expect(await run()).toMatchObject({ ...WHOLE(), snapshot: snapshots.at(-2), notes });
  });

  test('an entry that a crash left unfinished is left out, and named', async () => {
    const { logs, run, needAllLogs } = freshCopy(copies.longer);
    needAllLogs();
    const log = logHolding(logs, '/uncommitted');
    edit(log, (bytes) => bytes.fill(0, bytes.indexOf('/uncommitted') + 4));
    expect(await run()).toMatchObject({ ...WHOLE(), notes: [expect.stringContaining(log)] });
  });

  test('a log from the first transaction needs no snapshot, as ZooKeeper 3.4 may have none', async () => {
    const { snapshots, run } = freshCopy();
    snapshots.forEach((path) => rmSync(path));
    expect(await run()).toMatchObject({ zxid: lastZxid, snapshot: null });
  });
});

describe('an import that would lose something writes nothing, and names the file', () => {
  test.each<[string, (bytes: Buffer, entry: number) => unknown, string]>([
    ['data', (bytes, entry) => (bytes[entry + 60] ^= 1), 'fails its checksum'],
    ['length', (bytes, entry) => (bytes[entry + 9] ^= 1), 'whole ones follow'],
    ['start', (bytes, entry) => bytes.fill(0, entry, entry + 20), 'whole ones follow'],
  ])('damage to the %s of a log entry', async (_, damage, cause) => {
    const { logs, needAllLogs, expectRefusal } = freshCopy();
    needAllLogs();
    edit(logs[1], (bytes) => damage(bytes, 16));
    await expectRefusal(logs[1], 'at byte 16', cause);
  });

  test('a missing log', async () => {
    const { logs, needAllLogs, expectRefusal } = freshCopy();
    needAllLogs();
    rmSync(logs[1]);
    await expectRefusal(logs[2], 'a log is missing');
  });

  test('a damaged snapshot that the log does not reach', async () => {
    const { snapshots, logs, expectRefusal } = freshCopy();
    for (const path of snapshots.slice(-2)) truncateSync(path, 100);
    for (const path of logs.slice(-2)) rmSync(path);
    await expectRefusal('snapshot.', 'no log holds its zxid');
  });

  test('no sound snapshot', async () => {
    const { snapshots, expectRefusal } = freshCopy();
    for (const path of snapshots) truncateSync(path, 30);
    await expectRefusal('No snapshot can be read', ...snapshots);
  });

  test('no log, unless the operator accepts that', async () => {
    const { logs, run, expectRefusal } = freshCopy();
    for (const path of logs) rmSync(path);
    await expectRefusal('--data-log-dir');
    expect(await run(true)).toMatchObject({ transactions: 0 });
  });

  test('a node at /zabra', async () => {
    const { logs, needAllLogs, expectRefusal } = freshCopy(copies.reserved);
    needAllLogs();
    await expectRefusal(logHolding(logs, '/zabra'), 'the node /zabra');
  });

  test.each([
    ['acceptedEpoch', `${EPOCH_MAX}`, `epoch ${EPOCH_MAX}`],
    ['currentEpoch', 'one', 'only a number'],
    [`log.${zxidOf(EPOCH_MAX + 1, 0).toString(16)}`, '', `epoch ${EPOCH_MAX + 1}`],
  ])('an epoch that cannot be taken over, in %s', async (name, content, cause) => {
    const { from, expectRefusal } = freshCopy();
    await expectRefusal(writeInto(from, `version-2/${name}`, content), cause);
  });

  test('files that are still being written', async () => {
    const { logs, expectRefusal } = freshCopy();
    const writing = setInterval(() => appendFileSync(logs[0], '\0'));
    await expectRefusal('Stop ZooKeeper first').finally(() => clearInterval(writing));
  });
});

describe('the target folder', () => {
  test('is refused once it holds data, and while another process has it', async () => {
    const { from, run } = freshCopy();
    const release = lockDataFolder(join(from, 'zabra'));
    await expect(run()).rejects.toThrow('another Zabra process');
    release();
    await run();
    await expect(run()).rejects.toThrow(`already in ${join(from, 'zabra')}`);
  });

  test('serves nothing after an interrupted import, which can be run again', async () => {
    const { from, run } = freshCopy();
    await run();
    renameSync(join(from, 'zabra/snapshots'), join(from, 'zabra/importing'));
    const settings = await targetOf({ from }, {});
    expect(() => prepareDataFolders(settings)).toThrow('has not finished');
    expect(await run()).toMatchObject(WHOLE());
    prepareDataFolders(settings);
  });
});

describe('three members', () => {
  async function importInto(member: Member, copy: string) {
    member.configure();
    const { output } = await runZabra(['import', 'zookeeper', copy, '--into', member.configFile]);
    return output;
  }

  const namesOn = (member: Member) => inSession(member, async (client) => (await client.getChildren('/')).sort());

  test('whose copies differ take the highest among those that start, and a late longer one never serves', async () => {
    const ensemble = await Ensemble.create({ voters: 3 });
    const [whole, short, longer] = ensemble.members;
    expect(await importInto(whole, copies.whole)).toContain(`Position  epoch 1, zxid ${showZxid(lastZxid)}`);
    await Promise.all([importInto(short, copies.short), importInto(longer, copies.longer)]);
    await ensemble.start([whole, short]);
    const names = await namesOn(whole);
    expect(names).toContain('last');
    expect(await namesOn(short)).toEqual(names);

    expect(await longer.spawn().exited).toBe(1);
    expect(longer.output).toContain('holds committed data that the leader lacks');
    await longer.wipe();
    await longer.start();
    expect(await namesOn(longer)).toEqual(names);
    await ensemble.close();
  });
});
