import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { accountWith, ok } from '../../support/calls.js';
import { Ensemble, eventually, type Member } from '../../support/ensemble.js';
import { scratchFolder, writeInto } from '../../support/scratch.js';
import { installed, Program } from './programs.js';

const exporter = createServer((_request, response) => response.end('orders_total 7\n'));

let member: Member;
let prometheusPort: number;
let target: string;

const api = async (path: string) =>
  ((await (await fetch(`http://127.0.0.1:${prometheusPort}/api/v1/${path}`)).json()) as any).data;

const job = (name: string, query: string, credentials: object) => ({
  job_name: name,
  http_sd_configs: [{ url: `${member.url}/v1/prometheus/default${query}`, refresh_interval: '500ms', ...credentials }],
  relabel_configs: [{ source_labels: ['__meta_zabra_service'], target_label: 'service' }],
});

beforeAll(async () => {
  const ensemble = await Ensemble.start();
  [member] = ensemble.members;
  await once(exporter.listen(0, '127.0.0.1'), 'listening');
  const { address, port } = exporter.address() as AddressInfo;
  target = `${address}:${port}`;
  const metadata = { 'build.owner-名': '"订单"\n' };
  await ok(member, 'PUT', '/v1/services/default/orders/a', {
    address,
    port,
    persistent: true,
    tags: ['web'],
    metadata,
  });
  const { token } = await accountWith(member, 'prometheus', { role: 'viewer', namespace: 'default', service: '' });

  const folder = scratchFolder();
  const config = {
    global: { scrape_interval: '500ms' },
    scrape_configs: [
      job('bearer', '', { authorization: { type: 'Bearer', credentials: token } }),
      job('basic', '?tag=web&fit', { basic_auth: { username: 'prometheus', password: token } }),
    ],
  };
  prometheusPort = await ensemble.ports.take();
  await new Program(installed('prometheus/usr/bin/prometheus'), [
    `--config.file=${writeInto(folder, 'prometheus.yml', JSON.stringify(config))}`,
    `--storage.tsdb.path=${folder}/data`,
    `--web.listen-address=127.0.0.1:${prometheusPort}`,
  ]).untilOutput(/Server is ready/);
});

afterAll(() => void exporter.close().closeAllConnections());

test('Prometheus finds its targets with either kind of credentials, and scrapes them', async () => {
  await eventually(async () => expect((await api('query?query=orders_total')).result).toHaveLength(2));
  const { activeTargets } = await api('targets');
  for (const job of ['bearer', 'basic']) {
    expect(activeTargets.find(({ scrapePool }: any) => scrapePool === job)).toMatchObject({
      health: 'up',
      labels: { instance: target, service: 'orders' },
      discoveredLabels: { __meta_zabra_tags: ',web,', __meta_zabra_metadata_build_owner__: '"订单"\n' },
    });
  }
});

test('a drained instance stays a target, except for a job that asks for those fit for traffic', async () => {
  await ok(member, 'PATCH', '/v1/services/default/orders/a/override', { drained: true });
  await eventually(async () =>
    expect((await api('targets')).activeTargets).toMatchObject([
      { scrapePool: 'bearer', discoveredLabels: { __meta_zabra_status: 'out-of-service' } },
    ]),
  );
});
