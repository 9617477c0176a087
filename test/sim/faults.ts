import type { Member } from '#zab';
import type { Cluster } from './cluster.js';
import type { Machine } from './machine.js';
import { check } from './violation.js';
import { reconfigTo, type Workload } from './workload.js';

/** Strikes the cluster at random. Each run uses its own few kinds of fault, which reaches deeper than all at once. */
export class Faults {
  private running = true;
  private readonly chosen: ((victim: Machine) => void)[];
  /** How many more packets each address may receive from a peer before that link breaks. */
  private readonly packetsLeft = new Map<string, number>();

  private readonly kinds: Record<string, (victim: Machine) => void> = {
    crash: (victim) => this.crash(victim),
    stop: (victim) => victim.stop(),
    blackout: () => this.cluster.machines.forEach((machine) => machine.losePower()),
    crashBetweenDiskSteps: (victim) => this.crashSoon(victim),
    cutLink: (victim) => this.cutSoon(victim),
    cutAnyLink: () => this.random.pick([...this.cluster.network.links])?.cut(),
    isolate: (victim) => this.partition(() => this.cluster.isolate(victim)),
    // The others learn at once that it is gone, and it does not: a leader goes on beside its successor.
    depose: (victim) => {
      this.partition(() => this.cluster.isolate(victim));
      for (const link of this.cluster.network.links)
        if (link.address === victim.address && this.isMachine(link.host.address)) link.reset();
    },
    split: (victim) => this.partition(() => this.cluster.isolate(victim, ...this.someMachines())),
    deafen: (victim) => this.partition(() => this.cluster.machines.forEach((other) => this.block(other, victim))),
    mute: (victim) => this.partition(() => this.cluster.machines.forEach((other) => this.block(victim, other))),
    partial: (victim) =>
      this.partition(() => {
        const other = this.random.pick(this.cluster.machines);
        this.block(victim, other);
        if (this.random.chance(0.5)) this.block(other, victim);
      }),
    pause: (victim) => {
      victim.pause();
      this.later(() => victim.resume());
    },
    slowDisk: ({ disk }) => {
      disk.latencyMs = this.random.spread(20, 500);
      this.later(() => (disk.latencyMs = this.diskLatencyMs));
    },
    fullDisk: ({ disk }) => {
      disk.full = true;
      this.later(() => (disk.full = false));
    },
    slowNetwork: () => {
      this.cluster.network.latencyMs = this.random.spread(20, 300);
      this.later(() => (this.cluster.network.latencyMs = this.networkLatencyMs));
    },
    clockJump: (victim) => {
      victim.clockOffsetMs = this.random.pick([-1, 1]) * this.random.spread(1000, 1e11);
      victim.timerStretch = this.random.spread(0.5, 2);
    },
    abandonSession: () => {
      this.random.pick(this.cluster.clients).abandon();
      this.workload.addClient();
    },
  };

  private readonly diskLatencyMs: number;
  private readonly networkLatencyMs: number;

  constructor(
    private readonly cluster: Cluster,
    private readonly workload: Workload,
  ) {
    const { random, network, settings } = cluster;
    this.diskLatencyMs = random.spread(0.2, 8);
    this.networkLatencyMs = random.spread(0.2, 8);
    network.congestion = random.pick([0, 0.05, 0.5]);
    this.restoreSpeeds();

    const kinds = Object.entries(this.kinds).filter(() => random.chance(0.35));
    if (settings.reconfigEnabled) kinds.push(...Array(3).fill(['reconfig', () => this.reconfigure()]));
    if (random.chance(0.05)) kinds.push(['flood', (victim) => this.flood(victim)]);
    if (kinds.length === 0) kinds.push(['crash', this.kinds.crash!]);
    this.chosen = kinds.map(([name, strike]) => (victim) => {
      cluster.note(0, `${name} at ${victim.id}`);
      strike(victim);
    });
    network.cutsAfterPacket = (receiver, sender) => this.countPacket(receiver, sender);
    if (random.chance(0.5)) cluster.onNote = (id, text) => this.ambush(id, text);
    this.strikeLater(random.spread(300, 2000));
    this.restartLater();
  }

  /** Ends all faults and starts every machine. */
  stop(): void {
    const { cluster } = this;
    cluster.note(0, 'faults stop');
    this.running = false;
    this.packetsLeft.clear();
    this.restoreSpeeds();
    cluster.network.heal();
    for (const machine of cluster.machines) {
      Object.assign(machine.disk, { full: false, beforeStep() {} });
      machine.timerStretch = 1;
      machine.resume();
      machine.start();
    }
  }

