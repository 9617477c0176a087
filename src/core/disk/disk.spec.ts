import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { encodeBatch, NO_BYTES } from '#base';
import { openStorage } from '#storage';
import { fileDisk } from './file-disk.js';
import { lockDataFolder } from './folder-lock.js';

let root: string;
let folder: string;
beforeEach(() => {
  root = mkdtempSync(join(tmpdir(), 'zabra-disk-'));
  folder = join(root, 'data');
});
afterEach(() => rmSync(root, { recursive: true }));

const options = () => ({
  snapshotDir: folder,
  logDir: join(folder, 'log'),
  segmentBytes: 100_000,
  snapshotsRetained: 2,
});
const payloadAt = (zxid: number) => Buffer.alloc(1 + ((zxid * 7919) % 3000), zxid);

const open = () =>
  openStorage(fileDisk, options(), {
    durable() {},
    warn() {},
    failed(error) {
      throw error;
    },
  });

/** Runs a module in another process, from the project's root so that it can import the build. */
const runElsewhere = (source: string, limits = '') =>
  spawn('sh', ['-c', `${limits} exec "$0" --input-type=module -e "$1"`, process.execPath, source], {
    cwd: join(import.meta.dirname, '../../..'),
    stdio: ['ignore', 'pipe', 'inherit'],
  });

const writer = () => `
  import { encodeBatch, NO_BYTES } from '#base';
  import { openStorage } from '#storage';
  import { fileDisk } from '#dist/src/core/disk/file-disk.js';
  const appendNext = () => {
    const zxid = storage.last + 1;
    storage.append(encodeBatch(zxid - 1, zxid, NO_BYTES, (${payloadAt})(zxid)), zxid - 1);
  };
  const storage = await openStorage(fileDisk, ${JSON.stringify(options())}, {
    durable: () => (console.log(storage.durable), appendNext()),
    failed: (error) => console.log(error.message),
    warn() {},
  });
  appendNext();`;

async function expectLogUpTo(zxid: number) {
  const storage = await open();
  let count = 0;
  for await (const { payload } of storage.readLog(0)) expect(payload.equals(payloadAt(++count))).toBe(true);
  expect(count).toBeGreaterThanOrEqual(zxid);
  await storage.close();
}

test('epochs, log and snapshot come back from real files that only their owner can read', async () => {
  const release = lockDataFolder(folder);
  const storage = await open();
  await storage.saveEpochs(3, 2);
  // More batches than one system call takes.
  for (let zxid = 1; zxid <= 1500; zxid++) storage.append(encodeBatch(zxid - 1, zxid, NO_BYTES, payloadAt(zxid)), 0);
  const snapshot = storage.createSnapshot(700);
  for (let index = 0; index < 5; index++) await snapshot.write(Buffer.alloc(600_000, index));
  await snapshot.keep();
  await storage.close();

  const reopened = await open();
  expect(reopened).toMatchObject({ acceptedEpoch: 3, currentEpoch: 2, last: 1500, recoveredCommit: 700 });
  let chunks = 0;
  for await (const chunk of reopened.readSnapshot()) expect(chunk.equals(Buffer.alloc(600_000, chunks++))).toBe(true);
  expect(chunks).toBe(5);
  await reopened.close();
  await expectLogUpTo(1500);
  for (const name of readdirSync(root, { recursive: true, encoding: 'utf8' })) {
    const stat = statSync(join(root, name));
    expect([name, stat.mode & 0o777]).toEqual([name, stat.isDirectory() ? 0o700 : 0o600]);
  }
  release();
});

test('kill -9 loses nothing that was reported durable', async () => {
  const child = runElsewhere(writer());
  let output = '';
  child.stdout.on('data', (chunk) => (output += chunk).length > 1000 && child.kill('SIGKILL'));
  await once(child, 'close');
  expect(child.signalCode).toBe('SIGKILL');
  await expectLogUpTo(Number(output.trim().split('\n').at(-1)));
});

test('a write that does not fit stops the storage and names the file', async () => {
  const child = runElsewhere(writer(), 'ulimit -f 64;');
  expect((await child.stdout.toArray()).join('')).toMatch(/^Could not write .*\.log: only \d+ of \d+ bytes fit/);
  await expectLogUpTo(0);
});

test('a second process is kept out of the data folder until the first is killed', async () => {
  const child = runElsewhere(`
    import { lockDataFolder } from '#dist/src/core/disk/folder-lock.js';
    lockDataFolder(${JSON.stringify(folder)});
    console.log('locked');
    setTimeout(() => {}, 60_000);`);
  try {
    await once(child.stdout, 'data');
    expect(() => lockDataFolder(folder)).toThrow(`${folder}: another Zabra process is using it`);
  } finally {
    child.kill('SIGKILL');
  }
  await once(child, 'exit');
  lockDataFolder(folder)();
  lockDataFolder(folder)();
});
