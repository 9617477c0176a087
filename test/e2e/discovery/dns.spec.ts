import { Resolver } from 'node:dns/promises';
import { once } from 'node:events';
import { buffer } from 'node:stream/consumers';
import { beforeAll, describe, expect, test } from '@jest/globals';
import dnsPacket from 'dns-packet';
import fc from 'fast-check';
import { ok } from '../../support/calls.js';
import { messagesIn, queryOf, startWithDns, type DnsClient } from '../../support/dns-client.js';
import { eventually, type Member } from '../../support/ensemble.js';
import { connectWire } from '../../support/wire-client.js';

const STRANGER = '127.0.0.2';
const ORDERS = ['192.0.2.10', '192.0.2.11'];
const MANY = 2000;

let member: Member;
let dns: DnsClient;

const register = (path: string, address: string, more = {}) =>
  ok(member, 'PUT', `/v1/services/${path}`, { address, port: 80, persistent: true, ...more });

async function withGrants(account: object, check: () => Promise<void>) {
  const { grants } = await ok(member, 'GET', '/v1/accounts/anonymous');
  await ok(member, 'PUT', '/v1/accounts/anonymous', account);
  await check().finally(() => ok(member, 'PUT', '/v1/accounts/anonymous', { grants, disabled: false }));
}

beforeAll(async () => {
  const { ensemble, clients } = await startWithDns({ settings: { trustedNetworks: '127.0.0.1' } });
  [[member], [dns]] = [ensemble.members, clients];
  await register('default/orders/a', '192.0.2.10', { weight: 3, tags: ['Blue', 'v1.2'] });
  await register('default/orders/b', '192.0.2.11');
  await register('default/orders/c', '192.0.2.11', { port: 81, weight: 0 });
  await register('default/orders/d', '2001:DB8:0::1');
  await register('default/orders/e', '192.0.2.99', { status: 'starting' });
  await register('default/org.example.Greeter/a', '192.0.2.20', { tags: ['blue'] });
  await ok(member, 'PUT', '/v1/namespaces/Prod.EU', {});
  await register('Prod.EU/orders/a', '192.0.2.30');
  const wire = await connectWire(member.clientPort);
  await wire.create('/services/many', '');
  const node = (n: number) => JSON.stringify({ address: `10.0.${n >> 8}.${n & 255}`, port: 80 });
  await Promise.all(Array.from({ length: MANY }, (_, n) => wire.create(`/services/many/${n}`, node(n))));
  await wire.create('/services/odd', '');
  for (const [n, address] of ['[::1]', 'a b', `${'x'.repeat(64)}.example`, '10.0.0.256', 'a..b'].entries()) {
    await wire.create(`/services/odd/${n}`, JSON.stringify({ address, port: 80 }));
  }
  await wire.close();
});

