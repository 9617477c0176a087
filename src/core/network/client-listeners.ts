import type { Server } from 'node:net';
import type { Log, Replica } from '#replica';
import { isWildcard } from '#zab';
import type { Listener } from '../../settings/settings.js';
import { clientPlaces } from '../descriptors.js';
import { listen } from './listen.js';
import { SocketLink } from './socket-link.js';

/** The ZooKeeper ports. The plain one moves when a reconfig gives this member another client port. */
export class ClientListeners {
  private readonly servers = new Map<Listener, Server>();
  private moving: Promise<void> = Promise.resolve();

  constructor(
    private readonly replica: Replica,
    private readonly log: Log,
  ) {}

  get current(): Listener[] {
    return [...this.servers.keys()];
  }

  async open(at: Listener): Promise<void> {
    const server = await listen(at, this.log, (socket) => {
      const link = new SocketLink(socket);
      link.attach(this.replica.acceptClient(link));
    });
    clientPlaces.share(server);
    this.servers.set(at, server);
  }

  followMembership(): void {
    this.moving = this.moving
      .then(() => this.move())
      .catch((error: Error) => this.log.warn(`The client port stays where it is: ${error.message}`));
  }

  close(): void {
    for (const server of this.servers.values()) server.close();
    this.servers.clear();
  }

  private async move(): Promise<void> {
    const { members, options } = this.replica;
    const wanted = members.find(({ id }) => id === options.id)?.client;
    const plain = this.current.find(({ tls }) => !tls);
    if (!wanted || !plain || this.current.some(({ port }) => port === wanted.port)) return;
    await this.open({ host: isWildcard(wanted.host) ? plain.host : wanted.host, port: wanted.port, tls: null });
    this.servers.get(plain)?.close();
    this.servers.delete(plain);
  }
}
