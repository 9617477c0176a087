import { randomInt } from 'node:crypto';
import { Command, InvalidArgumentError, Option } from 'commander';
import { BUGS } from './bugs.js';
import { explain, simulate } from './simulate.js';

function wholeNumber(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError('It must be a whole number of up to nine digits.');
  return Number(text);
}

const options = new Command('npm run sim --')
  .description('Runs the replica on a seeded network, disk and clock, and stops at the first broken guarantee.')
  .option('--seed <number>', 'the first seed (default: a random one)', wholeNumber)
  .option('--count <number>', 'how many seeds to run (default: 1 with --seed, otherwise 100)', wholeNumber)
  .option('--seconds <number>', 'run seeds for this long', wholeNumber)
  .option('--trace', 'print every fault and log line')
  .addOption(new Option('--bug <name>', 'plant a bug, to see it caught').choices(Object.keys(BUGS)))
  .parse()
  .opts<{ seed?: number; count?: number; seconds?: number; trace?: true; bug?: string }>();

const first = options.seed ?? randomInt(1e8);
const count = options.count ?? (options.seconds ? Infinity : options.seed === undefined ? 100 : 1);
const deadlineMs = performance.now() + (options.seconds ?? Infinity) * 1000;
const coverage = new Map<string, number>();
if (options.bug) BUGS[options.bug]!();

let [passed, events] = [0, 0];
for (; passed < count && performance.now() < deadlineMs; passed++) {
  const run = await simulate(first + passed);
  if (options.trace) console.log(run.cluster.trace.join('\n'));
  if (run.failure) {
    console.log(explain(run, options.bug && ` --bug ${options.bug}`));
    process.exitCode = 1;
    break;
  }
  events += run.cluster.scheduler.eventCount;
  for (const reached of run.cluster.coverage) coverage.set(reached, (coverage.get(reached) ?? 0) + 1);
}

if (!process.exitCode) {
  console.log(`${passed} seeds from ${first} passed, in ${events} events. Seeds that reached:`);
  for (const [reached, seeds] of [...coverage].sort()) console.log(`${String(seeds).padStart(8)}  ${reached}`);
}
