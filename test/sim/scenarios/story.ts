import { expect } from '@jest/globals';
import { CreateMode } from '#protocol';
import { SUPER_CREDENTIAL } from '../application.js';
import type { Call, Client } from '../client.js';
import { Cluster, type Settings } from '../cluster.js';
import type { Machine } from '../machine.js';
import type { Request } from '../wire.js';

export const create = (path: string, mode: CreateMode = CreateMode.Persistent): Request => ({
  kind: 'create',
  path,
  value: `at ${path}`,
  mode,
});

/** A cluster with the steps that scenarios are told in. All of the simulator's checks run throughout. */
export class Story extends Cluster {
  /** Starts all machines, and names the first leader and then the others. */
  static async begin(settings: Partial<Settings> = {}, seed = 1) {
    const story = new Story(seed, settings);
    await story.start(...story.auditor.members.map(({ id }) => story.machine(id)));
    await story.start(...story.machines);
    const leader = story.leader!;
    const [a, b, c, d] = story.machines.filter((machine) => machine !== leader);
    return { story, leader, a: a!, b: b!, c: c!, d: d! };
  }

  start(...machines: Machine[]): Promise<void> {
    for (const machine of machines) machine.start();
    return this.converge(machines);
  }

  until(holds: () => unknown): Promise<void> {
    return this.eventually(`the scenario reaches ${holds}`, holds);
  }

  async connect(...servers: Machine[]): Promise<Client> {
    const client = this.addClient(servers);
    client.credential = SUPER_CREDENTIAL;
    await this.until(() => client.connected && client.calls.length === 0);
    return client;
  }

  async succeed(client: Client, request: Request): Promise<void> {
    await this.until(() => client.connected);
    expect(await this.outcomeOf(client.send(request))).toMatchObject({ error: 0 });
  }

  async commit(through: Machine, ...paths: string[]): Promise<void> {
    const client = await this.connect(through);
    for (const path of paths) await this.succeed(client, create(path));
    await this.succeed(client, { kind: 'close' });
    client.abandon();
  }

  /** Cuts the leader off, and has it alone log a write. */
  async logAlone(leader: Machine, path: string): Promise<Call> {
    const client = await this.connect(leader);
    const { storage } = leader.replica!;
    await this.converge(this.machines.filter(({ isServing }) => isServing));
    this.isolate(leader);
    const before = storage.last;
    const call = client.send(create(path));
    await this.until(() => storage.durable > before);
    client.abandon();
    return call;
  }

  /** Leaves the machines with a log that no longer reaches back to now, on disk or in memory. Needs a low `snapCount`. */
  async purgePast(...machines: Machine[]): Promise<void> {
    const now = this.auditor.committed;
    const client = await this.connect(...machines);
    await this.succeed(client, create('/filler', CreateMode.Ephemeral));
    for (let count = 0; machines.some(({ replica }) => replica!.storage.logStart <= now); count++) {
      await this.succeed(client, { kind: 'set', path: '/filler', value: `filler ${count}`, version: -1 });
    }
    await this.succeed(client, { kind: 'close' });
    client.abandon();
    for (const machine of machines) machine.kill();
    await this.start(...machines);
  }

  async expectEverywhere(paths: string[], machines = this.machines): Promise<void> {
    this.network.heal();
    await this.start(...machines);
    for (const { replica } of machines) {
      const names = replica!.tree.view.children('/').filter((name) => name !== 'zookeeper');
      expect(names.map((name) => `/${name}`).sort()).toEqual(paths);
    }
  }
}

/** Settings under which snapshots and purges come quickly. */
export const FORGETFUL = { snapCount: 2, segmentBytes: 2048 };
