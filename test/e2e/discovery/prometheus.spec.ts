import { beforeAll, expect, test } from '@jest/globals';
import { accountWith, ok } from '../../support/calls.js';
import { Ensemble, type Member } from '../../support/ensemble.js';
import { connectWire } from '../../support/wire-client.js';

const ROUTE = '/v1/prometheus/default';

let member: Member;

const idsIn = (groups: any[]) => groups.map(({ labels }) => labels.__meta_zabra_id);

beforeAll(async () => {
  [member] = (await Ensemble.start()).members;
  const register = (path: string, body: object) =>
    ok(member, 'PUT', `/v1/services/default/${path}`, { address: '192.0.2.1', port: 80, persistent: true, ...body });
  const metadata = { 'metrics.path': '/m', 团队: '"a"' };
  await register('orders/o1', { address: '2001:db8::1', secure: true, tags: ['a', 'b'], zone: 'east', metadata });
  await register('orders/o2', { status: 'down', version: '2' });
  await register('stock/s1', { tags: ['b'] });
});

test('DNS is off until a port is set', () => {
  expect(member.output).not.toMatch(/^ {2}DNS/m);
});

test('each instance is a target with its labels', async () => {
  const { json, headers } = await member.http('GET', ROUTE);
  expect(headers.get('content-type')).toMatch(/^application\/json/);
  expect(json[0]).toEqual({
    targets: ['[2001:db8::1]:80'],
    labels: {
      __meta_zabra_namespace: 'default',
      __meta_zabra_service: 'orders',
      __meta_zabra_id: 'o1',
      __meta_zabra_address: '2001:db8::1',
      __meta_zabra_port: '80',
      __meta_zabra_scheme: 'https',
      __meta_zabra_status: 'up',
      __meta_zabra_drained: 'false',
      __meta_zabra_weight: '1',
      __meta_zabra_zone: 'east',
      __meta_zabra_version: '',
      __meta_zabra_source: 'http',
      __meta_zabra_tags: ',a,b,',
      __meta_zabra_metadata_metrics_path: '/m',
      __meta_zabra_metadata___: '"a"',
    },
  });
});

test.each([
  ['', ['o1', 'o2', 's1']],
  ['?fit', ['o1', 's1']],
  ['?service=stock&service=stock&service=absent', ['s1']],
  ['?tag=b', ['o1', 's1']],
  ['?service=orders&tag=b&zone=east&metadata=metrics.path=/m', ['o1']],
  ['?version=3', []],
])('"%s" lists %j', async (query, ids) => {
  expect(idsIn(await ok(member, 'GET', ROUTE + query))).toEqual(ids);
});

test('a mistyped filter or namespace is an error, at which Prometheus keeps its targets', async () => {
  expect(await member.http('GET', `${ROUTE}?tags=a`)).toMatchObject({
    status: 400,
    text: expect.stringMatching('tags'),
  });
  expect((await member.http('GET', '/v1/prometheus/absent')).status).toBe(404);
});

test('a caller sees the services that it may read, with Bearer or Basic', async () => {
  const { token } = await accountWith(member, 'monitor', { role: 'viewer', namespace: 'default', service: 'stock' });
  const basic = (pair: string) => member.http('GET', ROUTE, { headers: { authorization: `Basic ${btoa(pair)}` } });
  expect(idsIn((await member.http('GET', ROUTE, { token })).json)).toEqual(['s1']);
  expect(idsIn((await basic(`monitor:${token}`)).json)).toEqual(['s1']);
  expect((await basic('monitor:wrong')).status).toBe(401);
  expect((await member.http('GET', `${ROUTE}?service=orders`, { token })).status).toBe(403);
});

test('a list that is sent in many pieces is whole, and an unreadable znode hides nothing', async () => {
  const wire = await connectWire(member.clientPort);
  await wire.create('/services/many', '');
  await wire.create('/services/many/empty', '');
  const ids = Array.from({ length: 3000 }, (_, n) => `${n}`).sort();
  await Promise.all(ids.map((id) => wire.create(`/services/many/${id}`, '{"address":"192.0.2.1","port":80}')));
  await wire.close();
  expect(idsIn(await ok(member, 'GET', `${ROUTE}?service=many`))).toEqual(ids);
});
