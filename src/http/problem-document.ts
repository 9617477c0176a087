import { STATUS_CODES } from 'node:http';
import { Catch, HttpException, Logger, type ArgumentsHost, type ExceptionFilter } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { Problem, PROBLEM_STATUS, type ProblemKind } from '../core/problem.js';

const logger = new Logger('http');

const KINDS = Object.keys(PROBLEM_STATUS) as ProblemKind[];

/** Nest and Fastify refuse some requests themselves: unknown routes, malformed URLs, oversized bodies. */
function asProblem(error: unknown, reply: FastifyReply): Problem {
  if (error instanceof Problem) return error;
  const status = error instanceof HttpException ? error.getStatus() : 500;
  if (status === PROBLEM_STATUS['too-large']) {
    const { bodyLimit } = reply.request.routeOptions;
    return new Problem('too-large', `The body is larger than this route's limit of ${bodyLimit} bytes`);
  }
  if (status < 500) {
    return new Problem(KINDS.find((kind) => PROBLEM_STATUS[kind] === status) ?? 'invalid', (error as Error).message);
  }
  logger.error(`${reply.request.method} ${reply.request.routeOptions.url} failed`, (error as Error).stack);
  return new Problem('internal', "The request failed on the server; the member's log has the cause");
}

/** Answers with an RFC 9457 document. */
export function sendProblem(error: unknown, reply: FastifyReply): void {
  const { kind, message, extra } = asProblem(error, reply);
  // Cutting the connection is the only way left to say that a streamed answer is incomplete.
  if (reply.raw.headersSent) return void reply.raw.destroy();
  const status = PROBLEM_STATUS[kind];
  if (kind === 'unauthenticated') reply.header('www-authenticate', 'Bearer realm="zabra"');
  if (typeof extra.retryAfterSeconds === 'number') reply.header('retry-after', extra.retryAfterSeconds);
  const document = { ...extra, type: `urn:zabra:problem:${kind}`, title: STATUS_CODES[status], status, kind };
  reply
    .code(status)
    .removeHeader('content-disposition')
    .type('application/problem+json')
    .send(JSON.stringify({ ...document, detail: message }));
}

@Catch()
export class ProblemFilter implements ExceptionFilter {
  catch(error: unknown, host: ArgumentsHost): void {
    sendProblem(error, host.switchToHttp().getResponse<FastifyReply>());
  }
}
