import type { FastifyInstance, FastifyRequest } from 'fastify';
import { Problem } from '../core/problem.js';

/** For routes that state no limit of their own. */
export const BODY_BYTES_MAX = 64 * 1024;

const ANY_BODY = 'application/octet-stream';
const NESTING_MAX = 32;

// Drops a byte order mark, and refuses what is not UTF-8 instead of changing it.
const utf8 = new TextDecoder('utf-8', { fatal: true });

function checkNesting(value: unknown, depth: number): void {
  if (typeof value !== 'object' || value === null) return;
  if (depth === NESTING_MAX) throw new Problem('invalid', `The body is nested more than ${NESTING_MAX} levels deep`);
  for (const member of Object.values(value)) checkNesting(member, depth + 1);
}

function parseJson(body: Buffer): unknown {
  if (body.length === 0) return undefined;
  let value: unknown;
  try {
    value = JSON.parse(utf8.decode(body));
  } catch (error) {
    throw new Problem('invalid', `The body is not JSON in UTF-8: ${(error as Error).message}`);
  }
  checkNesting(value, 0);
  return value;
}

/** The route, not the Content-Type, says how a body is read, so that `curl -d` works with no header. */
export function readBodiesByRoute(fastify: FastifyInstance): void {
  fastify.removeAllContentTypeParsers();
  fastify.addContentTypeParser(ANY_BODY, { parseAs: 'buffer' }, (request: FastifyRequest, body: Buffer, done) => {
    let value: unknown;
    try {
      value = request.routeOptions.config.bytes ? body : parseJson(body);
    } catch (problem) {
      return done(problem as Problem);
    }
    done(null, value);
  });
  fastify.addHook('onRequest', ({ raw }, _reply, done) => {
    if (raw.method === 'GET') return done();
    raw.headers['content-type'] = ANY_BODY;
    const encoding = raw.headers['content-encoding'] ?? 'identity';
    if (encoding === 'identity') return done();
    done(new Problem('invalid', `Content-Encoding "${encoding}" is not supported; send the body uncompressed`));
  });
}
