import type { Socket } from 'node:net';
import { pipeline } from 'node:stream/promises';
import { QUERY_BYTES_MAX } from './messages.js';

const LENGTH_BYTES = 2;

export interface TcpLimits {
  readonly connectionsMax: number;
  /** The time for each whole query, however slowly it is sent or earlier replies are read. */
  readonly idleMs: number;
}

/** Ends at a length that no query has. */
async function* messagesIn(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let pending = Buffer.alloc(0);
  for await (const chunk of chunks) {
    pending = Buffer.concat([pending, chunk]);
    while (pending.length >= LENGTH_BYTES) {
      const end = LENGTH_BYTES + pending.readUInt16BE(0);
      if (end > LENGTH_BYTES + QUERY_BYTES_MAX) return;
      if (end > pending.length) break;
      yield pending.subarray(LENGTH_BYTES, end);
      pending = pending.subarray(end);
    }
  }
}

function framed(message: Buffer): Buffer {
  const length = Buffer.alloc(LENGTH_BYTES);
  length.writeUInt16BE(message.length);
  return Buffer.concat([length, message]);
}

/** A bounded set of connections. A new one takes the place of the one that has been idle longest. */
export class TcpConnections {
  /** In order of their last query. */
  private readonly sockets = new Set<Socket>();

  constructor(
    private readonly limits: TcpLimits,
    private readonly respond: (message: Buffer) => Promise<Buffer | null>,
  ) {}

  accept(socket: Socket): void {
    const [idlest] = this.sockets;
    if (idlest && this.sockets.size >= this.limits.connectionsMax) this.drop(idlest);
    this.sockets.add(socket);
    // A client may close its side as soon as it has asked.
    socket.allowHalfOpen = true;
    const deadline = setTimeout(() => this.drop(socket), this.limits.idleMs);
    const end = (): void => {
      clearTimeout(deadline);
      this.drop(socket);
    };
    pipeline(this.replies(socket, deadline), socket).then(end, end);
  }

  close(): void {
    for (const socket of this.sockets) this.drop(socket);
  }

  private async *replies(socket: Socket, deadline: NodeJS.Timeout): AsyncGenerator<Buffer> {
    for await (const message of messagesIn(socket.iterator({ destroyOnReturn: false }))) {
      if (!this.sockets.delete(socket)) return;
      this.sockets.add(socket);
      deadline.refresh();
      const reply = await this.respond(message);
      if (!reply) return;
      yield framed(reply);
    }
  }

  private drop(socket: Socket): void {
    this.sockets.delete(socket);
    socket.destroy();
  }
}
