import { beforeAll, expect, test } from '@jest/globals';
import { enrol, ok } from '../../e2e/access/support.js';
import { Ensemble, eventually, type Member } from '../../support/ensemble.js';
import { compile, SpringApplication } from './application.js';

let member: Member;

async function publish(namespace: string, values: Record<string, string>) {
  for (const [key, body] of Object.entries(values))
    await ok(member.http('PUT', `/v1/config/${namespace}/${key}`, { body }));
}

const ORDERS = { 'spring.application.name': 'orders', 'spring.profiles.active': 'prod' };

beforeAll(async () => {
  const [ensemble] = await Promise.all([Ensemble.start(), compile('Orders')]);
  [member] = ensemble.members;
});

test('a Spring Boot application gets its layers through Spring Cloud Config', async () => {
  await ok(member.http('PUT', '/v1/namespaces/shop', { body: {} }));
  await publish('shop', {
    'application/application.yml':
      'shop:\n  greeting: hello\n  hosts: [a, b, c]\n  db: {user: shared, url: "jdbc:h2:mem"}\n',
    'orders/application.yml': [
      '\uFEFFshop.account-id: 9007199254740993',
      '---',
      'spring.config.activate.on-profile: prod',
      'shop.greeting: 你好 ${shop.db.user}',
      '---',
      'spring.config.activate.on-profile: "!prod"',
      'shop.db.debug: never in prod',
    ].join('\r\n'),
    'orders,prod/db.properties': 'shop.db.user=orders\nshop.db.url=loses\n',
    'orders,prod/shop.db.url': 'jdbc:postgresql://db/orders',
    'orders,prod/shop.hosts[0]': 'x',
    'orders,prod/shop.hosts[1]': 'y',
  });
  const { token } = await enrol(member, 'orders', [{ role: 'service', namespace: 'shop', config: 'orders' }]);
  const application = new SpringApplication('Orders', {
    ...ORDERS,
    'spring.config.import': `configserver:${member.url}/spring/shop`,
    'spring.cloud.config.username': 'orders',
    'spring.cloud.config.password': token,
    'spring.cloud.zookeeper.enabled': false,
  });
  expect(await eventually(() => application.last('settings'))).toEqual({
    greeting: '你好 orders',
    accountId: '9007199254740993',
    hosts: ['x', 'y'],
    db: { user: 'orders', url: 'jdbc:postgresql://db/orders' },
  });
  await application.stop();
});

test('and through Spring Cloud Zookeeper Config, which refreshes it live', async () => {
  await publish('default', {
    'application/shop.greeting': 'hello',
    'application/shop.hosts': 'a,b',
    'orders/shop/account-id': '9007199254740993',
    'orders/shop.db.url': 'jdbc:h2:mem',
  });
  const application = new SpringApplication('Orders', {
    ...ORDERS,
    'spring.config.import': `zookeeper:${member.address}`,
    'spring.cloud.zookeeper.config.root': '/zabra/namespaces/default/config',
    'spring.cloud.zookeeper.discovery.enabled': false,
  });
  const settles = (settings: object) => eventually(() => expect(application.last('settings')).toEqual(settings));
  const first = { greeting: 'hello', accountId: '9007199254740993', hosts: ['a', 'b'], db: { url: 'jdbc:h2:mem' } };
  await settles(first);

  await publish('default', { 'application/shop.greeting': '你好' });
  await settles({ ...first, greeting: '你好' });
  // This layer did not exist when the application started, and goes again with its only key.
  await publish('default', { 'orders,prod/shop.greeting': 'from the profile' });
  await settles({ ...first, greeting: 'from the profile' });
  await ok(member.http('DELETE', '/v1/config/default/orders,prod/shop.greeting'));
  await settles({ ...first, greeting: '你好' });
});
