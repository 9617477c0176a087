import { beforeAll, expect, test } from '@jest/globals';
import { ok } from '../../support/calls.js';
import { startWithDns, type DnsClient } from '../../support/dns-client.js';
import { eventually, type Ensemble, type Member } from '../../support/ensemble.js';

const NAME = 'orders.service.west.sd.example';

let ensemble: Ensemble;
let clients: DnsClient[];
let leader: Member;
let follower: Member;
let dns: DnsClient;

const register = (id: string, address: string) =>
  ok(leader, 'PUT', `/v1/services/default/orders/${id}`, { address, port: 80, persistent: true });

async function ask() {
  const { rcode, answers, additionals } = await dns.ask(NAME, 'A', { edns: 1232 });
  return { rcode, answers: answers.length, stale: additionals[0].options.some(({ code }: any) => code === 15) };
}

beforeAll(async () => {
  const settings = { dnsDomains: 'SD.example.', dnsDatacenter: 'West', dnsTtl: 5, dnsRecordLimit: 2, snapCount: 4 };
  ({ ensemble, clients } = await startWithDns({ voters: 2, settings }));
  leader = await ensemble.leader();
  [follower] = await ensemble.followers();
  dns = clients[follower.id - 1];
});

test("a follower's answer holds every acknowledged write, under the settings given", async () => {
  for (let n = 1; n <= 20; n++) {
    await register('a', `192.0.2.${n}`);
    expect(await dns.data(NAME)).toEqual([`192.0.2.${n}`]);
  }
  await register('b', '192.0.2.101');
  await register('c', '192.0.2.102');
  expect(await dns.ask(NAME, 'SRV')).toMatchObject({ flag_tc: false, answers: [{ ttl: 5 }, { ttl: 5 }] });
  expect(await dns.data('orders.service.consul')).toBe('REFUSED');
});

test('while the leader is silent, DNS and Prometheus get stale answers that say so', async () => {
  leader.freeze();
  expect(await ask()).toEqual({ rcode: 'NOERROR', answers: 2, stale: true });
  const { json, headers } = await follower.http('GET', '/v1/prometheus/default');
  expect([json.length, headers.get('zabra-stale')]).toEqual([3, 'true']);
  leader.thaw();
  await eventually(async () => expect(await ask()).toEqual({ rcode: 'NOERROR', answers: 2, stale: false }));
});

test('a member that restarts with no quorum answers from its disk, and one with no data says that it cannot', async () => {
  await leader.kill();
  expect(await follower.stop()).toBe(0);
  await follower.spawn().untilOutput(/waiting for a quorum/);
  expect(await ask()).toMatchObject({ rcode: 'NOERROR', stale: true });
  await follower.wipe();
  await follower.spawn().untilOutput(/waiting for a quorum/);
  expect(await dns.data(NAME)).toBe('SERVFAIL');
});
