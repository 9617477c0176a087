import { afterAll } from '@jest/globals';
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { hostname } from 'node:os';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { eventually } from '../../support/eventually.js';
import { scratchFolder, writeInto } from '../../support/scratch.js';

/** Filled by test/full/install.d/discovery.sh. */
const BUILT = fileURLToPath(new URL('../../../.cache/discovery', import.meta.url));

/** Dubbo takes `127.0.0.1` and `localhost` to mean all addresses, so it gets loopback by another name. */
export const LOOPBACK_NAME = 'loopback.test';

const running = new Set<Program>();
afterAll(() => Promise.all([...running].map((program) => program.kill())));

export function installed(path: string): string {
  if (!existsSync(join(BUILT, path))) throw new Error(`${path} is not installed: run test/full/install.sh`);
  return join(BUILT, path);
}

/** Someone else's program, which runs until the end of the test file at most. */
export class Program {
  output = '';
  private readonly child: ChildProcess;
  private readonly exited: Promise<unknown>;

  constructor(command: string, args: string[], env: NodeJS.ProcessEnv = {}) {
    this.child = spawn(command, args, { env: { ...process.env, ...env } });
    for (const stream of [this.child.stdout!, this.child.stderr!]) {
      stream.setEncoding('utf8').on('data', (text) => (this.output += text));
    }
    running.add(this);
    this.exited = once(this.child, 'close').then(() => running.delete(this));
  }

  /** Fails, with the output, as soon as the program has ended without printing it. */
  async untilOutput(pattern: RegExp): Promise<void> {
    await eventually(() => pattern.test(this.output) || !running.has(this), 100_000).catch(() => {});
    if (!pattern.test(this.output)) throw new Error(`It did not print ${pattern}:\n${this.output.slice(-6000)}`);
  }

  send(line: string): void {
    this.child.stdin!.write(`${line}\n`);
  }

  /** Closes its input, which the programs of this folder take as a request to shut down. */
  async finish(): Promise<void> {
    this.child.stdin!.end();
    await this.exited;
  }

  async kill(): Promise<void> {
    this.child.kill('SIGKILL');
    await this.exited;
  }
}

/** Runs a class of `spring/` or `dubbo/`. It has a home folder of its own, and knows no host but this one. */
export function java(folder: 'spring' | 'dubbo', main: string, args: string[], properties: object): Program {
  const home = scratchFolder();
  const hosts = writeInto(home, 'hosts', `127.0.0.1 localhost ${hostname()} ${LOOPBACK_NAME}\n`);
  const all = { 'user.home': home, 'java.io.tmpdir': home, 'jdk.net.hosts.file': hosts, ...properties };
  return new Program('java', [
    ...['-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC', '-Dfile.encoding=UTF-8'],
    ...Object.entries(all).map(([key, value]) => `-D${key}=${value}`),
    ...['-cp', [installed(`${folder}/classes`), join(installed(`${folder}/lib`), '*')].join(delimiter), main, ...args],
  ]);
}
