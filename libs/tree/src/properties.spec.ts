import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { digestIdentity, ErrorCode, Op, ZnodeError } from '#protocol';
import { CREDENTIALS, RandomRequests } from '../../../test/support/random-requests.js';
import { chunksOf, loadTree, type RigClient, TreeRig } from '../../../test/support/tree-rig.js';
import { requests } from '../../../test/support/wire-requests.js';
import { dumpTree, type Planner, type Transaction } from './index.js';

const forSeeds = (numRuns: number, run: (seed: number) => void) =>
  fc.assert(fc.property(fc.noShrink(fc.integer()), run), { seed: 1, numRuns });

/** Clients, features and the leader's timers, all writing. The same seed gives the same proposals. */
class Workload {
  readonly rig = new TreeRig();
  /** All that features and the sweep read from the planner. */
  readonly seen: unknown[] = [];
  private readonly random: RandomRequests;
  private readonly clients: RigClient[];

  constructor(seed: number) {
    this.random = new RandomRequests(seed);
    this.random.quotas = true;
    this.clients = CREDENTIALS.map((credential) =>
      this.rig.connect([{ scheme: 'digest', id: digestIdentity(Buffer.from(credential)) }]),
    );
    this.clients.push(this.rig.connect([{ scheme: 'super', id: '' }]));
  }

  propose(): void {
    const { random, rig } = this;
    rig.timeMs += random.below(100_000);
    const client = random.pick(this.clients);
    const kind = random.below(100);
    if (!rig.planner.isLive(client.sessionId) && kind < 50) {
      Object.assign(client, { sessionId: rig.propose((planner) => planner.openSession(4000, Buffer.alloc(16, kind))) });
    } else if (kind < 80) rig.propose(client.plan(random.write()));
    else if (kind < 82) rig.propose(client.plan(requests.closeSession()));
    else if (kind < 85) rig.propose((planner) => this.sweep(planner));
    else rig.propose((planner) => this.runFeature(planner, client.sessionId));
  }

  private sweep(planner: Planner): void {
    const due = planner.dueNodes(this.rig.timeMs, Infinity).sort();
    this.seen.push(due);
    planner.sweep(due[0] ?? '/a');
  }

  private runFeature(planner: Planner, session: number): void {
    const { random } = this;
    const fill = (transaction: Transaction) => {
      const path = random.pick(['', '', '~', '/zabra']) + random.path();
      if (random.chance(40)) transaction.remove(path, '/');
      else
        transaction.put(path, Buffer.from(path), {
          session: random.pick([undefined, session]),
          containerParents: random.chance(50),
        });
      const other = random.path();
      this.seen.push([
        transaction.get(other),
        transaction.children(other).sort(),
        transaction.ephemerals(session).sort(),
      ]);
    };
    try {
      planner.run((transaction) => [1, 2].forEach(() => fill(transaction)));
    } catch (error) {
      if (!(error instanceof ZnodeError)) throw error;
      planner.refuse(error.code);
    }
  }
}

test('planning with many proposals in flight gives the same transactions as planning one at a time', () => {
  forSeeds(30, (seed) => {
    const [serial, pipelined] = [0, 60].map((depth) => {
      const workload = new Workload(seed);
      const { rig } = workload;
      const pace = new RandomRequests(seed + 1);
      const log = [];
      for (let step = 0; step < 500; step++) {
        workload.propose();
        log.push(rig.inFlight.at(-1)!.bytes.toString('hex'));
        while (rig.inFlight.length > depth + pace.below(depth)) rig.applyNext();
      }
      while (rig.inFlight.length > 0) rig.applyNext();
      return { log, seen: JSON.stringify(workload.seen), tree: dumpTree(rig.tree) };
    });
    expect(pipelined).toEqual(serial);
  });
});

test('a snapshot taken under writes loads as exactly the tree at its zxid, and the log leads on from it', () => {
  forSeeds(15, (seed) => {
    const workload = new Workload(seed);
    const { rig } = workload;
    const log: typeof rig.inFlight = [];
    const write = (count: number) => {
      for (let step = 0; step < count; step++) {
        workload.propose();
        log.push(rig.inFlight[0]);
        rig.applyNext();
      }
    };
    // Large nodes among the others make the snapshot pause at several places.
    for (let part = 0; part < 4; part++) {
      write(60);
      rig.run((transaction) => transaction.put(`~/large${part}`, Buffer.alloc(270_000, 'x')));
    }
    const { zxid, counts } = rig.tree;
    const expected = dumpTree(rig.tree);
    const snapshot = rig.tree.snapshot();
    const chunks = [];
    log.length = 0;
    write(30);
    for (let chunk; (chunk = snapshot.next()); write(60)) chunks.push(chunk);

    const restored = new TreeRig(loadTree(chunks, zxid));
    expect(chunks.length).toBeGreaterThan(4);
    expect([dumpTree(restored.tree), restored.tree.counts]).toEqual([expected, counts]);
    restored.inFlight.push(...log);
    while (restored.inFlight.length > 0) restored.applyNext();
    expect([dumpTree(restored.tree), restored.tree.counts]).toEqual([dumpTree(rig.tree), rig.tree.counts]);
  });
});

test('random and damaged request bodies get an answer, and leave a sound tree', () => {
  const opcodes = Object.values(Op).filter((opcode) => opcode !== Op.CloseSession);
  forSeeds(10, (seed) => {
    const random = new RandomRequests(seed);
    random.quotas = true;
    const rig = new TreeRig();
    const client = rig.connect([{ scheme: 'digest', id: 'reader:hash' }]);
    const errors = new Set<number>();
    for (let step = 0; step < 2000; step++) {
      const request = random.chance(95) ? random.any() : requests.setWatches(0, random.watchLists());
      const body = random.chance(10)
        ? Buffer.from(random.some(40, () => random.below(256)))
        : Buffer.from(request.body);
      for (let left = random.below(3); left > 0; left--)
        body[random.below(body.length)] = random.pick([0, 1, 0x2f, 0x7f, 0x80, 0xff]);
      const opcode = random.chance(20) ? random.pick(opcodes) : request.opcode;
      errors.add(client.error({ opcode, body, decode: () => undefined }));
    }
    expect(Object.values(ErrorCode)).toEqual(expect.arrayContaining([...errors]));
    expect([...errors]).toEqual(expect.arrayContaining([ErrorCode.Ok, ErrorCode.Marshalling]));
    expect(dumpTree(loadTree(chunksOf(rig.tree)))).toEqual(dumpTree(rig.tree));
    rig.tree.dropWatches(client);
    expect(rig.tree.counts.watches).toBe(0);
  });
});
