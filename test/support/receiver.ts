import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { Webhook } from 'standardwebhooks';
import { eventually } from './eventually.js';

export interface Received {
  id: string;
  headers: Record<string, string>;
  body: string;
  event: any;
  /** Undefined until the receiver has answered. */
  status?: number;
}

export const verify = (secret: string, { body, headers }: Received) => new Webhook(secret).verify(body, headers);

/** A webhook's endpoint, on loopback. */
export class Receiver {
  readonly calls: Received[] = [];
  /** Decides each answer's status; null leaves the call hanging. */
  answer: (call: Received) => number | null = () => 200;
  url = '';

  private readonly server = createServer(async (request, response) => {
    const body = await text(request).catch(() => null);
    if (body === null) return;
    const headers = request.headers as Record<string, string>;
    const call: Received = { id: headers['webhook-id'], headers, body, event: JSON.parse(body) };
    this.calls.push(call);
    const status = this.answer(call);
    if (status !== null) response.writeHead((call.status = status)).end();
  });

  static async start(): Promise<Receiver> {
    const receiver = new Receiver();
    await once(receiver.server.listen(0, '127.0.0.1'), 'listening');
    receiver.url = `http://127.0.0.1:${receiver.server.address().port}/hook`;
    return receiver;
  }

  /** What it took, in order, with repeats dropped by their id as a receiver should. */
  get accepted(): Received[] {
    return [...new Map(this.calls.filter(({ status }) => status === 200).map((call) => [call.id, call])).values()];
  }

  async untilAccepted(count: number): Promise<any[]> {
    await eventually(() => {
      if (this.accepted.length < count) throw new Error(`Accepted ${this.accepted.length} of ${count} events`);
    });
    return this.accepted.map(({ event }) => event);
  }

  close(): void {
    this.server.close().closeAllConnections();
  }
}
