import { afterAll, describe, expect, test } from '@jest/globals';
import { execSync } from 'node:child_process';
import { readFileSync, readdirSync, statSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { Ensemble, eventually, runZabra, ZabraProcess } from '../support/ensemble.js';
import { Ports } from '../support/ports.js';
import { scratchFolder, writeInto } from '../support/scratch.js';

const READY = /^Zabra is ready[^]*\n\n/m;

const ports = new Ports();
const runs: ZabraProcess[] = [];
afterAll(async () => {
  await Promise.all(runs.map((run) => run.end()));
  await ports.release();
});

async function serve(cwd: string, ...flags: string[]): Promise<ZabraProcess> {
  const run = new ZabraProcess(['serve', ...flags], { cwd });
  runs.push(run);
  await run.untilOutput(READY);
  return run;
}

const isOpen = (port: number) =>
  new Promise((resolve) => {
    const socket = connect(port, '127.0.0.1', () => resolve(Boolean(socket.destroy())));
    socket.on('error', () => resolve(false));
  });

function signIn(httpPort: number, banner: string) {
  const [, username, password] = /Administrator +(\S+)\n +Password +(\S+)/.exec(banner)!;
  return fetch(`http://127.0.0.1:${httpPort}/v1/auth/sign-in`, {
    method: 'POST',
    headers: { 'zabra-console': '1' },
    body: JSON.stringify({ username, password }),
  });
}

test('a first start prints the addresses, the folder, a login and a command that works; a second, no login', async () => {
  const folder = scratchFolder();
  const port = await ports.take(2);
  const flags = ['--client-port', `${port}`, '--http-port', `${port + 1}`];
  const first = await serve(folder, ...flags);
  expect(first.output).toContain(`http://127.0.0.1:${port + 1}/console/`);
  expect(first.output).toMatch(new RegExp(`ZooKeeper +127.0.0.1:${port}\n`));
  expect(first.output).toContain(join(folder, 'data'));
  expect(readdirSync(join(folder, 'data'))).toEqual(['zabra']);
  expect((await signIn(port + 1, first.output)).status).toBe(200);
  const command = /Try:\n(.*)/.exec(first.output)![1];
  expect(`${execSync(command, { cwd: folder, stdio: 'pipe' })}`).toMatch(/leader/);
  expect(await first.end('SIGINT')).toBe(0);

  const second = await serve(folder, ...flags);
  expect(second.output).not.toMatch(/Password/);
  expect((await signIn(port + 1, first.output)).status).toBe(200);
  expect(await second.end('SIGTERM')).toBe(0);
  expect(first.output + second.output).not.toMatch(/WARN|ERROR/);
});

test('--members 3 runs an ensemble that outlives a member and ends with its parent', async () => {
  const folder = scratchFolder();
  const port = await ports.take(12);
  const httpPort = port + 9;
  const flags = ['--client-port', `${port}`, '--http-port', `${httpPort}`];
  const allClosed = async () => !(await Promise.all([0, 1, 2].map((i) => isOpen(port + i)))).includes(true);

  const first = await serve(folder, ...flags, '--members', '3');
  expect(first.output).toContain(`127.0.0.1:${port},127.0.0.1:${port + 1},127.0.0.1:${port + 2}`);
  const keys = await runZabra(['secrets', 'status', '--data-dir', 'data/member-1'], { cwd: folder });
  expect(keys.output).toMatch(/Member 1: holds (\w{16})\nMember 2: holds \1\nMember 3: holds \1/);
  const [, ...pids] = /process ids (\d+), (\d+), (\d+)/.exec(first.output)!;
  process.kill(Number(pids[2]), 'SIGKILL');
  await first.untilOutput(/Member 3 has ended. To bring it back, run: .* serve /);
  const secretFile = /clusterSecretFile=([^\s'"]+)/.exec(first.output)![1];
  expect(statSync(secretFile).mode & 0o777).toBe(0o600);
  expect(first.output).not.toContain(readFileSync(secretFile, 'utf8').trim());
  await eventually(async () => (await fetch(`http://127.0.0.1:${httpPort}/readyz`)).ok);
  expect((await signIn(httpPort + 1, first.output)).status).toBe(200);
  expect(await first.end('SIGTERM')).toBe(0);
  expect(await allClosed()).toBe(true);

  const resized = await runZabra(['serve', ...flags, '--members', '5'], { cwd: folder });
  expect(resized).toEqual({ code: 1, output: expect.stringContaining('holds an ensemble of 3') });

  const second = await serve(folder, ...flags, '--members', '3');
  expect(second.output).not.toMatch(/Password/);
  second.signal('SIGKILL');
  await eventually(allClosed);
});

describe('a start that cannot work ends with one line', () => {
  async function expectRefusal(args: string[], message: RegExp): Promise<void> {
    const { code, output } = await runZabra(['serve', ...args], { cwd: scratchFolder() });
    expect(output.split('\n').filter((line) => line && !line.includes(' INFO '))).toEqual([
      expect.stringMatching(message),
    ]);
    expect(code).toBe(1);
  }

  test('beside a running member, which carries on', async () => {
    const [member] = (await Ensemble.start()).members;
    const port = await ports.take(2);
    const flags = (client: number, http: number) => ['--client-port', `${client}`, '--http-port', `${http}`];
    await expectRefusal([member.configFile, ...flags(port, port + 1)], /lock the data folder .* another Zabra process/);
    await expectRefusal(flags(member.clientPort, port), new RegExp(`port ${member.clientPort} .* in use. Stop`));
    await expectRefusal(flags(port, member.httpPort), new RegExp(`port ${member.httpPort} .* in use. Stop`));
    const peers = [
      `-Dserver.1=127.0.0.1:${member.clientPort}:${await ports.take()}`,
      '-DstandaloneEnabled=false',
      '-DclusterSecret=sixteen-letters!',
    ];
    await expectRefusal([...flags(port, port + 1), ...peers], new RegExp(`port ${member.clientPort} .* in use`));
    expect((await member.http('PUT', '/v1/config/default/key', { body: 'value' })).status).toBeLessThan(300);
  });

  test('for a bad setting, a missing file, or a folder that is unusable or belongs to ZooKeeper', async () => {
    const folder = scratchFolder();
    await expectRefusal(['--http-port', 'eighty'], /^zabra: httpPort .* must be a whole number/);
    await expectRefusal([join(folder, 'zoo.cfg')], /^zabra: Cannot read the settings file/);
    await expectRefusal(['--data-dir', writeInto(folder, 'file', '')], /^zabra: Cannot write in .* change dataDir/);
    writeInto(folder, 'version-2/log.1', 'ZKLG');
    await expectRefusal(['--data-dir', folder], /zabra import zookeeper/);
  });
});

test('an uncaught error stops the member with a non-zero status', async () => {
  const ensemble = await Ensemble.create({ settings: { forceSync: 'no' } });
  const [member] = ensemble.members;
  const fault = writeInto(
    ensemble.folder,
    'fault.cjs',
    "process.on('SIGUSR2', () => Promise.reject(TypeError('bug')))",
  );
  member.env.NODE_OPTIONS = `--require ${fault}`;
  await member.start();
  expect(await member.process!.end('SIGUSR2')).toBe(1);
  expect(member.output).toMatch(/ERROR .*TypeError: bug\n +at /);
  expect(member.output.match(/forceSync has no effect/g)).toHaveLength(1);
});
