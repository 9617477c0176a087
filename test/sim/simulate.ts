import { CreateMode } from '#protocol';
import type { Client } from './client.js';
import { Cluster, type Settings } from './cluster.js';
import { Faults } from './faults.js';
import { Random } from './random.js';
import { check } from './violation.js';
import { Workload } from './workload.js';

const FAULTY_MS = 8000;
/** Long enough for every timeout that the faults set running. */
const SETTLING_MS = 4500;

export interface Run {
  readonly seed: number;
  readonly cluster: Cluster;
  /** Null if every check held. */
  readonly failure: Error | null;
}

function settingsFor(random: Random): Settings {
  const reconfigEnabled = random.chance(0.3);
  return {
    voters: random.pick([1, 3, 3, 3, 5, 5]),
    observers: random.pick([0, 0, 0, 1, 2]),
    joiners: reconfigEnabled ? random.int(0, 2) : 0,
    reconfigEnabled,
    syncLimitMs: random.pick([600, 1000, 2000]),
    snapCount: Math.ceil(random.spread(3, 300)),
    counterMax: random.chance(0.2) ? random.int(10, 100) : 0xffff_fffe,
    segmentBytes: Math.ceil(random.spread(2000, 50_000)),
    snapshotsRetained: random.int(1, 3),
  };
}

/** One whole run: load under faults, then calm, in which the ensemble must recover, then a power cut for all. */
export async function simulate(seed: number): Promise<Run> {
  const cluster = new Cluster(seed, settingsFor(new Random(~seed)));
  const { random, machines, settings, coverage } = cluster;
  try {
    cluster.note(0, JSON.stringify(settings));
    const workload = new Workload(cluster, random.spread(100, 800));
    for (let count = random.int(2, 4); count > 0; count--) workload.addClient();
    workload.addReader();
    const faults = new Faults(cluster, workload);
    for (const machine of machines) machine.start();
    await cluster.runFor(FAULTY_MS);

    faults.stop();
    workload.running = false;
    if (!settings.reconfigEnabled && random.chance(0.5)) {
      faults.spoilMinority();
      await cluster.runFor(random.int(0, SETTLING_MS));
      await checkWritable(cluster, 'while a majority is healthy, writes succeed');
      faults.stop();
    }
    await cluster.runFor(SETTLING_MS);
    await checkRecovery(cluster);

    for (const machine of machines) machine.losePower(0);
    for (const machine of machines) machine.start();
    await cluster.converge();

    coverage.add(`${settings.voters} voters`);
    if (settings.observers > 0) coverage.add('observers');
    return { seed, cluster, failure: null };
  } catch (error) {
    return { seed, cluster, failure: error as Error };
  }
}

/** A write may be lost while timeouts that the faults set running are still ending roles, or to a rollover. */
async function checkWritable(cluster: Cluster, rule: string): Promise<Client> {
  const client = cluster.addClient(cluster.auditor.members.map(({ id }) => cluster.machine(id)));
  for (let lost = 0; ; lost++) {
    check(lost < 5, rule, `${lost} were lost`);
    await cluster.eventually(rule, () => client.connected);
    const value = `calm ${client.name} ${lost}`;
    const outcome = await cluster.outcomeOf(
      client.send({ kind: 'create', path: '/calm', value, mode: CreateMode.PersistentSequential }),
    );
    if (outcome === 'lost') continue;
    check(outcome.error === 0, rule, `error ${outcome.error}`);
    return client;
  }
}

async function checkRecovery(cluster: Cluster): Promise<void> {
  await cluster.converge();
  for (const client of cluster.clients) client.abandon();
  const client = await checkWritable(cluster, 'once faults stop, writes succeed');
  await cluster.eventually('abandoned sessions expire', () => cluster.model.latest.sessions.size <= 1);
  check(cluster.model.latest.sessions.has(client.session.id), 'a session that is in use does not expire', 'in calm');
  await cluster.converge();
}

export function explain({ seed, cluster, failure }: Run, extraArguments = ''): string {
  return [
    ...cluster.trace.slice(-15),
    ...cluster.describe(),
    `Seed ${seed} failed at ${cluster.scheduler.nowMs.toFixed(1)} ms: ${failure!.stack}`,
    `Replay: npm run sim -- --seed ${seed}${extraArguments} --trace`,
  ].join('\n');
}
