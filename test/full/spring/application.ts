import { afterAll } from '@jest/globals';
import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

/** Filled by test/full/install.d/spring.sh. */
const CACHE = fileURLToPath(new URL('../../../.cache/spring', import.meta.url));
const LIB = join(CACHE, 'lib');
const QUICK_START = ['-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC'];

const running = new Set<SpringApplication>();
afterAll(() => Promise.all([...running].map((application) => application.stop())));

// Each has a folder of its own, so that no component scan finds another.
const classesOf = (name: string) => join(CACHE, 'classes', name);

/** Beside Zookeeper Discovery, the Config client's jar leaves Zookeeper Config with no connection. */
function jarsFor(properties: Record<string, unknown>): string[] {
  const usesConfigServer = `${properties['spring.config.import']}`.startsWith('configserver:');
  return readdirSync(LIB)
    .filter((jar) => usesConfigServer || !jar.startsWith('spring-cloud-config-client'))
    .map((jar) => join(LIB, jar));
}

/** Compiles `<name>.java` from this folder. */
export async function compile(name: string): Promise<void> {
  if (!existsSync(CACHE)) throw new Error('Spring is not installed: run test/full/install.sh');
  const source = fileURLToPath(new URL(`${name}.java`, import.meta.url));
  const options = [
    ...QUICK_START.map((flag) => `-J${flag}`),
    '-proc:none',
    '-cp',
    join(LIB, '*'),
    '-d',
    classesOf(name),
  ];
  await promisify(execFile)('javac', [...options, source]);
}

/** One run of the compiled class `shop.<name>`, with no web server. */
export class SpringApplication {
  output = '';
  private readonly java: ChildProcess;
  private readonly exited: Promise<unknown>;

  constructor(name: string, properties: Record<string, string | number | boolean>) {
    const all = { 'spring.main.web-application-type': 'none', 'spring.main.banner-mode': 'off', ...properties };
    this.java = spawn('java', [
      ...[...QUICK_START, '-Dfile.encoding=UTF-8', '-Dstdout.encoding=UTF-8'],
      ...['-cp', [classesOf(name), ...jarsFor(properties)].join(delimiter), `shop.${name}`],
      ...Object.entries(all).map(([key, value]) => `--${key}=${value}`),
    ]);
    for (const stream of [this.java.stdout!, this.java.stderr!]) {
      stream.setEncoding('utf8').on('data', (text) => (this.output += text));
    }
    this.exited = once(this.java, 'close');
    running.add(this);
  }

  /** The JSON of the last line that starts with `word`. Throws, with the output, while there is none. */
  last(word: string): any {
    const line = this.output.split('\n').findLast((line) => line.startsWith(`${word} `));
    if (!line) throw new Error(`The application has printed no "${word}":\n${this.output.slice(-6000)}`);
    return JSON.parse(line.slice(word.length));
  }

  async stop(): Promise<void> {
    running.delete(this);
    this.java.kill('SIGKILL');
    await this.exited;
  }
}
