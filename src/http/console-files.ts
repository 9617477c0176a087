import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import fastifyStatic from '@fastify/static';
import type { FastifyInstance, FastifyReply } from 'fastify';
import { Problem } from '../core/problem.js';

const PUBLIC = { config: { access: 'public' } } as const;

// The editor and the component library add <style> tags, which carry the page's nonce.
const pagePolicy = (nonce: string): string =>
  `default-src 'none'; script-src 'self'; style-src 'self' 'nonce-${nonce}'; img-src 'self' data:; ` +
  `connect-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'`;

async function sendPage(folder: string, reply: FastifyReply): Promise<FastifyReply> {
  const page = await readFile(join(folder, 'index.html'), 'utf8').catch((error: Error) => {
    throw new Problem('not-found', `The console is not built (${error.name}); run "npm run build"`);
  });
  const nonce = randomBytes(16).toString('base64');
  return reply
    .type('text/html; charset=utf-8')
    .header('content-security-policy', pagePolicy(nonce))
    .header('referrer-policy', 'no-referrer')
    .header('cross-origin-opener-policy', 'same-origin')
    .send(page.replaceAll('__CSP_NONCE__', nonce));
}

/** The console routes in the browser, so every path under /console/ but its assets is the same page. */
export async function serveConsole(fastify: FastifyInstance): Promise<void> {
  const folder = fileURLToPath(new URL('../console', import.meta.resolve('#dist/src/main.js')));
  await fastify.register(fastifyStatic, {
    root: join(folder, 'assets'),
    serve: false,
    index: false,
    immutable: true,
    maxAge: '365d',
    suppressWarning: true,
  });
  for (const path of ['/', '/console']) fastify.get(path, PUBLIC, (_request, reply) => reply.redirect('/console/'));
  fastify.get('/console/*', PUBLIC, (_request, reply) => sendPage(folder, reply));
  fastify.get<{ Params: { '*': string } }>('/console/assets/*', PUBLIC, (request, reply) =>
    reply.sendFile(request.params['*']),
  );
}
