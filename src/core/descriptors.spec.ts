import { once } from 'node:events';
import { connect, createServer, type AddressInfo } from 'node:net';
import { expect, test } from '@jest/globals';
import { ConnectionPlaces } from './descriptors.js';

test('one port cannot take every descriptor, and what it gives back another may use', async () => {
  const places = new ConnectionPlaces(20);
  const servers = [0, 1].map(() => createServer().listen(0, '127.0.0.1'));
  for (const server of servers) places.share(server);
  await Promise.all(servers.map((server) => once(server, 'listening')));
  async function fill(server) {
    const accepted = [];
    for (;;) {
      const outcome = new Promise((resolve) => server.once('connection', resolve).once('drop', () => resolve(null)));
      connect((server.address() as AddressInfo).port, '127.0.0.1').on('error', () => {});
      const socket = await outcome;
      if (!socket) return accepted;
      accepted.push(socket);
    }
  }
  for (const server of servers) server.setMaxListeners(0);
  const [first, second] = [await fill(servers[0]), await fill(servers[1])];
  expect([first.length, second.length]).toEqual([14, 3]);
  await Promise.all(first.map((socket) => once(socket.destroy(), 'close')));
  const more = await fill(servers[1]);
  expect(more).toHaveLength(11);
  for (const socket of [...second, ...more]) socket.destroy();
  for (const server of servers) server.close();
});
