import { fileURLToPath } from 'node:url';
import { beforeAll, expect, test } from '@jest/globals';
import { accountWith, ok } from '../../support/calls.js';
import { Ensemble, eventually, type Member } from '../../support/ensemble.js';
import { java, Program } from './programs.js';

const STOCK_SERVICE = fileURLToPath(new URL('stock-service.js', import.meta.url));

let member: Member;
let storefront: Program;
let storefrontPort: number;
let stock: { program: Program; port: number }[];

async function get(port: number, path: string): Promise<string> {
  const response = await fetch(`http://127.0.0.1:${port}${path}`);
  if (!response.ok) throw new Error(`${path} gave ${response.status}:\n${storefront.output.slice(-4000)}`);
  return response.text();
}

const askSpring = async (path: string) => JSON.parse(await get(storefrontPort, path));

/** Who answers a run of calls through Spring's load balancer, which takes turns. */
async function balancedOver(): Promise<string[]> {
  const answers = new Set<string>();
  for (let call = 0; call < 6; call++) answers.add(await get(storefrontPort, '/call/stock'));
  return [...answers].sort();
}

const untilBalancedOver = (ids: string[]) => eventually(async () => expect(await balancedOver()).toEqual(ids));
const override = (instance: string, body: object) =>
  ok(member, 'PATCH', `/v1/services/default/${instance}/override`, body);
const storefronts = async () => (await ok(member, 'GET', '/v1/services/default/storefront?all')).instances;

beforeAll(async () => {
  const ensemble = await Ensemble.start();
  [member] = ensemble.members;
  storefrontPort = await ensemble.ports.take();
  storefront = java('spring', 'shop.Storefront', [], {
    'spring.application.name': 'storefront',
    'server.address': '127.0.0.1',
    'server.port': storefrontPort,
    'spring.cloud.zookeeper.connect-string': member.address,
    'spring.cloud.zookeeper.discovery.instance-host': '127.0.0.1',
    'spring.cloud.zookeeper.discovery.instance-id': 'storefront-1',
    'spring.cloud.zookeeper.discovery.metadata.zone': 'west',
    // 35 s by default.
    'spring.cloud.loadbalancer.cache.ttl': '200ms',
  });
  const { token } = await accountWith(member, 'stock', { role: 'service', namespace: 'default' });
  stock = await Promise.all(
    ['stock-1', 'stock-2'].map(async (id) => {
      const program = new Program(process.execPath, [STOCK_SERVICE, member.url, id], { ZABRA_TOKEN: token });
      await program.untilOutput(/listening on \d+\n/);
      return { program, port: Number(/listening on (\d+)/.exec(program.output)![1]) };
    }),
  );
  await storefront.untilOutput(/Started Storefront/);
});

test('a Node service finds and calls a Spring Boot service', async () => {
  expect(await storefronts()).toMatchObject([
    { id: 'storefront-1', address: '127.0.0.1', port: storefrontPort, zone: 'west', status: 'up', source: 'zookeeper' },
  ]);
  expect(await get(stock[0].port, '/call/storefront')).toBe('storefront');
});

test('the Spring Boot service finds the Node service, and balances over its instances', async () => {
  expect(await askSpring('/instances/stock')).toContainEqual({
    id: 'stock-1',
    uri: `http://127.0.0.1:${stock[0].port}`,
    metadata: expect.objectContaining({ team: '仓库', zone: 'east', weight: '1' }),
  });
  expect(await balancedOver()).toEqual(['stock-1', 'stock-2']);
  expect(await askSpring('/curator/stock')).toEqual(['stock-1', 'stock-2']);
});

test('Spring reads a secure, persistent instance', async () => {
  const body = { address: 'ledger.test', port: 8443, secure: true, persistent: true };
  await ok(member, 'PUT', '/v1/services/default/ledger/main', body);
  expect(await askSpring('/instances/ledger')).toMatchObject([{ id: 'main', uri: 'https://ledger.test:8443' }]);
});

test("a drain takes effect in Spring's load balancer and in Curator's, and so does its end", async () => {
  await override('stock/stock-1', { drained: true });
  await untilBalancedOver(['stock-2']);
  expect(await askSpring('/curator/stock')).toEqual(['stock-2']);
  await override('stock/stock-1', { drained: false });
  await untilBalancedOver(['stock-1', 'stock-2']);
});

test('an instance that Spring registered can be drained and reweighted, and Spring still reads it', async () => {
  await override('storefront/storefront-1', { drained: true, weight: 7 });
  expect(await get(stock[0].port, '/call/storefront')).toBe('nobody');
  expect(await askSpring('/instances/storefront')).toMatchObject([
    { metadata: { instance_status: 'OUT_OF_SERVICE', weight: '7', zone: 'west' } },
  ]);
  await override('storefront/storefront-1', { drained: false });
  expect(await get(storefrontPort, '/call/storefront')).toBe('storefront');
});

test('each side sees the other leave', async () => {
  await stock[1].program.finish();
  await untilBalancedOver(['stock-1']);
  await storefront.finish();
  expect(await storefronts()).toEqual([]);
});