describe('names', () => {
  test('the banner shows the port, and a real resolver gets each address and endpoint once', async () => {
    expect(member.output).toMatch(new RegExp(`^  DNS +127.0.0.1:${dns.port}$`, 'm'));
    const resolver = new Resolver({ timeout: 30_000 });
    resolver.setServers([`127.0.0.1:${dns.port}`]);
    expect((await resolver.resolve4('orders.service.consul')).sort()).toEqual(ORDERS);
    expect(await resolver.resolve6('orders.service.zabra')).toEqual(['2001:db8::1']);
    expect(await resolver.resolveSrv('orders.service.consul')).toHaveLength(4);
  });

  test('SRV gives weights, and targets that resolve as the additional section says', async () => {
    expect(await dns.data('orders.service.consul', 'SRV')).toEqual([
      '0 81 c000020b.addr.consul',
      '1 80 20010db8000000000000000000000001.addr.consul',
      '1 80 c000020b.addr.consul',
      '3 80 c000020a.addr.consul',
    ]);
    const { additionals } = await dns.ask('orders.service.consul', 'SRV');
    expect(additionals).toHaveLength(3);
    for (const { name, type, data } of additionals) expect(await dns.data(name, type)).toEqual([data]);
  });

  test('fractional weights keep their proportions', async () => {
    await register('default/canary/a', '192.0.2.1', { weight: 0.05 });
    await register('default/canary/b', '192.0.2.2', { weight: 2 });
    const records = await dns.data('canary.service.consul', 'SRV');
    expect(records).toEqual(['2000 80 c0000202.addr.consul', '50 80 c0000201.addr.consul']);
  });

  test.each([
    ['orders.service.dc1.consul', ORDERS],
    ['orders.service.default.ns.dc1.dc.consul', ORDERS],
    ['_orders._tcp.service.consul', ORDERS],
    ['_orders._tcp.consul', ORDERS],
    ['blue.orders.service.consul', ['192.0.2.10']],
    ['v1.2.orders.service.consul', ['192.0.2.10']],
    ['_orders._blue.service.dc1.consul', ['192.0.2.10']],
    ['org.example.greeter.service.consul', ['192.0.2.20']],
    ['blue.org.example.Greeter.service.consul', ['192.0.2.20']],
    ['_org.example.Greeter._tcp.service.consul', ['192.0.2.20']],
    ['orders.service.consul', ORDERS],
    ['green.orders.service.consul', 'NXDOMAIN'],
    ['orders.service.dc2.consul', 'NXDOMAIN'],
    ['orders.service.dc2.dc.consul', 'NXDOMAIN'],
    ['orders.consul', 'NXDOMAIN'],
    ['c00002.addr.consul', 'NXDOMAIN'],
    ['service.consul', []],
    ['_tcp.service.dc1.consul', []],
    ['service.default.ns.consul', []],
    ['default.ns.consul', []],
    ['addr.consul', []],
    ['orders.service.notconsul', 'REFUSED'],
    ['.', 'REFUSED'],
  ])('%s gives %j', async (name, expected) => {
    expect(await dns.data(name)).toEqual(expected);
  });

  test("a reply is authoritative, offers no recursion and keeps the question's case", async () => {
    const name = 'bLUe.OrDeRs.SERVICE.cONSul';
    expect(await dns.ask(name)).toMatchObject({
      ...{ id: 7, flag_aa: true, flag_rd: true, flag_ra: false, flag_tc: false },
      questions: [{ name }],
      answers: [{ name, ttl: 0, data: '192.0.2.10' }],
    });
  });

  test('a negative answer carries the SOA, and tells a missing type from a missing name', async () => {
    const soa = [{ type: 'SOA', name: 'zabra', ttl: 0, data: { minimum: 0 } }];
    const none = { answers: [], authorities: soa, flag_aa: true };
    expect(await dns.ask('absent.service.zabra')).toMatchObject({ rcode: 'NXDOMAIN', ...none });
    expect(await dns.ask('blue.orders.service.zabra', 'AAAA')).toMatchObject({ rcode: 'NOERROR', ...none });
    expect(await dns.ask('orders.service.zabra', 'TXT')).toMatchObject({ rcode: 'NOERROR', ...none });
    expect((await dns.ask('zabra', 'SOA')).answers).toMatchObject(soa);
  });

  test('a host name is an SRV target, and an alias while no instance has an IP address', async () => {
    await register('default/db/a', 'DB.example.');
    expect(await dns.data('db.service.consul', 'SRV')).toEqual(['1 80 db.example']);
    expect((await dns.ask('db.service.consul', 'AAAA')).answers).toMatchObject([{ type: 'CNAME', data: 'db.example' }]);
    await register('default/db/b', '192.0.2.40');
    expect(await dns.data('db.service.consul')).toEqual(['192.0.2.40']);
    expect(await dns.data('db.service.consul', 'AAAA')).toEqual([]);
    expect(await dns.data('db.service.consul', 'SRV')).toHaveLength(2);
  });

  test('an address that DNS cannot carry hides no other', async () => {
    expect(await dns.data('odd.service.consul', 'SRV')).toEqual([`1 80 ${'1'.padStart(32, '0')}.addr.consul`]);
  });

  test('answers follow a move, a drain and the end of the last instance', async () => {
    await register('default/moving/a', '192.0.2.1', { tags: ['old'] });
    await register('default/moving/a', '192.0.2.2');
    expect(await dns.data('moving.service.consul')).toEqual(['192.0.2.2']);
    expect(await dns.data('old.moving.service.consul')).toBe('NXDOMAIN');
    await ok(member, 'PATCH', '/v1/services/default/moving/a/override', { drained: true });
    expect(await dns.data('moving.service.consul')).toBe('NXDOMAIN');
    await ok(member, 'PATCH', '/v1/services/default/moving/a/override', { drained: false });
    expect(await dns.data('moving.service.consul')).toEqual(['192.0.2.2']);
    await ok(member, 'DELETE', '/v1/services/default/moving/a');
    expect(await dns.data('moving.service.consul')).toBe('NXDOMAIN');
  });
});

