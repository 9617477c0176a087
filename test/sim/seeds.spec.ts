import { execFileSync, spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { BUGS } from './bugs.js';

const options = { cwd: join(import.meta.dirname, '../..'), encoding: 'utf8', maxBuffer: 64 << 20 } as const;

// In a process of its own the simulator runs several times as fast as in Jest's sandbox, and a planted bug ends with it.
const sim = (args: string) => spawnSync(process.execPath, ['dist/test/sim/main.js', ...args.split(' ')], options);

beforeAll(() => void execFileSync('npm', ['run', '--silent', 'sim', '--', '--count', '0'], options));

test('every guarantee holds under random faults, which reach each path of the protocol', () => {
  const { status, stdout, stderr } = sim('--seed 1 --count 200');
  if (status !== 0) throw new Error(stdout + stderr);
  const sizes = ['1 voters', '3 voters', '5 voters', 'observers'];
  const paths = ['by DIFF', 'by TRUNC', 'by SNAP', 'run out of zxids', 'no longer a voter', 'watch fired on reconnect'];
  for (const reached of [...sizes, ...paths, 'never finished', 'failed write', 'flood'])
    expect(stdout).toContain(reached);
}, 300_000);

test('a seed replays exactly, alone or after others', () => {
  const traceOf = (args: string) => sim(`${args} --trace`).stdout.replace(/^\d+ seeds from.*/ms, '');
  const alone = [11, 12, 13].map((seed) => traceOf(`--seed ${seed}`));
  expect(new Set(alone).size).toBe(3);
  expect(traceOf('--seed 11 --count 3')).toBe(alone.join(''));
});

test('a failure ends with the command that replays it', () => {
  const { stdout } = sim('--seed 1 --count 1000 --bug ack-before-fsync');
  const [, args] = /^Replay: npm run sim -- (.*)\n$/m.exec(stdout)!;
  expect(sim(args!).stdout.endsWith(stdout)).toBe(true);
});

test.each(Object.keys(BUGS))('the planted bug %s is caught', (bug) => {
  const { status, stdout } = sim(`--seed 1 --count 1000 --bug ${bug}`);
  expect(stdout).toMatch(/^Seed \d+ failed at .* ms: (Invariant)?Violation: /m);
  expect(status).toBe(1);
});
