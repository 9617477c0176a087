import { STATUS_CODES } from 'node:http';
import type { Socket } from 'node:net';
import { Catch, HttpException, Logger, type ArgumentsHost, type ExceptionFilter } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { Problem, PROBLEM_STATUS, type ProblemKind } from '../core/problem.js';

const logger = new Logger('http');

const MEDIA_TYPE = 'application/problem+json';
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

function documentOf({ kind, message, extra }: Problem): string {
  const status = PROBLEM_STATUS[kind];
  const type = `urn:zabra:problem:${kind}`;
  return JSON.stringify({ ...extra, type, title: STATUS_CODES[status], status, kind, detail: message });
}

/** Answers with an RFC 9457 document. */
export function sendProblem(error: unknown, reply: FastifyReply): void {
  const problem = asProblem(error, reply);
  // Cutting the connection is the only way left to say that a streamed answer is incomplete.
  if (reply.raw.headersSent) return void reply.raw.destroy();
  const { kind, extra } = problem;
  if (kind === 'unauthenticated') reply.header('www-authenticate', 'Bearer realm="zabra"');
  if (typeof extra.retryAfterSeconds === 'number') reply.header('retry-after', extra.retryAfterSeconds);
  reply.code(PROBLEM_STATUS[kind]).removeHeader('content-disposition').type(MEDIA_TYPE).send(documentOf(problem));
}

/** For what never became a request: bytes that are no HTTP, or headers that are too large or too slow. */
export function refuseUnreadable(error: Error, socket: Socket): void {
  const body = documentOf(new Problem('invalid', `The request cannot be read: ${error.message}`));
  const head = `HTTP/1.1 400 Bad Request\r\ncontent-type: ${MEDIA_TYPE}\r\ncontent-length: ${Buffer.byteLength(body)}`;
  if (socket.writable) socket.write(`${head}\r\nconnection: close\r\n\r\n${body}`);
  socket.destroy();
}

@Catch()
export class ProblemFilter implements ExceptionFilter {
  catch(error: unknown, host: ArgumentsHost): void {
    sendProblem(error, host.switchToHttp().getResponse<FastifyReply>());
  }
}
