import { createParamDecorator } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import type { Origin } from '../core/znode-store.js';
import type { AuditScope, Permission, Target } from './permissions.js';

/** Who sent an HTTP request. Every answer follows the account's grants as they are now, on this member. */
export interface Caller {
  /** Pass it to commands. It holds `?reason=` and the `Idempotency-Key`. */
  readonly origin: Origin;
  /** False once the token or login has been revoked or has expired; `may` is then false for everything. */
  readonly signedIn: boolean;
  may(permission: Permission, target?: Target): boolean;
  /** Throws `unauthenticated` or `forbidden`, and records the refusal, unless `may`. */
  require(permission: Permission, target?: Target): void;
  /** Where it holds `audit:read`, as data, for a query that cannot ask `may` of each row. */
  auditScopes(): AuditScope[];
  /**
   * Calls `listener` as soon as the caller's grants change or its credential ends. It runs on the apply path, so it
   * must not throw. Call the returned function when the stream closes.
   */
  onAccessChange(listener: () => void): () => void;
}

declare module 'fastify' {
  interface FastifyRequest {
    /** Set by the guard on every route that is not public. */
    caller: Caller;
  }
}

export const CurrentCaller = createParamDecorator(
  (_data: unknown, context): Caller => context.switchToHttp().getRequest<FastifyRequest>().caller,
);
