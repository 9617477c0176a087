import { describe, expect, test } from '@jest/globals';
import { SECTOR_BYTES } from '#storage';
import { collect, Rig } from './rig.js';

const GROUP_BYTES = 2 * SECTOR_BYTES;
const groupAt = (index: number) => SECTOR_BYTES + index * GROUP_BYTES;

async function written(count: number, options = {}) {
  const rig = new Rig(options);
  await rig.open();
  await rig.commit(count);
  return rig;
}

const flipBit = (rig: Rig, path: string, at: number) => (rig.disk.file(path).bytes[at]! ^= 0x10);
const blank = (rig: Rig, path: string, at: number) => rig.disk.file(path).bytes.fill(0, at, at + SECTOR_BYTES);

describe('a torn tail', () => {
  test.each([0, 1])('is dropped with a warning when sector %i of the last write is lost', async (sector) => {
    const rig = await written(3);
    const [path] = rig.paths('log');
    blank(rig, path!, groupAt(2) + sector * SECTOR_BYTES);
    expect((await rig.open()).last).toBe(2);
    expect(rig.warnings).toEqual([`${path} ends in a write that never finished; dropped what follows zxid 0x2`]);
  });

  test('stays dropped even if its lost sector turns up later', async () => {
    const rig = await written(3);
    const [path] = rig.paths('log');
    const whole = Buffer.from(rig.disk.file(path!).bytes);
    blank(rig, path!, groupAt(2));
    await rig.open();
    rig.disk.replace(path!, whole);
    expect((await rig.open()).last).toBe(2);
  });

  test('is not mistaken for damage when a stored value is a copy of a log', async () => {
    const other = await written(6);
    const rig = await written(1);
    // Past the group's and the batch's headers, the copy's groups fall on the very sectors that they name.
    await rig.commit(1, other.disk.file(other.paths('log')[0]!).bytes.subarray(groupAt(1) + 36 + 28));
    blank(rig, rig.paths('log')[0]!, groupAt(1));
    expect((await rig.open()).last).toBe(1);
  });

  test('is not reported after a crash between writes', async () => {
    const rig = await written(3);
    rig.disk.losePower(0);
    expect((await rig.open()).last).toBe(3);
    expect(rig.warnings).toEqual([]);
  });
});

describe('damage to the log', () => {
  test('is refused by name wherever a bit flips, the last write included', async () => {
    const rig = await written(10);
    for (const path of rig.paths('log')) {
      const groups = path === rig.paths('log')[0] ? [0, 7] : [0, 1];
      const inGroups = groups.flatMap((group) => Array.from({ length: 110 }, (_, step) => groupAt(group) + step * 7));
      for (const at of [0, 6, 10, 14, ...inGroups]) {
        flipBit(rig, path, at);
        await expect(rig.open()).rejects.toThrow(path);
        flipBit(rig, path, at);
      }
    }
    expect((await rig.open()).last).toBe(10);
  });

  test.each([0, 1])('is refused when sector %i of an earlier write is blank', async (sector) => {
    const rig = await written(3);
    const [path] = rig.paths('log');
    blank(rig, path!, groupAt(1) + sector * SECTOR_BYTES);
    await expect(rig.open()).rejects.toThrow(`${path} is damaged at byte ${groupAt(1)}, after zxid 0x1`);
  });

  test('is refused when the last write is blank after a clean stop', async () => {
    const rig = await written(3);
    await rig.run(rig.storage.close());
    blank(rig, rig.paths('log')[0]!, groupAt(2));
    await expect(rig.open()).rejects.toThrow('is damaged');
  });

  test('is refused when an older segment is cut short between two writes', async () => {
    const rig = await written(10);
    const [path] = rig.paths('log');
    rig.disk.replace(path!, rig.disk.file(path!).bytes.subarray(0, groupAt(5)));
    await expect(rig.open()).rejects.toThrow(`${path} is damaged`);
  });

  test.each([0, 1, 2])('is refused when segment %i of three is missing', async (index) => {
    const rig = await written(20);
    const path = rig.paths('log')[index]!;
    rig.disk.replace(path, null);
    await expect(rig.open()).rejects.toThrow(`${path} is missing`);
  });

  test("is refused when a segment is another member's", async () => {
    const [rig, other] = [await written(3), await written(2)];
    const [path] = rig.paths('log');
    rig.disk.replace(path!, other.disk.file(path!).bytes);
    await expect(rig.open()).rejects.toThrow(`${path} is damaged, or comes from another data folder`);
  });

  test('that a snapshot covers fails its reader, and is not offered again', async () => {
    const rig = await written(20);
    await rig.snapshot('keep');
    const [path] = rig.paths('log');
    flipBit(rig, path!, groupAt(3) + 100);
    await rig.open();
    await expect(rig.zxidsAfter(0)).rejects.toThrow(`${path} is damaged`);
    expect((await rig.open()).logStart).toBe(20);
    await rig.commit(1);
    expect(await rig.zxidsAfter(20)).toEqual([21]);
  });

  test('is a warning when a missing segment is one that a snapshot covers', async () => {
    const rig = await written(20);
    await rig.snapshot('keep');
    rig.disk.replace(rig.paths('log')[1]!, null);
    expect(await rig.open()).toMatchObject({ logStart: 16, last: 20 });
    expect(rig.warnings).toEqual([expect.stringContaining('is missing')]);
  });
});

