import { type ChildProcess, spawn } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { eventually } from './eventually.js';

const ZABRA = fileURLToPath(new URL('../../bin/zabra', import.meta.url));
const END_WITH_PARENT = fileURLToPath(new URL('end-with-parent.cjs', import.meta.url));

export interface ProcessOptions {
  env?: Record<string, string | undefined>;
  cwd?: string;
}

/** One run of `bin/zabra`, which sees none of the developer's own `ZABRA_*` variables. */
export class ZabraProcess {
  /** Standard output and standard error, as they came. */
  output = '';
  /** The exit code, or the signal that ended it. */
  readonly exited: Promise<number | NodeJS.Signals>;
  running = true;
  private readonly child: ChildProcess;

  constructor(args: string[], { env, cwd }: ProcessOptions = {}) {
    const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('ZABRA_'));
    this.child = spawn(process.execPath, ['--require', END_WITH_PARENT, ZABRA, ...args], {
      cwd,
      env: { ...Object.fromEntries(inherited), TEST_RUNNER_PID: `${process.pid}`, ...env },
      stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
    });
    for (const stream of [this.child.stdout!, this.child.stderr!]) {
      stream.setEncoding('utf8').on('data', (text) => (this.output += text));
    }
    this.exited = new Promise((resolve) => {
      this.child.on('close', (code, signal) => {
        this.running = false;
        resolve(code ?? signal!);
      });
    });
  }

  get pid(): number {
    return this.child.pid!;
  }

  signal(signal: NodeJS.Signals): void {
    this.child.kill(signal);
  }

  end(signal: NodeJS.Signals = 'SIGKILL'): Promise<number | NodeJS.Signals> {
    this.signal(signal);
    return this.exited;
  }

  /** Waits for `condition`, but fails at once if the process ends first. A failure shows the output. */
  async until(what: string, condition: () => boolean | Promise<boolean>): Promise<void> {
    let met = false;
    await eventually(async () => (met = await condition()) || !this.running).catch(() => {});
    if (met || (await condition())) return;
    throw new Error(`zabra ${this.running ? 'timed out' : 'ended'} before it ${what}:\n${this.output.slice(-4000)}`);
  }

  untilOutput(pattern: RegExp): Promise<void> {
    return this.until(`printed ${pattern}`, () => pattern.test(this.output));
  }
}

/** Runs a command to its end. */
export async function runZabra(args: string[], options?: ProcessOptions) {
  const run = new ZabraProcess(args, options);
  try {
    await run.until('ended', () => !run.running);
  } finally {
    run.signal('SIGKILL');
  }
  return { code: await run.exited, output: run.output };
}
