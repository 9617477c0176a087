import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { afterAll, beforeEach, expect, jest, test } from '@jest/globals';
import { Probe } from '../registry.schemas.js';

// The real guard lets loopback through, and no test may call anything else. This one refuses it on demand.
let isRefused = false;
class RefusedAddress extends Error {}
jest.unstable_mockModule('../../jobs/outbound/guard.js', () => ({
  RefusedAddress,
  guardedHost(host: string) {
    if (isRefused) throw new RefusedAddress(`${host} is refused`);
    return { host };
  },
}));
const { passes, requireProbeable } = await import('./probe.js');

let connections = 0;
const server = createServer(({ url }, response) => {
  if (url !== '/silent') response.writeHead(Number(url!.slice(1)), { location: '/200' }).end();
}).on('connection', () => connections++);
await once(server.listen(0, '127.0.0.1'), 'listening');
const { port } = server.address() as AddressInfo;
afterAll(() => void server.close());
beforeEach(() => void ((isRefused = false), (connections = 0)));

const run = (probe: object, address = '127.0.0.1') => passes({ address, port }, Probe.parse(probe));

test.each([
  [{ type: 'http', path: '/204' }, true],
  [{ type: 'http', path: '/302' }, false],
  [{ type: 'http', path: '/503' }, false],
  [{ type: 'http', path: '/silent', timeoutMs: 100 }, false],
  [{ type: 'https', path: '/200' }, false],
])('%j passes: %s', async (probe, passed) => {
  expect(await run(probe)).toBe(passed);
});

test('an address that the guard refuses is never called, and cannot be registered with a probe', async () => {
  isRefused = true;
  expect([await run({ type: 'tcp' }), await run({ type: 'http', path: '/200' }), connections]).toEqual([
    false,
    false,
    0,
  ]);
  expect(() => requireProbeable('127.0.0.1')).toThrow(expect.objectContaining({ kind: 'invalid' }));
});

test('an address cannot choose another path', async () => {
  expect([await run({ type: 'http', path: '/500' }, `127.0.0.1:${port}/200#`), connections]).toEqual([false, 0]);
});
