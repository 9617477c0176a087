import { once } from 'node:events';
import { connect, type AddressInfo, type Socket } from 'node:net';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import Fastify, { type FastifyInstance } from 'fastify';
import { evictStrangers } from './connections.js';

const PLACES = 10;
let fastify: FastifyInstance;

beforeEach(async () => {
  fastify = Fastify({ forceCloseConnections: true });
  fastify.server.maxConnections = PLACES;
  evictStrangers(fastify);
  fastify.get('/', { onRequest: async (request: any) => void (request.caller = request.headers.caller) }, () => 'ok');
  await fastify.listen({ host: '127.0.0.1', port: 0 });
});
afterEach(() => fastify.close());

function dial(): Socket {
  return connect((fastify.server.address() as AddressInfo).port, '127.0.0.1').on('error', () => {});
}

async function admitted(): Promise<Socket> {
  const socket = dial();
  await once(fastify.server, 'connection');
  return socket;
}

async function ask(socket: Socket, headers = 'caller: editor\r\n'): Promise<Socket> {
  socket.write(`GET / HTTP/1.1\r\nhost: zabra\r\n${headers}\r\n`);
  expect(`${await once(socket, 'data')}`).toMatch(/^HTTP\/1.1 200/);
  return socket;
}

test('strangers, silent or not, give way to newcomers and push out no caller', async () => {
  const caller = await ask(await admitted());
  const oldestClosed = once(await ask(await admitted(), ''), 'close');
  for (let count = 0; count < 3 * PLACES; count++) await admitted();
  await oldestClosed;
  await ask(caller);
  await ask(await admitted());
});

test('callers from one address may hold every place, and no more', async () => {
  const callers = [];
  while (callers.length < PLACES) callers.push(await ask(await admitted()));
  dial();
  await once(fastify.server, 'drop');
  for (const caller of callers) await ask(caller);
});
