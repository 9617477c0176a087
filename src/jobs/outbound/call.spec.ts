import { once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { Authority } from '../../../test/support/certificates.js';
import { scratchFolder } from '../../../test/support/scratch.js';
import { call } from './call.js';

const seen = [];
const routes = {
  '/ok': (response) => response.end('fine'),
  '/moved': (response) => response.writeHead(307, { location: '/elsewhere' }).end(),
  '/silent': () => {},
  '/unfinished': (response) => response.write('and then'),
  '/cut': (response) => response.destroy(),
  '/endless': (response) => {
    const pour = () => response.write(Buffer.alloc(1 << 20));
    response.on('drain', pour);
    pour();
  },
};
const server = createServer((request, response) => {
  seen.push({ path: request.url, port: request.socket.remotePort, headers: request.headers });
  routes[request.url](response);
});
const post = (path, timeoutMs = 600_000, host = '127.0.0.1') =>
  call({ method: 'POST', url: `http://${host}:${server.address().port}${path}`, headers: {}, body: '{}', timeoutMs });

beforeAll(() => once(server.listen(0, '127.0.0.1'), 'listening'));
afterAll(() => server.close().closeAllConnections());

test('calls by name reach the server and share a connection', async () => {
  for (let round = 0; round < 2; round++) expect((await post('/ok', 600_000, 'localhost')).status).toBe(200);
  expect(seen.at(-1).port).toBe(seen.at(-2).port);
});

test('a user and password in the URL are sent as Basic authentication', async () => {
  await post('/ok', 600_000, 'receiver:p%40ss@127.0.0.1');
  expect(seen.at(-1).headers.authorization).toBe(`Basic ${btoa('receiver:p@ss')}`);
});

test('a certificate that nobody vouches for is an error', async () => {
  const secure = createSecureServer(new Authority(scratchFolder()).issue('receiver'));
  await once(secure.listen(0, '127.0.0.1'), 'listening');
  const url = `https://localhost:${secure.address().port}/`;
  const calling = call({ method: 'GET', url, headers: {}, timeoutMs: 600_000 }).finally(() => secure.close());
  await expect(calling).rejects.toThrow('unable to verify');
});

test('a redirect is reported and not followed', async () => {
  expect((await post('/moved')).status).toBe(307);
  expect(seen.at(-1).path).toBe('/moved');
});

test('an endless body is cut off long before the deadline', async () => {
  expect((await post('/endless')).status).toBe(200);
});

test('the deadline ends a call that gets no answer, and one whose body never ends', async () => {
  await expect(post('/silent', 50)).rejects.toThrow('no answer within 50 ms');
  expect((await post('/unfinished', 1000)).status).toBe(200);
});

test('a dropped connection is an error', async () => {
  await expect(post('/cut')).rejects.toThrow('socket hang up');
});