describe('sizes', () => {
  test.each([
    [undefined, 512],
    [100, 512],
    [1232, 1232],
    [65_000, 4096],
  ])('with an EDNS size of %s, a reply fills at most %i bytes and says that there is more', async (edns, limit) => {
    for (const type of ['A', 'SRV']) {
      const { bytes, flag_tc, additionals } = await dns.ask('many.service.consul', type, { edns });
      expect(bytes).toBeLessThanOrEqual(limit);
      expect(bytes).toBeGreaterThan(limit - 110);
      expect(flag_tc).toBe(true);
      expect(additionals.some(({ type }: any) => type === 'OPT')).toBe(edns !== undefined);
    }
  });

  test('TCP gives as many as a message holds, each once, and another choice each time', async () => {
    const ask = () => dns.ask('many.service.consul', 'A', { tcp: true });
    const replies = [await ask(), await ask()];
    const [first, second] = replies.map(({ answers }) => answers.map(({ data }: any) => data));
    expect(replies[0]).toMatchObject({ flag_tc: false });
    expect(replies[0].bytes).toBeGreaterThan(65_400);
    expect(new Set(first).size).toBe(first.length);
    expect(new Set([...first, ...second]).size).toBeGreaterThan(first.length);
  });
});

describe('who is answered', () => {
  test.each([false, true])('a client outside trustedNetworks is refused, with tcp: %s', async (tcp) => {
    for (const name of ['orders.service.consul', 'absent.service.consul', 'c000020a.addr.consul']) {
      const reply = await dns.ask(name, 'A', { tcp, from: STRANGER });
      expect(reply).toMatchObject({ rcode: 'REFUSED', answers: [], bytes: dnsPacket.encodingLength(queryOf(name)) });
    }
  });

  test("anonymous's grants decide, and a refusal does not show whether the service exists", async () => {
    const ask = (name: string) => dns.data(`${name}.consul`);
    expect(await ask('orders.service.prod.eu.ns')).toBe('REFUSED');
    await withGrants({ grants: [{ role: 'viewer', namespace: 'Prod.EU', service: 'orders' }] }, async () => {
      expect(await ask('orders.service.prod.eu.ns')).toEqual(['192.0.2.30']);
      expect(await ask('_orders._tcp.prod.eu.ns')).toEqual(['192.0.2.30']);
      for (const name of ['orders.service', 'absent.service', 'absent.service.prod.eu.ns']) {
        expect(await ask(name)).toBe('REFUSED');
      }
    });
    await withGrants({ disabled: true }, async () => expect(await ask('orders.service')).toBe('REFUSED'));
  });
});

