import { once } from 'node:events';
import { createServer, type Server, type Socket } from 'node:net';
import { createServer as createTlsServer } from 'node:tls';
import type { Log } from '#replica';
import type { Listener } from '../../settings/settings.js';

/** Room for every client of a failed member to arrive at once. The kernel may cap it lower. */
const ACCEPT_BACKLOG = 8192;

export async function listen(at: Listener, log: Log, accept: (socket: Socket) => void): Promise<Server> {
  const server = at.tls
    ? createTlsServer({ ...at.tls, noDelay: true }, accept)
    : createServer({ noDelay: true }, accept);
  server.on('drop', () => log.warn(`Port ${at.port} has all the connections that the limit on open files allows`));
  server.on('tlsClientError', (error: Error & { reason?: string }, socket: Socket) => {
    if (error.reason) log.warn(`A TLS handshake on port ${at.port} failed: ${error.reason}`);
    socket.destroy();
  });
  await once(server.listen({ host: at.host, port: at.port, backlog: ACCEPT_BACKLOG }), 'listening');
  // Running out of file descriptors, for one, costs a connection and not the server.
  return server.on('error', (error: Error) => log.warn(`Could not accept on port ${at.port}: ${error.message}`));
}
