import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { afterAll } from '@jest/globals';
import { CreateMode } from '#protocol';
import { ok } from '../../support/calls.js';
import type { Member } from '../../support/ensemble.js';
import type { Watcher } from '../../support/watch-client.js';
import { requests, type WireClient } from '../../support/wire-client.js';

export const SERVICES = '/v1/services/default';
export const SPRING_CLASS = 'org.springframework.cloud.zookeeper.discovery.ZookeeperInstance';

export const curatorJson = (fields = {}, metadata = {}) =>
  JSON.stringify({
    address: '10.0.0.9',
    port: 9000,
    sslPort: null,
    payload: { '@class': SPRING_CLASS, metadata },
    ...fields,
  });

export async function createEphemeral(client: WireClient, path: string, data: string) {
  for (let end = 0; (end = path.indexOf('/', end + 1)) !== -1;) {
    await client.send(requests.create(path.slice(0, end), '', { mode: CreateMode.Container }));
  }
  await client.create(path, data, { mode: CreateMode.Ephemeral });
}

/** As Curator does it: containers, then an ephemeral node. */
export const announce = (client: WireClient, name: string, data: string) =>
  createEphemeral(client, `/services/${name}`, data);

export const nodeJson = async (client: WireClient, name: string) =>
  JSON.parse(`${(await client.getData(`/services/${name}`)).data}`);

export const instancesOf = async (member: Member, service: string) =>
  (await ok(member, 'GET', `${SERVICES}/${service}`)).instances;

export const idsOf = async (member: Member, service: string) =>
  (await instancesOf(member, service)).map(({ id }) => id);

/** An instance's events, oldest first. */
export async function storyOf(member: Member, service: string, id: string) {
  const { events } = await ok(member, 'GET', `${SERVICES}/${service}/timeline?instance=${encodeURIComponent(id)}`);
  return events.reverse().map(({ event, cause }) => `${event} ${cause}`);
}

/** The ids that a client of these streams, read one after the other, holds after each event. */
export function listsOf(...watchers: Watcher[]): string[][] {
  let held = new Set<string>();
  return watchers.flatMap(({ events }) =>
    events.flatMap(({ name, data }) => {
      if (name === 'snapshot') held = new Set(data.services.flatMap(({ instances }) => instances.map(({ id }) => id)));
      else if (name !== 'change') return [];
      for (const { id, instance } of data.instances ?? []) held[instance ? 'add' : 'delete'](id);
      return [[...held].sort()];
    }),
  );
}

const targets: ProbeTarget[] = [];
afterAll(() => targets.forEach((target) => target.close()));

/** A server on loopback for probes to call. All that it answers carries `INSIDE`. */
export class ProbeTarget {
  static readonly INSIDE = 'only-for-insiders';
  status = 200;
  readonly paths: string[] = [];
  private readonly server = createServer((request, response) => {
    this.paths.push(request.url!);
    response.writeHead(this.status, ProbeTarget.INSIDE, { 'x-inside': ProbeTarget.INSIDE }).end(ProbeTarget.INSIDE);
  });
  endpoint = { address: '127.0.0.1', port: 0 };

  static async start(port = 0): Promise<ProbeTarget> {
    const target = new ProbeTarget();
    await once(target.server.listen(port, '127.0.0.1'), 'listening');
    target.endpoint.port = (target.server.address() as AddressInfo).port;
    targets.push(target);
    return target;
  }

  close(): void {
    this.server.close().closeAllConnections();
  }
}

export const QUICK = { intervalMs: 500, timeoutMs: 10_000, rise: 1, fall: 1 };