describe('bad input', () => {
  const good = queryOf('orders.service.consul', 'A', 1232);
  const [question, opt] = [good.questions![0], good.additionals![0]];

  test.each([
    ['no question', { questions: [] }, 'FORMERR'],
    ['two questions', { questions: [question, question] }, 'FORMERR'],
    ['two OPT records', { additionals: [opt, opt] }, 'FORMERR'],
    ['an update', { flags: 5 << 11 }, 'NOTIMP'],
    ['another class', { questions: [{ ...question, class: 'CH' }] }, 'REFUSED'],
    ['a zone transfer', { questions: [{ name: 'consul', type: 'AXFR' }] }, 'REFUSED'],
  ])('%s gets its error', async (_what, change, rcode) => {
    expect(await dns.send({ ...good, ...change } as never)).toMatchObject({ id: 7, rcode, answers: [] });
  });

  test('a response gets no reply', async () => {
    const replies = await dns.exchange(
      [{ ...good, id: 1, type: 'response' as const }, good].map((p) => dnsPacket.encode(p)),
    );
    expect(dnsPacket.decode(replies[0]).id).toBe(7);
  });

  test('damaged messages stop nothing, and every reply to one is well formed', async () => {
    const bytes = dnsPacket.encode({ ...good, id: 1 });
    const damage = fc.array(fc.tuple(fc.integer({ min: 2, max: bytes.length - 1 }), fc.nat(255)), { maxLength: 4 });
    const damaged = fc.tuple(damage, fc.nat(bytes.length * 4)).map(([edits, length]) => {
      const copy = Buffer.from(bytes);
      for (const [at, byte] of edits) copy[at] = byte;
      return copy.subarray(0, length);
    });
    const noise = fc.uint8Array({ maxLength: 80 }).map((array) => Buffer.from([0, 1, ...array]));
    const rcodes = new Set();
    for (const batch of fc.sample(fc.array(fc.oneof(damaged, noise), { minLength: 40 }), { seed: 53, numRuns: 30 })) {
      const replies = await dns.exchange([...batch, dnsPacket.encode(good)], (reply) => reply.readUInt16BE(0) === 7);
      const socket = await dns.connect();
      socket.end(Buffer.concat(batch.flatMap((message) => [Buffer.from([0, message.length]), message])));
      replies.push(...messagesIn(await buffer(socket)));
      for (const reply of replies) rcodes.add((dnsPacket.decode(reply) as any).rcode);
    }
    expect([...rcodes].sort()).toEqual(['FORMERR', 'NOERROR', 'NOTIMP', 'NXDOMAIN', 'REFUSED']);
  });
});

describe('a TCP connection', () => {
  const query = (id: number) => dnsPacket.streamEncode(queryOf('orders.service.consul', 'A', undefined, { id }));

  test('answers queries in order, however they are split', async () => {
    const socket = await dns.connect();
    const stream = Buffer.concat([1, 2, 3].map(query));
    socket.write(stream.subarray(0, query(1).length + 1));
    await once(socket, 'readable');
    socket.end(stream.subarray(query(1).length + 1));
    expect(messagesIn(await buffer(socket)).map((reply) => dnsPacket.decode(reply).id)).toEqual([1, 2, 3]);
  });

  test('is closed when it announces more than any query holds', async () => {
    const socket = await dns.connect();
    socket.write(Buffer.concat([query(1), Buffer.from([0xff, 0xff])]));
    expect(messagesIn(await buffer(socket))).toHaveLength(1);
  });

  test('gives way to a new one when there are too many, but never to a stranger', async () => {
    const open = async (count: number, from?: string) => {
      const sockets = [];
      while (sockets.length < count) sockets.push((await dns.connect(from)).resume());
      return sockets;
    };
    const [oldest] = await open(1);
    const strangers = await open(300, STRANGER);
    await eventually(() => strangers.every((socket) => socket.closed));
    oldest.write(query(1));
    await once(oldest, 'data');
    const others = await open(256);
    await eventually(() => oldest.closed);
    expect(others.filter((socket) => socket.closed)).toEqual([]);
    expect(await dns.data('orders.service.consul', 'A', { tcp: true })).toEqual(ORDERS);
    for (const socket of others) socket.destroy();
  });
});
