import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { beforeAll, expect, test } from '@jest/globals';
import { ok } from '../../support/calls.js';
import { startWithDns } from '../../support/dns-client.js';

let port: number;

async function dig(...args: string[]): Promise<string> {
  const { stdout } = await promisify(execFile)('dig', ['-r', '@127.0.0.1', '-p', `${port}`, '+tries=1', ...args]);
  expect(stdout).not.toMatch(/malformed|extra bytes|mismatch|bad packet/i);
  return stdout;
}

const short = async (...args: string[]) => (await dig('+short', ...args)).trim().split('\n').sort();

beforeAll(async () => {
  const { ensemble, clients } = await startWithDns();
  const [member] = ensemble.members;
  port = clients[0].port;
  const register = (path: string, body: object) =>
    ok(member, 'PUT', `/v1/services/default/${path}`, { port: 8080, persistent: true, ...body });
  await register('orders/a', { address: '192.0.2.10', weight: 3, tags: ['blue'] });
  await register('orders/b', { address: '192.0.2.11', port: 8081 });
  await register('orders/c', { address: '2001:db8::1' });
  await register('ledger/a', { address: 'ledger.example' });
  await Promise.all(Array.from({ length: 100 }, (_, n) => register(`many/${n}`, { address: `198.51.100.${n}` })));
});

test.each(['+notcp', '+tcp', '+noedns'])('dig %s resolves instances', async (option) => {
  expect(await short(option, 'orders.service.consul')).toEqual(['192.0.2.10', '192.0.2.11']);
  expect(await short(option, 'orders.service.zabra', 'AAAA')).toEqual(['2001:db8::1']);
  expect(await short(option, '_orders._blue.service.consul', 'SRV')).toEqual(['1 3 8080 c000020a.addr.consul.']);
  expect(await short(option, 'c000020a.addr.consul')).toEqual(['192.0.2.10']);
  expect(await short(option, 'ledger.service.consul')).toEqual(['ledger.example.']);
});

test('dig goes on to TCP when an answer is too large for UDP', async () => {
  const output = await dig('many.service.consul', 'SRV');
  expect(output).toContain('Truncated, retrying in TCP mode');
  expect(output).toContain('ANSWER: 100, AUTHORITY: 0, ADDITIONAL: 101');
});

test('dig understands each kind of refusal', async () => {
  expect(await dig('absent.service.consul')).toMatch(/status: NXDOMAIN[^]*AUTHORITY SECTION:\nconsul\.\s+0\s+IN\s+SOA/);
  expect(await dig('www.example')).toMatch(/status: REFUSED[^]*recursion requested but not available/);
  expect(await dig('+edns=1', '+noednsnegotiation', 'orders.service.consul')).toContain('status: BADVERS');
  expect(await dig('+opcode=status', 'orders.service.consul')).toContain('status: NOTIMP');
});
