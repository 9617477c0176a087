import { RouteConfig } from '@nestjs/platform-fastify';
import type { FastifyContextConfig, RouteOptions, onRequestHookHandler } from 'fastify';

declare module 'fastify' {
  interface FastifyContextConfig {
    /** The body reaches the handler as a Buffer; any other route's is read as JSON. */
    bytes?: boolean;
    bodyBytesMax?: number;
    /** The controller and method that Fastify calls itself. */
    direct?: { controller: abstract new () => object; method: string | symbol };
  }
}

const ROUTE_CONFIG_KEY = RouteConfig({}).KEY;

/** Adds to what Fastify knows of a route, where Nest's `RouteConfig` would replace it. */
export function declareRoute(config: FastifyContextConfig): MethodDecorator {
  return (controller, method, descriptor) => {
    const declared = Reflect.getMetadata(ROUTE_CONFIG_KEY, descriptor.value as object) as object | undefined;
    RouteConfig({ ...declared, ...config })(controller, method, descriptor);
  };
}

/** The body is a Buffer, whatever its content type, and an empty one if the request has none. */
export const BytesBody = (bytesMax: number): MethodDecorator => declareRoute({ bytes: true, bodyBytesMax: bytesMax });

/**
 * Skips Nest's pipeline, which halves a route's throughput. Fastify calls the method with `(request, reply)` and sends
 * what it returns. The guard and the error mapping still apply; parameter decorators do not, so use `validate`.
 */
export const Direct = (): MethodDecorator => (prototype, method, descriptor) =>
  declareRoute({ direct: { controller: prototype.constructor as new () => object, method } })(
    prototype,
    method,
    descriptor,
  );

/** Stands before every route, whoever registers it, and decides before the body is read. */
export abstract class RouteGuard {
  /** Throws for a route that does not declare who may call it, which stops the start. */
  abstract hookFor(route: RouteOptions): onRequestHookHandler;
}
