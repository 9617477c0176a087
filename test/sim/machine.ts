import { TICK_MS, type Environment, type Replica } from '#replica';
import { openStorage, type Storage } from '#storage';
import type { Member } from '#zab';
import { createReplica } from './application.js';
import { CLIENT_PORT } from './client.js';
import type { Cluster } from './cluster.js';
import { SimDisk } from './disk.js';
import type { Host } from './network.js';

const START_OF_TIME_MS = Date.UTC(2030, 0);

/** One run of the server, from its start to its death. */
class Process implements Host {
  alive = true;
  paused = false;
  private readonly held: (() => void)[] = [];

  constructor(readonly address: string) {}

  deliver(task: () => void): void {
    if (!this.alive) return;
    if (this.paused || this.held.length > 0) this.held.push(task);
    else task();
  }

  /** Runs one task that a pause held back, and says whether there was one. */
  runHeld(): boolean {
    const task = this.alive && !this.paused && this.held.shift();
    if (task) task();
    return !!task;
  }
}

/** One member's computer: a disk and a clock that outlive the server's processes. */
export class Machine {
  readonly id: number;
  readonly address: string;
  readonly disk: SimDisk;
  clockOffsetMs = 0;
  /** How slowly its timers run. */
  timerStretch = 1;
  /** Null while it is down or still recovering. */
  replica: Replica | null = null;
  private process: Process | null = null;

  constructor(
    private readonly cluster: Cluster,
    readonly member: Member,
    private readonly configured: readonly Member[],
  ) {
    this.id = member.id;
    this.address = member.host;
    this.disk = new SimDisk(cluster.scheduler, cluster.random);
  }

  get isUp(): boolean {
    return this.process !== null;
  }

  get isPaused(): boolean {
    return this.process?.paused ?? false;
  }

  get isServing(): boolean {
    return !!this.replica?.uplink;
  }

  start(): void {
    if (this.process) return;
    const { cluster, id } = this;
    const process = (this.process = new Process(this.address));
    const environment = this.environmentOf(process);
    const options = { ...cluster.settings, id, members: this.configured };
    const replica = createReplica(options, environment, (tree) => cluster.model.applied(tree));
    const disk = this.disk.mount((result) => process.deliver(result));
    cluster.note(id, 'starts');
    cluster.network.powerOn(this.address);
    replica
      .start(async (events) => {
        const storage = await openStorage(disk, { ...cluster.settings, snapshotDir: '/data', logDir: '/log' }, events);
        cluster.auditor.watch(replica, storage);
        this.slowSnapshots(process, storage);
        return storage;
      })
      .then(() => {
        this.replica = replica;
        environment.network.listen({ host: this.address, port: CLIENT_PORT }, (link) => replica.acceptClient(link));
        this.tickLater(process, replica);
      })
      .catch(environment.fatal);
  }

  kill(): void {
    this.end('is killed', false);
  }

  /** By default, chance decides which unsynced writes survive. */
  losePower(survival?: number): void {
    this.end('loses power', true);
    this.disk.losePower(survival);
  }

  /** As on SIGTERM. */
  stop(): void {
    const { process, replica } = this;
    if (!process || !replica) return;
    this.replica = null;
    process.deliver(() => {
      const stopped = () => this.process === process && this.end('has stopped', false);
      replica.close().then(stopped, (error) => this.cluster.fail(error));
    });
  }

  /** As on SIGSTOP, or in a long garbage collection: the kernel and the disk go on. */
  pause(): void {
    if (!this.process) return;
    this.cluster.note(this.id, 'is paused');
    this.process.paused = true;
  }

  resume(): void {
    const { process, cluster } = this;
    if (!process?.paused) return;
    cluster.note(this.id, 'is resumed');
    process.paused = false;
    const runNext = () => process.runHeld() && cluster.scheduler.after(0, runNext);
    cluster.scheduler.after(0, runNext);
  }

  private end(how: string, lostPower: boolean): void {
    if (!this.process) return;
    this.cluster.note(this.id, how);
    this.process.alive = false;
    this.disk.killProcess();
    this.cluster.network.disconnect(this.process, lostPower);
    this.process = this.replica = null;
  }

  /** A small tree is captured with no wait for the disk. This lets commits fall inside its capture, as in a large one's. */
  private slowSnapshots(process: Process, storage: Storage): void {
    const createSnapshot = storage.createSnapshot.bind(storage);
    storage.createSnapshot = (zxid) => {
      const file = createSnapshot(zxid);
      const wait = () =>
        new Promise<void>((resolve) =>
          this.cluster.scheduler.after(5 * this.disk.latencyMs, () => process.deliver(resolve)),
        );
      return { ...file, write: (chunk) => file.write(chunk).then(wait) };
    };
  }

  private tickLater(process: Process, replica: Replica): void {
    const { scheduler, random } = this.cluster;
    scheduler.after(TICK_MS * this.timerStretch + random.fraction(), () =>
      process.deliver(() => {
        replica.tick();
        this.tickLater(process, replica);
      }),
    );
  }

  private environmentOf(process: Process): Environment {
    const { cluster, id } = this;
    const { scheduler, random } = cluster;
    const log = (message: string) => cluster.note(id, message);
    return {
      network: cluster.network.for(process),
      clock: {
        nowMs: () => Math.floor(START_OF_TIME_MS + scheduler.nowMs + this.clockOffsetMs),
        defer: (task) => scheduler.after(random.spread(0.01, 0.5), () => process.deliver(task)),
      },
      log: { info: log, warn: log },
      randomBytes: (count) => random.bytes(count),
      fatal: (error) => {
        if ((error as { code?: string }).code !== 'ENOSPC') cluster.fail(error);
        else if (process.alive) this.end('stops on a failed write', false);
      },
    };
  }
}
