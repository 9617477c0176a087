import { expect, test } from '@jest/globals';
import { collect, Rig } from './rig.js';

const range = (first: number, last: number) => Array.from({ length: last - first + 1 }, (_, index) => first + index);

async function opened(options = {}) {
  const rig = new Rig(options);
  await rig.open();
  return rig;
}

test('all that is appended during one write goes into the next', async () => {
  const rig = await opened();
  const durable: number[] = [];
  rig.onDurable = () => durable.push(rig.storage.durable);
  rig.append();
  rig.append();
  await rig.run(Promise.resolve());
  for (let count = 0; count < 5; count++) rig.append();
  expect(rig.storage).toMatchObject({ last: 7, durable: 0, pendingBytes: 7 * 728 });
  await rig.run(rig.storage.flush());
  expect(durable).toEqual([2, 7]);
  expect(rig.storage.pendingBytes).toBe(0);
});

test('small commits go over zeros written ahead, and large ones are written once', async () => {
  const rig = await opened({ segmentBytes: 1 << 26 });
  const size = () => rig.disk.file(rig.paths('log')[0]!).bytes.length;
  await rig.commit(1);
  const ahead = size();
  await rig.commit(100);
  expect(size()).toBe(ahead);
  await rig.commit(20, Buffer.alloc(40 * 512 - 64));
  expect(size()).toBe(512 + 101 * 1024 + 20 * 40 * 512);
});

test('a write that a truncation has overtaken is never reported durable', async () => {
  const rig = await opened();
  await rig.commit(2);
  rig.append();
  rig.append();
  const truncated = rig.storage.truncateAfter(3);
  rig.append(Buffer.from('replacement'));
  await rig.scheduler.runUntil(() => rig.storage.durable >= 4);
  rig.disk.losePower(0);
  await truncated;
  await rig.open();
  expect(String((await rig.run(collect(rig.storage.readLog(3))))[0]!.payload)).toBe('replacement');
});

test('a truncation below the snapshot stops the storage and changes nothing', async () => {
  const rig = await opened();
  await rig.commit(5);
  await rig.snapshot('keep', 4);
  await expect(rig.run(rig.storage.truncateAfter(2))).rejects.toThrow('pending');
  expect(rig.failures[0]!.message).toContain('a truncation spares what the snapshot holds');
  expect((await rig.open()).last).toBe(5);
});

test('after a failed write nothing more is written and no promise settles', async () => {
  const rig = await opened();
  rig.disk.full = true;
  rig.append();
  await rig.scheduler.runUntil(() => rig.failures.length > 0);
  rig.disk.full = false;
  const steps: string[] = [];
  rig.disk.beforeStep = (step) => steps.push(step);
  rig.append();
  const { storage } = rig;
  const calls = [storage.flush(), storage.saveEpochs(1, 1), storage.createSnapshot(0).keep(), storage.close()];
  await expect(rig.run(Promise.race(calls))).rejects.toThrow('pending');
  expect(steps).toEqual([]);
  expect(storage).toMatchObject({ durable: 0, acceptedEpoch: 0 });
  expect(rig.failures).toHaveLength(1);
});

test('what a killed process left in the page cache is durable once it has been recovered', async () => {
  const rig = await opened();
  rig.disk.beforeStep = (step) => step === 'sync' && rig.disk.killProcess();
  rig.append();
  await rig.scheduler.runUntil(() => false);
  rig.disk.beforeStep = () => {};
  expect((await rig.open()).durable).toBe(1);
  rig.disk.losePower(0);
  expect((await rig.open()).last).toBe(1);
});

test('a first start that is killed, and then loses power on its second try, can still start', async () => {
  for (const lives of range(1, 20).flatMap((first) => range(1, 20).map((second) => [first, second]))) {
    const rig = new Rig();
    for (let stepsLeft of lives) {
      rig.disk.beforeStep = () => --stepsLeft || rig.disk.killProcess();
      void rig.opening();
      await rig.scheduler.runUntil(() => false);
    }
    rig.disk.beforeStep = () => {};
    rig.disk.losePower(0);
    expect((await rig.open()).last).toBe(0);
  }
});

test('purging keeps the newest snapshots and the log from the oldest of them', async () => {
  const rig = await opened();
  for (let round = 0; round < 4; round++) {
    await rig.commit(10);
    await rig.snapshot('keep');
  }
  await rig.commit(1);
  expect(rig.paths('snapshot')).toHaveLength(2);
  expect(rig.paths('log')).toHaveLength(3);
  expect(rig.storage).toMatchObject({ logStart: 24, bytesSinceSnapshot: 728 });
  expect(await rig.open()).toMatchObject({ logStart: 24, bytesSinceSnapshot: 728, recoveredCommit: 40 });
  expect(await rig.zxidsAfter(24)).toEqual(range(25, 41));
});