describe('a damaged snapshot', () => {
  test('gives way to an older one, and the log replays the rest', async () => {
    const rig = await written(10);
    await rig.snapshot('keep');
    await rig.commit(10);
    await rig.snapshot('keep');
    const path = rig.paths('snapshot')[1]!;
    flipBit(rig, path, 30);
    expect(await rig.open()).toMatchObject({ snapshot: { zxid: 10 }, recoveredCommit: 20, last: 20 });
    expect(String(await rig.run(collect(rig.storage.readSnapshot())))).toBe('state at 10');
    expect(await rig.zxidsAfter(10)).toHaveLength(10);
    expect(rig.warnings).toEqual([expect.stringContaining(`${path} is damaged`)]);
  });

  test.each([0, 7])('at zxid %i is refused by name when no log leads up to it', async (zxid) => {
    const rig = await written(0);
    await rig.snapshot('install', zxid);
    const [path] = rig.paths('snapshot');
    const whole = Buffer.from(rig.disk.file(path!).bytes);
    for (let at = 0; at < whole.length; at++) {
      flipBit(rig, path!, at);
      await expect(rig.open()).rejects.toThrow(path);
      rig.disk.replace(path!, whole.subarray(0, at));
      await expect(rig.open()).rejects.toThrow(path);
      rig.disk.replace(path!, whole);
    }
    rig.disk.replace(path!, null);
    await expect(rig.open()).rejects.toThrow(`${path} is missing`);
  });
});

describe('the manifest', () => {
  const path = '/data/manifest';

  test('is refused wherever a bit flips', async () => {
    const rig = await written(1);
    for (let at = 0; at < rig.disk.file(path).bytes.length; at++) {
      flipBit(rig, path, at);
      await expect(rig.open()).rejects.toThrow(path);
      flipBit(rig, path, at);
    }
  });

  test('is refused, and no file is removed, when it is missing or an old copy', async () => {
    const rig = await written(1);
    const old = Buffer.from(rig.disk.file(path).bytes);
    await rig.commit(10);
    const logs = rig.paths('log');
    rig.disk.replace(path, null);
    await expect(rig.open()).rejects.toThrow(`${path} is missing, though ${logs[0]} exists`);
    rig.disk.replace(path, old);
    await expect(rig.open()).rejects.toThrow(`${path} is older than ${logs[1]}`);
    expect(rig.paths('log')).toEqual(logs);
  });
});

test.each(['manifest', 'log', 'snapshot'])('a %s in a newer format is refused by name', async (kind) => {
  const rig = await written(1);
  await rig.snapshot('keep');
  const path = rig.disk.paths.find((path) => path.endsWith(kind))!;
  rig.disk.file(path).bytes.write(`zabra ${kind} 2\n`);
  await expect(rig.open()).rejects.toThrow(`${path} has format version 2, and this release reads up to 1`);
});
