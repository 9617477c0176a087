import { existsSync, readFileSync } from 'node:fs';
import type { Server, Socket } from 'node:net';

const LIMITS = '/proc/self/limits';
/** Where the system does not tell: what macOS gives Node. */
const ASSUMED_LIMIT = 10_240;

/** How many files and sockets this process may have open. Node raises it to the hard limit when it starts. */
export const descriptorLimit = (): number =>
  existsSync(LIMITS) ? Number(/Max open files\s+(\d+)/.exec(readFileSync(LIMITS, 'utf8'))?.[1]) : ASSUMED_LIMIT;

/** Shares of the limit. The rest is for peers and files: a log that cannot open its next file stops the process. */
const SHARE_OF_ONE_PORT = 0.7;
const SHARE_OF_ALL_PORTS = 0.85;

/** Keeps the ports that clients use within the descriptors, and any one of them from taking all. */
export class ConnectionPlaces {
  private readonly held = new Map<Server, number>();
  private total = 0;

  constructor(private readonly limit: number) {}

  share(server: Server): void {
    this.count(server, 0);
    server.on('connection', (socket: Socket) => {
      this.count(server, 1);
      socket.once('close', () => this.count(server, -1));
    });
  }

  private count(server: Server, change: number): void {
    this.held.set(server, (this.held.get(server) ?? 0) + change);
    this.total += change;
    const free = this.limit * SHARE_OF_ALL_PORTS - this.total;
    // Node takes 0 for no limit.
    for (const [each, held] of this.held) {
      each.maxConnections = Math.max(1, Math.floor(Math.min(this.limit * SHARE_OF_ONE_PORT, held + free)));
    }
  }
}

export const clientPlaces = new ConnectionPlaces(descriptorLimit());
