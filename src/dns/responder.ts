import { Injectable, Logger } from '@nestjs/common';
import type { Question } from 'dns-packet';
import { Authority, REFUSED } from './authority.js';
import { Freshness } from './freshness.js';
import { RCODE, readQuery, roomFor, writeReply, type Query, type Transport } from './messages.js';
import { TimeSlices } from './time-slices.js';

/** Turns a message into its reply, whichever way it came. */
@Injectable()
export class Responder {
  private readonly logger = new Logger('DNS');
  private readonly slices = new TimeSlices();

  constructor(
    private readonly authority: Authority,
    private readonly freshness: Freshness,
  ) {}

  /** Null if the message deserves none. An untrusted sender's is never longer than its query. */
  async respond(message: Buffer, transport: Transport, isTrusted: boolean): Promise<Buffer | null> {
    const query = readQuery(message);
    if (!query) return null;
    if (!isTrusted) return this.slices.run(() => writeReply(query, REFUSED));
    if (query.fault !== undefined) return this.slices.run(() => writeReply(query, { rcode: query.fault }));
    const isFresh = await this.freshness.catchUp();
    return this.slices.run(() => this.answer(query, query.question, transport, !isFresh));
  }

  private answer(query: Query, question: Question, transport: Transport, isStale: boolean): Buffer {
    try {
      const reply = this.authority.answer(question, roomFor(query, transport));
      // Over TCP there is nothing larger to try, and a random part of a huge service is a good answer.
      return writeReply(query, transport === 'tcp' ? { ...reply, truncated: false } : reply, isStale);
    } catch (error) {
      this.logger.error(`Could not answer for ${JSON.stringify(question.name)}`, (error as Error).stack);
      return writeReply(query, { rcode: RCODE.ServFail });
    }
  }
}