test('purging spares what readers have not yet begun, until they end or are returned', async () => {
  const rig = await opened({ snapshotsRetained: 1 });
  await rig.commit(2);
  await rig.snapshot('keep');
  const [snapshot, log, unused] = [rig.storage.readSnapshot(), rig.storage.readLog(2), rig.storage.readLog(2)];
  await rig.commit(18);
  await rig.snapshot('keep');
  expect(String(await rig.run(collect(snapshot)))).toBe('state at 2');
  expect(await rig.run(collect(log))).toHaveLength(18);
  await unused.return();
  await rig.commit(1);
  await rig.snapshot('keep');
  expect(rig.storage.logStart).toBe(16);
  expect(rig.paths('snapshot')).toHaveLength(1);
});

test('a reader follows the log as it grows, across segments', async () => {
  const rig = await opened();
  await rig.commit(2);
  const log = rig.storage.readLog(0);
  await rig.run(log.next());
  await rig.commit(18);
  expect((await rig.run(collect(log))).map(({ last }) => last)).toEqual(range(2, 20));
});

test('a reader fails rather than mix two histories', async () => {
  const rig = await opened();
  await rig.commit(4);
  const log = rig.storage.readLog(0);
  await rig.run(log.next());
  await rig.run(rig.storage.truncateAfter(1));
  await rig.commit(4);
  await expect(rig.run(log.next())).rejects.toThrow('truncated or replaced');
});

test('a read can start anywhere in a large segment without reading what comes before', async () => {
  const rig = await opened({ segmentBytes: 1 << 26 });
  await rig.commit(800, Buffer.alloc(20_000, 1));
  for (const zxid of [0, 1, 399, 400]) expect(await rig.zxidsAfter(zxid)).toEqual(range(zxid + 1, 800));
  let reads = 0;
  rig.disk.beforeStep = (step) => (reads += Number(step === 'read'));
  expect(await rig.zxidsAfter(798)).toEqual([799, 800]);
  expect(reads).toBeLessThan(15);
});

test("an installed snapshot replaces the log, other snapshots and one of the member's own that is under way", async () => {
  const rig = await opened();
  await rig.commit(10);
  await rig.snapshot('keep', 3);
  const own = rig.storage.createSnapshot(5);
  await rig.run(own.write(Buffer.alloc(2 << 20)));
  await rig.snapshot('install', 4);
  await rig.run(own.keep());
  expect(rig.disk.paths).toHaveLength(3);
  expect(await rig.open()).toMatchObject({ snapshot: { zxid: 4 }, logStart: 4, last: 4, recoveredCommit: 4 });
});

test('a snapshot that is discarded or interrupted leaves no file', async () => {
  const rig = await opened();
  const [discarded, interrupted] = [rig.storage.createSnapshot(0), rig.storage.createSnapshot(0)];
  for (const file of [discarded, interrupted]) await rig.run(file.write(Buffer.alloc(2 << 20)));
  await rig.run(discarded.discard());
  expect(rig.paths('snapshot')).toHaveLength(1);
  expect((await rig.open()).snapshot).toBeNull();
  expect(rig.paths('snapshot')).toEqual([]);
});

test('restarts with no writes add no files', async () => {
  const rig = await opened();
  await rig.commit(1);
  for (let restart = 0; restart < 5; restart++) await rig.open();
  expect(rig.paths('log')).toHaveLength(2);
});

test('a purge on demand waits for a snapshot past the whole segment and for readers, and leaves nothing older', async () => {
  const rig = await opened();
  await rig.commit(10);
  await rig.snapshot('keep');
  await rig.commit(3);
  const purge = () => rig.run(rig.storage.purgeThrough(12));
  expect(await purge()).toBe(13);
  await rig.snapshot('keep', 12);
  expect(await purge()).toBe(13);
  await rig.commit(2);
  const reader = rig.storage.readLog(10);
  await rig.snapshot('keep', 14);
  expect(await purge()).toBe(13);
  await reader.return();
  expect([await purge(), await purge()]).toEqual([null, null]);
  expect([rig.paths('snapshot').length, rig.paths('log').length]).toEqual([1, 1]);
  expect(await rig.open()).toMatchObject({ logStart: 13, last: 15, snapshot: { zxid: 14 } });
  expect(await rig.zxidsAfter(13)).toEqual([14, 15]);
});
