import type { ServerResponse } from 'node:http';
import type { FastifyReply } from 'fastify';
import type { Zxid } from '#base';
import type { Problem } from '../../core/problem.js';
import { EVENT_END, eventId, eventStart, type EventName, type Frame } from '../frames.js';
import type { EndEvent, QuorumEvent } from '../watch.schemas.js';
import type { Notices, Outlet } from './outlet.js';

const HEADERS = {
  'content-type': 'text/event-stream; charset=utf-8',
  // The body ends with the connection. With no chunk framing, every subscriber is sent the very same bytes.
  connection: 'close',
  // Or nginx would hold events back.
  'x-accel-buffering': 'no',
};

const notice = (name: string, data: EndEvent | QuorumEvent): string =>
  `event: ${name}\ndata: ${JSON.stringify(data)}${EVENT_END}`;

/** Server-sent events, without end. */
export class EventStream implements Outlet {
  readonly kind = 'stream';
  readonly satisfied = false;
  readonly response: ServerResponse;

  constructor(
    private readonly reply: FastifyReply,
    private readonly clusterId: string,
  ) {
    this.response = reply.raw;
  }

  open(): void {
    const { reply, response } = this;
    reply.headers(HEADERS).hijack();
    response.removeHeader('transfer-encoding');
    response.writeHead(200, reply.getHeaders() as Record<string, string>).flushHeaders();
  }

  send({ event }: Frame): void {
    this.response.write(event);
  }

  begin(name: EventName, revision: Zxid): void {
    this.response.write(eventStart(name, eventId(this.clusterId, revision)));
  }

  write(json: string | Buffer): void {
    this.response.write(json);
  }

  finish(): void {
    this.response.write(EVENT_END);
  }

  rest(revision: Zxid, { keepAlive, quorum }: Notices): void {
    if (quorum !== undefined) this.response.write(notice('quorum', { present: quorum }));
    // Its id lets a quiet stream resume from a recent revision.
    if (keepAlive) this.response.write(`: keep-alive\nid: ${eventId(this.clusterId, revision)}${EVENT_END}`);
  }

  close(_revision: Zxid, problem?: Problem): void {
    this.response.end(problem && notice('end', { kind: problem.kind, detail: problem.message }));
  }
}
