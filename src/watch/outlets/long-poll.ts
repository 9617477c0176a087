import type { ServerResponse } from 'node:http';
import type { FastifyReply } from 'fastify';
import type { Zxid } from '#base';
import type { Problem } from '../../core/problem.js';
import { sendProblem } from '../../http/problem-document.js';
import { eventId, type EventName, type Frame } from '../frames.js';
import type { Outlet } from './outlet.js';

/** An answer takes no further event once it is this long. */
const ANSWER_BYTES = 1024 * 1024;

/** One JSON document with the events that are at hand, or with the first that come. */
export class LongPoll implements Outlet {
  readonly kind = 'poll';
  readonly response: ServerResponse;
  private events = 0;
  private bytes = 0;
  private waited = false;
  private caughtUp = false;

  constructor(
    private readonly reply: FastifyReply,
    private readonly clusterId: string,
    private readonly waitMs: number,
  ) {
    this.response = reply.raw;
  }

  get satisfied(): boolean {
    return this.caughtUp || this.bytes >= ANSWER_BYTES;
  }

  open(wake: () => void): void {
    const timer = setTimeout(() => {
      this.waited = true;
      wake();
    }, this.waitMs).unref();
    this.response.once('close', () => clearTimeout(timer));
  }

  send({ data }: Frame): void {
    this.begin('change');
    this.write(data);
    this.finish();
  }

  begin(name: EventName): void {
    if (this.events++ === 0) this.startAnswer();
    else this.write(',');
    this.write(`{"event":"${name}","data":`);
  }

  write(json: string | Buffer): void {
    this.bytes += json.length;
    this.response.write(json);
  }

  finish(): void {
    this.write('}');
  }

  rest(): void {
    this.caughtUp = this.events > 0 || this.waited;
  }

  /** Once there is an event the answer is good, and the next request will meet the problem. */
  close(revision: Zxid, problem?: Problem): void {
    if (this.events === 0 && problem) return sendProblem(problem, this.reply);
    if (this.events === 0) this.startAnswer();
    this.response.end(`],"id":"${eventId(this.clusterId, revision)}"}`);
  }

  private startAnswer(): void {
    const reply = this.reply.type('application/json; charset=utf-8').hijack();
    this.response.writeHead(200, reply.getHeaders() as Record<string, string>).write('{"events":[');
  }
}
