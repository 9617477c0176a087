import { createSocket, type RemoteInfo, type Socket as UdpSocket } from 'node:dgram';
import { once } from 'node:events';
import type { AddressInfo, Server } from 'node:net';
import { Injectable, Logger, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { ZooKeeperGatekeeper } from '../auth/doors/gatekeeper.js';
import { clientPlaces } from '../core/descriptors.js';
import { listen } from '../core/network/listen.js';
import { Settings } from '../settings/settings.js';
import { Responder } from './responder.js';
import { TcpConnections, type TcpLimits } from './tcp-connections.js';

const TRUSTED_LIMITS: TcpLimits = { connectionsMax: 256, idleMs: 10_000 };
/** Apart, so that strangers cannot crowd the trusted out. */
const UNTRUSTED_LIMITS: TcpLimits = { connectionsMax: 16, idleMs: 2000 };

/** Further datagrams are dropped, and their senders ask again. */
const UNANSWERED_MAX = 4096;

/** The DNS port, UDP and TCP. */
@Injectable()
export class DnsServer implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly logger = new Logger('DNS');
  private readonly trusted: TcpConnections;
  private readonly untrusted: TcpConnections;
  private tcp: Server | null = null;
  private udp: UdpSocket | null = null;
  private unanswered = 0;

  constructor(
    private readonly settings: Settings,
    private readonly gatekeeper: ZooKeeperGatekeeper,
    private readonly responder: Responder,
  ) {
    this.trusted = new TcpConnections(TRUSTED_LIMITS, (message) => responder.respond(message, 'tcp', true));
    this.untrusted = new TcpConnections(UNTRUSTED_LIMITS, (message) => responder.respond(message, 'tcp', false));
  }

  async onApplicationBootstrap(): Promise<void> {
    const log = { info: (text: string) => this.logger.log(text), warn: (text: string) => this.logger.warn(text) };
    this.tcp = await listen(this.settings.dns!, log, (socket) => {
      (this.gatekeeper.isTrusted(socket.remoteAddress ?? '') ? this.trusted : this.untrusted).accept(socket);
    });
    clientPlaces.share(this.tcp);
    const { address, family, port } = this.tcp.address() as AddressInfo;
    this.udp = createSocket(family === 'IPv6' ? 'udp6' : 'udp4', (message, from) => void this.receive(message, from));
    await once(this.udp.bind(port, address), 'listening');
    this.udp.on('error', (error) => log.warn(`Could not receive on port ${port}: ${error.message}`));
  }

  onModuleDestroy(): void {
    this.tcp?.close();
    this.trusted.close();
    this.untrusted.close();
    this.udp?.close();
    this.udp = null;
  }

  private async receive(message: Buffer, { address, port }: RemoteInfo): Promise<void> {
    // Nothing can be sent to port 0.
    if (port === 0 || this.unanswered >= UNANSWERED_MAX) return;
    this.unanswered++;
    const reply = await this.responder.respond(message, 'udp', this.gatekeeper.isTrusted(address));
    if (reply && this.udp) this.udp.send(reply, port, address, () => this.unanswered--);
    else this.unanswered--;
  }
}
