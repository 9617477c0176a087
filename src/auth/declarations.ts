import type { FastifyRequest } from 'fastify';
import { declareRoute } from '../http/route.js';
import type { Permission, Target } from './permissions.js';

/** Sees the path's decoded parameters and the query before any validation, and no body. */
export type TargetOf = (params: Readonly<Record<string, string | undefined>>, request: FastifyRequest) => Target;

export type RouteAccess = 'public' | 'signed-in' | { readonly permission: Permission; readonly targetOf: TargetOf };

declare module 'fastify' {
  interface FastifyContextConfig {
    access?: RouteAccess;
    linearizable?: boolean;
    orStale?: boolean;
    basicAuth?: boolean;
  }
}

/** Marks an answer that came from one member's own copy, with no word from the leader. */
export const STALE_HEADER = 'zabra-stale';

/** With no target, the permission must be held on the whole cluster. */
export const Requires = (permission: Permission, targetOf: TargetOf = () => ({})): MethodDecorator =>
  declareRoute({ access: { permission, targetOf } });

/** Any account may call; the handler shows and changes only what `Caller.may` allows. */
export const SignedIn = (): MethodDecorator => declareRoute({ access: 'signed-in' });

export const Public = (): MethodDecorator => declareRoute({ access: 'public' });

/**
 * The handler runs once this member holds every acknowledged write or, with `?stale`, at once. With `orStale`, for
 * clients that would not know to ask again, it also runs when there is no quorum.
 */
export const Linearizable = ({ orStale = false } = {}): MethodDecorator =>
  declareRoute({ linearizable: true, orStale });

/** Also takes `name:token` as Basic authentication. Only for reads: a browser repeats such credentials unasked. */
export const BasicAuth = (): MethodDecorator => declareRoute({ basicAuth: true });

/** The name in this path parameter, within `:namespace`. */
export const named =
  (parameter: string): TargetOf =>
  (params) => ({ namespace: params.namespace, name: params[parameter] });

/** Any part of `:namespace`, or of the cluster on a route without one. For lists that are filtered with `may`. */
export const anyPart: TargetOf = (params) => ({ namespace: params.namespace, partly: true });
