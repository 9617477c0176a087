import { expect, test } from '@jest/globals';
import type { Batch } from '#base';
import { collect, Rig } from './rig.js';

/** What the storage should hold after some number of the changes asked of it. */
interface State {
  readonly epoch: number;
  /** The last snapshot installed. */
  readonly base: number;
  readonly log: readonly Batch[];
}

const lastOf = ({ base, log }: State) => log.at(-1)?.last ?? base;
const chunksAt = (zxid: number) => [Buffer.alloc(900, zxid), Buffer.alloc(0), Buffer.from(`state at ${zxid}`)];

/** Asks for changes without waiting for earlier ones, and notes each state that a crash may leave. */
class Workload {
  /** The first is the newest that was acknowledged. */
  states: State[] = [{ epoch: 0, base: 0, log: [] }];
  committed = 0;
  kept = -1;

  constructor(private readonly rig: Rig) {}

  get state(): State {
    return this.states.at(-1)!;
  }

  async run(): Promise<void> {
    const { random, storage, scheduler } = this.rig;
    let closing = false;
    for (let step = 0; step < 40; step++) {
      const { state } = this;
      const action = random.int(0, 15);
      if (action === 0) {
        this.expectAfter(storage.saveEpochs(state.epoch + 1, state.epoch), { ...state, epoch: state.epoch + 1 });
      } else if (action === 1) {
        const zxid = random.int(this.committed, lastOf(state));
        this.expectAfter(storage.truncateAfter(zxid), { ...state, log: state.log.filter(({ last }) => last <= zxid) });
      } else if (action === 2) {
        const zxid = this.committed + random.int(1, 5);
        const file = await this.snapshotAt(zxid);
        this.committed = zxid;
        this.expectAfter(file.install(), { ...state, base: zxid, log: [] });
      } else if (action <= 5) {
        const zxid = this.committed;
        void this.snapshotAt(zxid).then(async (file) => {
          await file.keep();
          if (!closing && this.state.base === state.base) this.kept = Math.max(this.kept, zxid);
        });
      } else {
        if (random.chance(0.3)) this.committed = lastOf(state);
        const batch = this.rig.append(random.bytes(Math.floor(random.spread(1, 2000))), this.committed);
        this.expectAfter(storage.flush(), { ...state, log: [...state.log, batch] });
      }
      if (random.chance(0.6)) await new Promise<void>((resolve) => scheduler.after(random.spread(0.1, 8), resolve));
    }
    closing = true;
    await storage.close();
  }

  async checkRecovered(): Promise<void> {
    const { storage } = this.rig;
    const log = await collect(storage.readLog(storage.logStart));
    const found = this.states.findLast((state) => {
      const wanted = state.log.filter(({ last }) => last > storage.logStart);
      return (
        state.epoch === storage.acceptedEpoch &&
        lastOf(state) === storage.last &&
        state.base <= storage.logStart &&
        wanted.length === log.length &&
        wanted.every((batch, index) => batch.bytes.equals(log[index]!.bytes))
      );
    });
    if (!found) throw new Error(`Recovered a log of ${storage.logStart}..${storage.last} that was never asked for`);

    const snapshot = storage.snapshot?.zxid ?? -1;
    if (storage.snapshot)
      expect(Buffer.concat(await collect(storage.readSnapshot()))).toEqual(Buffer.concat(chunksAt(snapshot)));
    const ascending = [
      storage.logStart,
      Math.max(0, snapshot),
      storage.recoveredCommit,
      Math.min(this.committed, storage.last),
    ];
    expect(ascending).toEqual(ascending.toSorted((a, b) => a - b));
    expect(snapshot).toBeGreaterThanOrEqual(this.kept);
    // From here on, what was recovered counts as acknowledged.
    this.states = [found];
    this.committed = storage.recoveredCommit;
  }

  private async snapshotAt(zxid: number) {
    const file = this.rig.storage.createSnapshot(zxid);
    for (const chunk of chunksAt(zxid)) await file.write(chunk);
    return file;
  }

  private expectAfter(change: Promise<void>, state: State): void {
    this.states.push(state);
    void change.then(() => this.states.splice(0, this.states.indexOf(state)));
  }
}

test('after a crash at any disk step, the storage holds every acknowledged change and only changes asked for, in order', async () => {
  const crashedAt = new Set<string>();
  let tornTails = 0;
  for (let seed = 1; seed <= 80; seed++) {
    const rig = new Rig({ segmentBytes: 6000, logDir: seed % 2 ? '/log' : '/data' }, seed);
    const { random, disk, scheduler } = rig;
    const workload = new Workload(rig);
    for (let life = 0; life < 12; life++) {
      let stepsLeft = Math.floor(random.spread(10, 400));
      disk.full = false;
      disk.beforeStep = (step, path) => {
        const tears = step === 'sync' && path.endsWith('.log') && random.chance(0.04);
        if (--stepsLeft !== 0 && !tears) return;
        crashedAt.add(step);
        if (random.chance(0.15)) disk.full = true;
        else disk.killProcess();
      };
      let error: any;
      rig
        .opening()
        .then(() => workload.checkRecovered())
        .then(() => workload.run())
        .catch((thrown) => (error = thrown));
      await scheduler.runUntil(() => false);
      for (const thrown of [error, ...rig.failures]) {
        if (thrown && thrown.code !== 'ENOSPC') throw new Error(`Seed ${seed}, life ${life}`, { cause: thrown });
      }
      if (random.chance(0.6)) disk.losePower();
    }
    expect(rig.warnings.filter((warning) => !warning.includes('never finished'))).toEqual([]);
    tornTails += rig.warnings.length;
  }
  expect([...crashedAt]).toEqual(expect.arrayContaining(['open', 'write', 'sync', 'rename', 'syncFolder', 'remove']));
  expect(tornTails).toBeGreaterThan(10);
});
