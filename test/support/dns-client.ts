import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { buffer } from 'node:stream/consumers';
import dnsPacket, { type Packet } from 'dns-packet';
import { Ensemble, type EnsembleOptions } from './ensemble.js';

export interface AskOptions {
  tcp?: boolean;
  /** Sends an OPT record with this size. */
  edns?: number;
  /** Another loopback address to send from. */
  from?: string;
}

export const queryOf = (name: string, type = 'A', edns?: number, more: object = {}): Packet => ({
  id: 7,
  flags: dnsPacket.RECURSION_DESIRED,
  questions: [{ name, type: type as 'A' }],
  additionals: edns ? [{ type: 'OPT', name: '.', udpPayloadSize: edns } as never] : [],
  ...more,
});

/** The messages in all that a TCP connection has received. */
export function messagesIn(stream: Buffer): Buffer[] {
  if (stream.length === 0) return [];
  const end = 2 + stream.readUInt16BE(0);
  return [stream.subarray(2, end), ...messagesIn(stream.subarray(end))];
}

/** Asks one member's DNS port, once, and shows the reply as it came. */
export class DnsClient {
  constructor(readonly port: number) {}

  async connect(from = '127.0.0.1'): Promise<Socket> {
    const socket = connect({ host: '127.0.0.1', port: this.port, localAddress: from, noDelay: true });
    await once(socket, 'connect');
    return socket;
  }

  /** Sends the datagrams, and returns the first reply that `isLast` accepts with all that came before it. */
  async exchange(datagrams: Buffer[], isLast = (_reply: Buffer) => true, from = '127.0.0.1'): Promise<Buffer[]> {
    const socket = createSocket('udp4');
    const replies: Buffer[] = [];
    socket.on('message', (reply) => replies.push(reply) && isLast(reply) && socket.emit('done'));
    try {
      await once(socket.bind(0, from), 'listening');
      for (const datagram of datagrams) socket.send(datagram, this.port, '127.0.0.1');
      await once(socket, 'done', { signal: AbortSignal.timeout(30_000) });
      return replies;
    } finally {
      socket.close();
    }
  }

  async send(query: Packet, { tcp, from }: AskOptions = {}): Promise<any> {
    const [reply] = tcp
      ? messagesIn(await buffer((await this.connect(from)).end(dnsPacket.streamEncode(query))))
      : await this.exchange([dnsPacket.encode(query)], undefined, from);
    return { ...dnsPacket.decode(reply), bytes: reply.length };
  }

  ask(name: string, type = 'A', options: AskOptions = {}): Promise<any> {
    return this.send(queryOf(name, type, options.edns), options);
  }

  /** The answers' data in order, or the rcode if it is an error. */
  async data(name: string, type = 'A', options?: AskOptions): Promise<any> {
    const { rcode, answers } = await this.ask(name, type, options);
    const texts = answers.map(({ data }: any) => (data.target ? `${data.weight} ${data.port} ${data.target}` : data));
    return rcode === 'NOERROR' ? texts.sort() : rcode;
  }
}

/** Starts an ensemble whose members each have a DNS port. */
export async function startWithDns(options?: EnsembleOptions) {
  const ensemble = await Ensemble.create(options);
  const clients: DnsClient[] = [];
  for (const member of ensemble.members) {
    clients.push(new DnsClient((member.settings.dnsPort = await ensemble.ports.take())));
  }
  await ensemble.start();
  return { ensemble, clients };
}
