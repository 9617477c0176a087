import { BadRequestException, type DynamicModule, type NestApplicationOptions, type Type } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { FastifyAdapter, type NestFastifyApplication } from '@nestjs/platform-fastify';
import type { FastifyInstance, FastifyReply, RouteHandlerMethod } from 'fastify';
import { clientPlaces } from '../core/descriptors.js';
import type { Settings } from '../settings/settings.js';
import { BODY_BYTES_MAX, readBodiesByRoute } from './bodies.js';
import { evictStrangers } from './connections.js';
import { serveConsole } from './console-files.js';
import { serveOpenApi } from './openapi.js';
import { ProblemFilter, refuseUnreadable, sendProblem } from './problem-document.js';
import { RouteGuard } from './route.js';
import { validationPipe } from './validation.js';

// A stored value may be HTML or a script, and must never run as one.
const SECURITY_HEADERS = {
  'content-security-policy': "default-src 'none'; frame-ancestors 'none'; sandbox",
  'x-content-type-options': 'nosniff',
  'cache-control': 'no-store',
};

const HEADERS_TIMEOUT_MS = 10_000;
const REQUEST_TIMEOUT_MS = 60_000;
/** Longer than the 60 s of most proxies, which would otherwise send on a connection that is closing. */
const IDLE_TIMEOUT_MS = 72_000;
const TIMEOUT_CHECK_MS = 1000;
const PARAMETER_LENGTH_MAX = 4096;

function createAdapter({ tls }: Settings['http']): FastifyAdapter {
  const options = {
    bodyLimit: BODY_BYTES_MAX,
    requestTimeout: REQUEST_TIMEOUT_MS,
    keepAliveTimeout: IDLE_TIMEOUT_MS,
    // Open streams would hold a shutdown up for ever.
    forceCloseConnections: true,
    return503OnClosing: false,
    skipMiddie: true,
    clientErrorHandler: refuseUnreadable,
    routerOptions: { maxParamLength: PARAMETER_LENGTH_MAX },
    frameworkErrors: (error: Error, _request: unknown, reply: unknown) =>
      sendProblem(new BadRequestException(error.message), (reply as FastifyReply).headers(SECURITY_HEADERS)),
  };
  const http = { headersTimeout: HEADERS_TIMEOUT_MS, connectionsCheckingInterval: TIMEOUT_CHECK_MS };
  if (!tls) return new FastifyAdapter({ ...options, http });
  return new FastifyAdapter({ ...options, https: { ...tls, ...http, handshakeTimeout: HEADERS_TIMEOUT_MS } });
}

function applyDeclarations(application: NestFastifyApplication, fastify: FastifyInstance): void {
  const guard = application.get(RouteGuard);
  fastify.addHook('onRoute', (route) => {
    route.onRequest = guard.hookFor(route);
    const { bodyBytesMax, direct } = route.config ?? {};
    if (bodyBytesMax) route.bodyLimit = bodyBytesMax;
    if (!direct) return;
    const controller = application.get<object>(direct.controller);
    route.handler = (Reflect.get(controller, direct.method) as RouteHandlerMethod).bind(controller as FastifyInstance);
  });
}

/** The root module must provide a `RouteGuard`. Nothing runs until the caller calls `listen`. */
export async function createHttpApplication(
  rootModule: Type | DynamicModule,
  { http }: Pick<Settings, 'http'>,
  options: Pick<NestApplicationOptions, 'logger'> = {},
): Promise<NestFastifyApplication> {
  const application = await NestFactory.create<NestFastifyApplication>(rootModule, createAdapter(http), {
    ...options,
    bodyParser: false,
    abortOnError: false,
  });
  application.useGlobalFilters(new ProblemFilter());
  application.useGlobalPipes(validationPipe);

  const fastify = application.getHttpAdapter().getInstance();
  fastify.addHook('onRequest', (_request, reply, done) => {
    reply.headers(SECURITY_HEADERS);
    done();
  });
  clientPlaces.share(fastify.server);
  evictStrangers(fastify);
  readBodiesByRoute(fastify);
  applyDeclarations(application, fastify);
  // First: loading its plugin would bind any earlier route to Fastify's error handler, since Nest's comes later.
  await serveConsole(fastify);
  serveOpenApi(application, fastify);
  return application;
}