  /** After `stop`: leaves a majority healthy, and the others frozen or with any of their links blocked, until the next `stop`. */
  spoilMinority(): void {
    const { cluster, random } = this;
    const minority = new Set<Machine>();
    while (minority.size < cluster.settings.voters >> 1)
      minority.add(cluster.machine(random.int(1, cluster.settings.voters)));
    for (const victim of minority) {
      if (random.chance(0.2)) victim.pause();
      for (const other of cluster.machines.filter((machine) => machine !== victim)) {
        for (const [from, to] of [
          [victim, other],
          [other, victim],
        ] as const) {
          if (!random.chance(0.3)) continue;
          cluster.note(0, `blocks ${from.id} to ${to.id}`);
          this.block(from, to);
        }
      }
    }
  }

  private get random() {
    return this.cluster.random;
  }

  private restoreSpeeds(): void {
    this.cluster.network.latencyMs = this.networkLatencyMs;
    for (const { disk } of this.cluster.machines) disk.latencyMs = this.diskLatencyMs;
  }

  private strikeLater(pauseMsMax: number): void {
    const { cluster, random } = this;
    cluster.scheduler.after(random.spread(pauseMsMax / 30, pauseMsMax), () => {
      if (!this.running) return;
      random.pick(this.chosen)((random.chance(0.5) && cluster.leader) || random.pick(cluster.machines));
      this.strikeLater(pauseMsMax);
    });
  }

  /** Plays the supervisor. It outlasts the faults, since a process may be on its way down when they stop. */
  private restartLater(): void {
    this.cluster.scheduler.after(100, () => {
      for (const machine of this.cluster.machines) if (!machine.isUp && this.random.chance(0.15)) machine.start();
      this.restartLater();
    });
  }

  private later(undo: () => void): void {
    this.cluster.scheduler.after(this.random.spread(50, 4000), () => this.running && undo());
  }

  /** Elections, synchronization and membership changes are over in moments, so chance alone would seldom hit them. */
  private ambush(id: number, text: string): void {
    if (!this.running || !/^(Synchronizing|Serving|reconfig)/.test(text) || !this.random.chance(0.2)) return;
    const victim =
      (this.random.chance(0.6) && this.cluster.machines[id - 1]) || this.random.pick(this.cluster.machines);
    if (this.random.chance(0.5)) this.crashSoon(victim);
    else this.cutSoon(victim);
  }

  private crash(victim: Machine): void {
    if (this.random.chance(0.5)) victim.kill();
    else victim.losePower();
    if (this.random.chance(0.3)) victim.start();
  }

  private crashSoon(victim: Machine): void {
    let stepsLeft = this.random.int(1, 25);
    victim.disk.beforeStep = () => --stepsLeft === 0 && this.crash(victim);
  }

  private cutSoon({ address }: Machine): void {
    this.packetsLeft.set(address, this.random.int(1, 8));
  }

  private countPacket(receiver: string, sender: string): boolean {
    const left = this.packetsLeft.get(receiver);
    if (!left || !this.isMachine(sender)) return false;
    this.packetsLeft.set(receiver, left - 1);
    return left === 1;
  }

  private isMachine(address: string): boolean {
    return this.cluster.machines.some((machine) => machine.address === address);
  }

  private partition(block: () => void): void {
    block();
    this.later(() => {
      this.cluster.note(0, 'partitions heal');
      this.cluster.network.heal();
    });
  }

  private block(from: Machine, to: Machine): void {
    this.cluster.network.block(from.address, to.address);
  }

  private someMachines(chance = 0.4): Machine[] {
    return this.cluster.machines.filter(() => this.random.chance(chance));
  }

  private reconfigure(): void {
    const { cluster, random } = this;
    const members = this.someMachines(0.7).map(({ member }): Member => ({
      ...member,
      role: random.chance(0.8) ? 'participant' : 'observer',
    }));
    cluster.note(0, `asks for ${members.map(({ id, role }) => `${id}:${role}`)}`);
    cluster.clients.find(({ connected, credential }) => connected && credential)?.send(reconfigTo(members));
  }

  /** More than a leader keeps in memory, so that followers must catch up from its disk. */
  private flood({ replica, isPaused }: Machine): void {
    const { coverage } = this.cluster;
    if (!replica?.uplink || isPaused || coverage.has('flood')) return;
    coverage.add('flood');
    for (let count = 0; count < 10; count++) {
      const command = Buffer.alloc(500_000, `command${count}`);
      replica.uplink.command(command, {
        answered: (_error, _reply, result) =>
          check(String(result) === `command${count}`, 'a command gets its own result', String(result)),
        abandoned() {},
      });
    }
  }
}
