import { connect, isIP, type Server, type Socket } from 'node:net';
import { connect as connectTls, type TLSSocket } from 'node:tls';
import type { Acceptor, Endpoint, Link, LinkHandler, Log, Network } from '#replica';
import { bindable } from '../../settings/addresses.js';
import type { Settings } from '../../settings/settings.js';
import { descriptorLimit } from '../descriptors.js';
import { listen } from './listen.js';
import { SocketLink } from './socket-link.js';

/** In a container, a member's own name often resolves only some time after it has started. */
const NOT_YET = new Set(['ENOTFOUND', 'EAI_AGAIN', 'EADDRNOTAVAIL']);
const RETRY_MS = 500;
/** Of the process's file descriptors, for each of the two ports. */
const DESCRIPTOR_SHARE = 0.03;
/** What a member that is down looks like. */
const UNREMARKABLE = new Set(['ECONNREFUSED', 'ECONNRESET', 'EPIPE']);

/** TCP or TLS between members. */
export class PeerNetwork implements Network {
  constructor(
    private readonly settings: Pick<Settings, 'peerTls' | 'listenOnAllAddresses' | 'replica'>,
    private readonly log: Log,
    private readonly fatal: (error: unknown) => void,
  ) {}

  connect({ host, port }: Endpoint, handler: LinkHandler): Link {
    const { peerTls } = this.settings;
    const socket = peerTls
      ? connectTls({ ...peerTls.client, host, port, servername: isIP(host) ? undefined : host })
      : connect({ host, port });
    socket.setNoDelay().on('error', (error: NodeJS.ErrnoException) => {
      if (!UNREMARKABLE.has(error.code ?? '')) this.log.warn(`Cannot reach ${host}:${port}: ${error.message}`);
    });
    return new SocketLink(socket, host).attach(handler);
  }

  listen({ host, port }: Endpoint, accept: Acceptor): () => void {
    const { peerTls, listenOnAllAddresses, replica } = this.settings;
    const at = { host: bindable(listenOnAllAddresses ? undefined : host), port, tls: peerTls?.server ?? null };
    // A port that a reconfig chose is in the log, so stopping for it would stop every later start too.
    const own = replica.members.find(({ id }) => id === replica.id);
    const isConfigured = port === own?.quorumPort || port === own?.electionPort;
    let server: Server | undefined;
    let isStopped = false;
    const adopt = (socket: Socket): void => {
      const link = new SocketLink(socket);
      if (isStopped || socket.destroyed) link.destroy();
      else link.attach(accept(link));
    };
    const bind = async (): Promise<void> => {
      try {
        server = await listen(at, this.log, peerTls ? (socket) => void this.vet(socket as TLSSocket, adopt) : adopt);
        server.maxConnections = Math.ceil(descriptorLimit() * DESCRIPTOR_SHARE);
        if (isStopped) server.close();
      } catch (error) {
        const { code = '', message } = error as NodeJS.ErrnoException;
        if (isConfigured && !NOT_YET.has(code)) return this.fatal(error);
        this.log.warn(`Cannot listen on ${host}:${port} yet, and will keep trying: ${message}`);
        if (!isStopped) setTimeout(() => void bind(), RETRY_MS);
      }
    };
    void bind();
    return () => {
      isStopped = true;
      server?.close();
    };
  }

  private async vet(socket: TLSSocket, adopt: (socket: Socket) => void): Promise<void> {
    const { remoteAddress } = socket.on('error', () => {});
    if (await this.settings.peerTls?.admits(socket)) return adopt(socket);
    this.log.warn(`Refused a peer at ${remoteAddress}: its certificate does not name its host`);
    socket.destroy();
  }
}
