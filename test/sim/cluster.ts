import { showZxid } from '#base';
import type { StorageOptions } from '#storage';
import type { Member } from '#zab';
import type { ReplicaSettings } from './application.js';
import { Auditor } from './auditor.js';
import { Client, CLIENT_PORT, type Call } from './client.js';
import { Machine } from './machine.js';
import { Model } from './model.js';
import { SimNetwork } from './network.js';
import { Random } from './random.js';
import { Scheduler } from './scheduler.js';
import { check } from './violation.js';

export interface Settings extends ReplicaSettings, Pick<StorageOptions, 'segmentBytes' | 'snapshotsRetained'> {
  readonly voters: number;
  readonly observers: number;
  /** Machines that are started to join the ensemble, and are not in it yet. */
  readonly joiners: number;
}

const DEFAULTS: Settings = {
  voters: 3,
  observers: 0,
  joiners: 0,
  reconfigEnabled: false,
  syncLimitMs: 1000,
  snapCount: 100_000,
  counterMax: 0xffff_fffe,
  segmentBytes: 16_384,
  snapshotsRetained: 1,
};

/** How long anything may take once nothing stands in its way. */
const PATIENCE_MS = 20_000;

/** Log lines that show a path of the protocol was taken. */
const MILESTONES = /by (DIFF|TRUNC|SNAP)|run out of zxids|never finished|failed write|no longer a voter/;

/** The simulated world: machines, the network between them, clients, and the checks that watch them all. */
export class Cluster {
  readonly settings: Settings;
  readonly scheduler = new Scheduler();
  readonly random: Random;
  readonly network: SimNetwork;
  readonly machines: Machine[];
  readonly clients: Client[] = [];
  readonly model = new Model();
  readonly auditor: Auditor;
  readonly trace: string[] = [];
  readonly coverage = new Set<string>();
  onNote: (id: number, text: string) => void = () => {};
  private failure: { error: unknown } | null = null;

  constructor(seed: number, settings: Partial<Settings> = {}) {
    const { voters, observers, joiners } = (this.settings = { ...DEFAULTS, ...settings });
    this.random = new Random(seed);
    this.network = new SimNetwork(this.scheduler, this.random);
    const all = Array.from({ length: voters + observers + joiners }, (_, index): Member => {
      const host = `10.0.0.${index + 1}`;
      const role = index >= voters && index < voters + observers ? 'observer' : 'participant';
      return { id: index + 1, host, quorumPort: 2888, electionPort: 3888, role, client: { host, port: CLIENT_PORT } };
    });
    const founders = all.slice(0, voters + observers);
    this.auditor = new Auditor(this, founders);
    this.machines = all.map((member) => new Machine(this, member, [...new Set([...founders, member])]));
    this.scheduler.afterEvent = () => {
      if (this.failure) throw this.failure.error;
    };
  }

  machine(id: number): Machine {
    return this.machines[id - 1]!;
  }

  /** The leader of the newest epoch that has one in office. */
  get leader(): Machine | undefined {
    const epochOf = (machine: Machine) => machine.replica?.leadership?.epoch ?? 0;
    return this.machines.filter(epochOf).sort((a, b) => epochOf(b) - epochOf(a))[0];
  }

  addClient(servers: readonly Machine[] = this.machines): Client {
    const client = new Client(this, this.clients.length + 1, servers);
    this.clients.push(client);
    return client;
  }

  /** Nothing passes between these machines and the others. Clients still reach both sides. */
  isolate(...side: Machine[]): void {
    this.note(0, `isolates ${side.map(({ id }) => id)}`);
    for (const inside of side) {
      for (const outside of this.machines.filter((machine) => !side.includes(machine))) {
        this.network.block(inside.address, outside.address);
        this.network.block(outside.address, inside.address);
      }
    }
  }

  /** Id 0 is the simulator itself. */
  note(id: number, text: string): void {
    this.trace.push(`${this.scheduler.nowMs.toFixed(1).padStart(9)} ${id || '*'} ${text}`);
    const milestone = MILESTONES.exec(text);
    if (milestone) this.coverage.add(milestone[0]);
    this.onNote(id, text);
  }

  fail(error: unknown): void {
    this.failure ??= { error };
  }

  async runFor(durationMs: number): Promise<void> {
    let isOver = false;
    this.scheduler.after(durationMs, () => (isOver = true));
    await this.scheduler.runUntil(() => isOver);
  }

  async eventually(rule: string, holds: () => unknown): Promise<void> {
    check(await this.scheduler.runUntil(() => !!holds(), PATIENCE_MS), rule, `not within ${PATIENCE_MS} ms`);
  }

  async outcomeOf(call: Call): Promise<NonNullable<Call['outcome']>> {
    await this.eventually('a request is answered, or its connection ends', () => call.outcome);
    return call.outcome!;
  }

  /** Runs until these machines, by default the committed members, serve and have applied all that is committed. */
  converge(machines?: readonly Machine[]): Promise<void> {
    const isLevel = ({ isServing, replica }: Machine) =>
      isServing && replica!.tree.zxid === this.auditor.committed && replica!.leaderId === this.leader?.id;
    return this.eventually('once faults stop, a leader is established and all members converge', () =>
      machines ? machines.every(isLevel) : this.auditor.members.every(({ id }) => isLevel(this.machine(id))),
    );
  }

  describe(): string[] {
    return this.machines.map(({ id, replica }) => {
      if (!replica) return `${id} is down or starting`;
      const { acceptedEpoch, currentEpoch, last, durable } = replica.storage;
      const { state, vote, membership } = replica['zab'].status;
      const zxids = `logged=${showZxid(last)} durable=${showZxid(durable)} applied=${showZxid(replica.tree.zxid)}`;
      return `${id} ${state} vote=${vote} epochs=${acceptedEpoch}/${currentEpoch} ${zxids} voters=${membership.voters}`;
    });
  }
}
