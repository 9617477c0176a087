import type { Socket } from 'node:net';
import type { FastifyInstance } from 'fastify';

/** The same for a TLS socket and the plain one beneath it. */
const peerOf = ({ remoteAddress, remotePort }: Socket): string => `${remoteAddress} ${remotePort}`;

/**
 * Whoever takes the last place costs the oldest connection that has shown no valid credential its own. So strangers
 * cannot keep anyone out by waiting, and one address, such as a proxy's, may still hold every place.
 */
export function evictStrangers(fastify: FastifyInstance): void {
  const open = new Set<Socket>();
  /** Oldest first. */
  const strangers = new Map<string, Socket>();
  const proven = new WeakSet<Socket>();
  const forget = (peer: string, socket: Socket): void => {
    open.delete(socket);
    if (strangers.get(peer) === socket) strangers.delete(peer);
  };

  fastify.server.on('connection', (socket: Socket) => {
    const [oldest] = open.add(socket).size >= fastify.server.maxConnections ? strangers : [];
    if (oldest) {
      forget(...oldest);
      oldest[1].destroy();
    }
    const peer = peerOf(socket);
    strangers.set(peer, socket);
    socket.once('close', () => forget(peer, socket));
  });
  // The first hook after the guard.
  fastify.addHook('preParsing', ({ caller, socket }, _reply, _payload, done) => {
    if (caller && !proven.has(socket)) {
      proven.add(socket);
      strangers.delete(peerOf(socket));
    }
    done();
  });
}
