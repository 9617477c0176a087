import { beforeAll, expect, test } from '@jest/globals';
import { ok } from '../../support/calls.js';
import { Ensemble, eventually, type Member } from '../../support/ensemble.js';
import { java, LOOPBACK_NAME, type Program } from './programs.js';

const PROPERTIES = {
  DUBBO_IP_TO_BIND: LOOPBACK_NAME,
  'dubbo.network.interface.ignored': '.*',
  'dubbo.application.logger': 'slf4j',
  'dubbo.service.shutdown.wait': 500,
  'org.slf4j.simpleLogger.defaultLogLevel': 'warn',
};

let member: Member;
let provider: Program;
let consumer: Program;
let port: number;

const dubbo = (role: string, ...args: string[]) =>
  java('dubbo', 'shop.Greetings', [role, `zookeeper://${member.address}`, ...args], PROPERTIES);
const listed = (service: string) => ok(member, 'GET', `/v1/services/default/${service}`);

beforeAll(async () => {
  const ensemble = await Ensemble.start();
  [member] = ensemble.members;
  port = await ensemble.ports.take();
  provider = dubbo('provider', `${port}`);
  await provider.untilOutput(/^ready$/m);
  consumer = dubbo('consumer');
  await consumer.untilOutput(/^ready$/m);
});

test('a Dubbo consumer calls its provider', async () => {
  consumer.send('世界');
  await consumer.untilOutput(/^Hello, /m);
  expect(consumer.output).toMatch(/^Hello, 世界$/m);
});

test('the provider is listed by its interface and by its application, and the consumer too', async () => {
  const endpoint = { address: LOOPBACK_NAME, port, status: 'up' };
  expect(await listed('shop.Greeter')).toMatchObject({
    instances: [{ ...endpoint, source: 'dubbo', metadata: { application: 'greetings-provider', methods: 'greet' } }],
    unreadable: [],
  });
  await eventually(async () =>
    expect(await listed('greetings-provider')).toMatchObject({ instances: [endpoint], unreadable: [] }),
  );
  expect((await listed('shop.Greeter/consumers')).consumers).toMatchObject([{ application: 'greetings-consumer' }]);
  const { services } = await ok(member, 'GET', '/v1/services/default');
  expect(services.map(({ name }: { name: string }) => name)).toEqual(['greetings-provider', 'shop.Greeter']);
});

test('both leave the lists when they shut down', async () => {
  await Promise.all([consumer.finish(), provider.finish()]);
  expect((await listed('shop.Greeter/consumers')).consumers).toEqual([]);
  expect((await ok(member, 'GET', '/v1/services/default')).services).toEqual([]);
});
