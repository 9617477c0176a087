import { CreateMode } from '#protocol';
import { formatMember, type Member } from '#zab';
import { SUPER_CREDENTIAL } from './application.js';
import type { Client } from './client.js';
import type { Cluster } from './cluster.js';
import type { Request } from './wire.js';

/** Few, so that clients collide. */
const PATHS = ['/a', '/b', '/c', '/d'];

export const reconfigTo = (members: readonly Member[]): Request => ({
  kind: 'reconfig',
  members: members.map((member) => `server.${member.id}=${formatMember(member)}`).join(','),
});

/** Keeps clients busy with pipelined reads, writes, watches and syncs. */
export class Workload {
  running = true;
  private lastValue = 0;

  constructor(
    private readonly cluster: Cluster,
    private readonly pauseMsMax: number,
  ) {}

  addClient(): void {
    const client = this.cluster.addClient();
    client.credential = SUPER_CREDENTIAL;
    this.act(client);
  }

  /** No write of its own holds it back, so it is the one to notice a member that serves stale data. */
  addReader(): void {
    const { random, scheduler } = this.cluster;
    const client = this.cluster.addClient();
    const read = () => {
      if (client.connected && client.calls.length === 0) {
        client.send({ kind: 'sync' });
        client.send({ kind: 'get', path: random.pick(PATHS), watch: true });
      }
      if (this.running) scheduler.after(random.spread(20, 300), read);
    };
    read();
  }

  private act(client: Client): void {
    const { random, scheduler } = this.cluster;
    if (!this.running) return;
    if (client.connected && client.calls.length < 16) {
      for (let count = random.int(1, 4); count > 0; count--) client.send(this.nextRequest());
      if (random.chance(0.01)) client.send({ kind: 'close' });
      // Moves to another member with writes in flight.
      if (random.chance(0.02)) scheduler.after(random.spread(0.1, 5), () => client.disconnect());
    }
    scheduler.after(random.spread(2, this.pauseMsMax), () => this.act(client));
  }

  private nextRequest(): Request {
    const { random, model } = this.cluster;
    const path = random.pick(PATHS);
    // Some values span several sectors, so that their writes can tear.
    const value = `value ${++this.lastValue}`.padEnd(random.chance(0.1) ? random.int(300, 1500) : 0, '.');
    const existing = model.latest.nodes;
    return random.pick<() => Request>([
      () => ({ kind: 'create', path, value, mode: CreateMode.Persistent }),
      () => ({ kind: 'create', path, value, mode: CreateMode.Ephemeral }),
      () =>
        existing.size < 6
          ? { kind: 'create', path: '/s', value, mode: CreateMode.EphemeralSequential }
          : { kind: 'delete', path: random.pick([...existing.keys()]) },
      () => ({ kind: 'set', path, value, version: -1 }),
      () => ({ kind: 'set', path, value, version: existing.get(path)?.version ?? 0 }),
      () => ({ kind: 'multi', path, otherPath: random.pick(PATHS.filter((other) => other !== path)), value }),
      () => (random.chance(0.4) ? { kind: 'delete', path } : { kind: 'get', path, watch: false }),
      () => ({ kind: 'get', path, watch: true }),
      () => ({ kind: 'children', path: '/', watch: true }),
      () => ({ kind: 'sync' }),
    ])();
  }
}
