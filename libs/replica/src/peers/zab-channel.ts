import type { ByteReader } from '#base';
import { readMessage, writeMessage, type Channel, type ChannelHandler, type Message } from '#zab';
import type { PeerHandler, PeerLink } from './peer-link.js';

/** A leader's link with one follower, as consensus sees it from either end. */
export class ZabChannel implements Channel, PeerHandler {
  constructor(
    private readonly link: PeerLink,
    private handler: ChannelHandler | null,
    /** At the leader's end the handler comes later, once it is known who called. */
    private readonly admit?: (peer: number, channel: Channel) => ChannelHandler | null,
  ) {
    link.handler = this;
  }

  get backlog(): number {
    return this.link.backlog;
  }

  send(message: Message): void {
    this.link.send((out) => writeMessage(message, out));
  }

  pause(): void {
    this.link.pause();
  }

  resume(): void {
    this.link.resume();
  }

  close(): void {
    this.link.close();
  }

  opened(): void {
    this.handler ??= this.admit?.(this.link.peer, this) ?? null;
    if (!this.handler) this.link.close();
  }

  frame(frame: ByteReader): void {
    this.handler?.received(readMessage(frame));
  }

  drained(): void {
    this.handler?.drained();
  }

  closed(): void {
    this.handler?.closed();
  }
}
