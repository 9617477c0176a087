import type { Socket } from 'node:net';
import { TLSSocket } from 'node:tls';
import type { Link, LinkHandler } from '#replica';
import { rfc2253Subject } from './certificate-subject.js';

/** How long the other end of a closing link gets to read the rest. */
const LINGER_MS = 5000;

export class SocketLink implements Link {
  readonly address: string;
  readonly port: number;
  private handler: LinkHandler | null = null;

  constructor(
    private readonly socket: Socket,
    address = socket.remoteAddress ?? '',
  ) {
    this.address = address.replace(/^::ffff:(?=\d+\.)/, '');
    this.port = socket.remotePort ?? 0;
    socket.on('data', (chunk: Buffer) => this.handler?.received(chunk));
    socket.on('drain', () => this.handler?.drained());
    // A close always follows, and the cause changes nothing.
    socket.on('error', () => {});
    socket.on('close', () => this.detach()?.closed());
  }

  /** A link that was closed while its handler was being made stays without one. */
  attach(handler: LinkHandler): this {
    if (this.socket.writable) this.handler = handler;
    return this;
  }

  get certificateSubject(): string | null {
    const { socket } = this;
    const certificate = socket instanceof TLSSocket && socket.authorized ? socket.getPeerX509Certificate() : undefined;
    return certificate ? rfc2253Subject(certificate) : null;
  }

  get backlog(): number {
    return this.socket.writableLength;
  }

  send(bytes: Buffer): boolean {
    this.socket.write(bytes);
    return this.socket.writableLength === 0;
  }

  pause(): void {
    this.socket.pause();
  }

  resume(): void {
    this.socket.resume();
  }

  /** Reads on until the other end closes: closing with unread input sends a reset, which can discard the last reply. */
  end(): void {
    this.detach();
    const timer = setTimeout(() => this.socket.destroy(), LINGER_MS).unref();
    this.socket
      .once('close', () => clearTimeout(timer))
      .resume()
      .end();
  }

  destroy(): void {
    this.detach();
    this.socket.destroy();
  }

  private detach(): LinkHandler | null {
    const { handler } = this;
    this.handler = null;
    return handler;
  }
}
