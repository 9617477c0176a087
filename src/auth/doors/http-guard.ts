import { Injectable } from '@nestjs/common';
import type { FastifyReply, FastifyRequest, onRequestHookHandler, RouteOptions } from 'fastify';
import { Problem } from '../../core/problem.js';
import { ZnodeStore, type Origin } from '../../core/znode-store.js';
import { AttemptRecorder } from '../../history/attempt-recorder.js';
import type { AuditTarget } from '../../history/audit.schemas.js';
import { isFlagSet } from '../../http/common.schemas.js';
import { RouteGuard } from '../../http/route.js';
import { Accounts } from '../accounts.js';
import { accountTarget, clusterTarget, lackedPermission, refusedRequest, UNKNOWN_ACTOR } from '../audit-terms.js';
import type { RouteView } from '../auth.schemas.js';
import { clusterIdOf } from '../cluster-id.js';
import { STALE_HEADER, type RouteAccess } from '../declarations.js';
import { LocalCredential } from '../local-credential.js';
import type { Target } from '../permissions.js';
import { LOCAL_KEY, type Subject } from '../subject.js';
import { readCookie } from './cookies.js';
import { addressOf, HttpCaller, lacking, notSignedIn, type Warrant } from './http-caller.js';

type Guarded = Exclude<RouteAccess, 'public'>;

/** The console asks this to learn that nobody is signed in, which is no attempt at anything. */
const WHO_AM_I = '/v1/auth/me';

const BEARER = /^bearer +(\S+)$/i;
const BASIC = /^basic +(\S+)$/i;

interface Presented {
  readonly secret: string;
  /** Whose it is said to be. */
  readonly name?: string;
}

function basicCredentialIn(authorization: string): Presented | undefined {
  const pair = Buffer.from(BASIC.exec(authorization)?.[1] ?? '', 'base64').toString();
  const colon = pair.indexOf(':');
  return colon < 0 ? undefined : { name: pair.slice(0, colon), secret: pair.slice(colon + 1) };
}

const routeTarget = ({ method, routeOptions }: FastifyRequest): AuditTarget =>
  clusterTarget(`${method} ${routeOptions.url}`);

@Injectable()
export class HttpGuard extends RouteGuard {
  /** Every route that the member serves. */
  readonly routes: RouteView[] = [];

  constructor(
    private readonly store: ZnodeStore,
    private readonly accounts: Accounts,
    private readonly local: LocalCredential,
    private readonly attempts: AttemptRecorder,
  ) {
    super();
    store.vet((origin) => origin.warrant && this.vet(origin));
  }

  hookFor({ method, url, config = {} }: RouteOptions): onRequestHookHandler {
    const { access, linearizable = false, orStale = false, basicAuth = false } = config;
    if (!access) throw new Error(`${String(method)} ${url} must declare @Requires, @SignedIn or @Public`);
    const requires = typeof access === 'object' ? access.permission : access;
    this.routes.push(...[method].flat().map((method) => ({ method, path: url, requires })));
    if (access === 'public') return (_request, _reply, done) => done();
    return (request, reply, done) => {
      const stale = linearizable && isFlagSet((request.query as { stale?: unknown }).stale);
      if (stale) reply.header(STALE_HEADER, 'true');
      const presented = this.presentedBy(request, basicAuth);
      const target =
        typeof access === 'object' ? access.targetOf(request.params as Record<string, string>, request) : {};
      const subject = this.subjectOf(presented);
      const allowed = subject && (access === 'signed-in' || subject.standing?.rights.may(access.permission, target));
      if (allowed && (stale || !linearizable)) {
        this.admit(request, subject, access, target);
        return done();
      }
      // A refusal waits for the leader too, because this member may not have heard of a new token or grant yet.
      const confirmed = stale || orStale ? this.confirmOrMarkStale(reply) : this.store.confirm();
      confirmed.then(() => this.admit(request, this.subjectOf(presented), access, target)).then(() => done(), done);
    };
  }

  /**
   * SameSite lets through other ports and sibling hosts. No page of another origin can add a header of its own without
   * a preflight, which this server never grants.
   */
  refuseForgery(request: FastifyRequest): void {
    const { method, headers } = request;
    if (method === 'GET' || method === 'HEAD' || headers['zabra-console'] !== undefined) return;
    const login = readCookie(request, 'zabra_login');
    const actor = (login ? this.accounts.authenticate(login)?.name : undefined) ?? UNKNOWN_ACTOR;
    const refusal = refusedRequest(routeTarget(request), 'It came without the header Zabra-Console');
    this.attempts.record({ actor, door: 'console', address: addressOf(request) }, refusal);
    throw new Problem('forbidden', 'A request that relies on a console login must carry the header "Zabra-Console: 1"');
  }

  private presentedBy(request: FastifyRequest, basicAuth: boolean): Presented {
    const { authorization } = request.headers;
    const basic = basicAuth && authorization !== undefined && basicCredentialIn(authorization);
    if (basic) return basic;
    const secret = authorization === undefined ? readCookie(request, 'zabra_login') : BEARER.exec(authorization)?.[1];
    if (!secret) {
      if (request.routeOptions.url !== WHO_AM_I) this.recordStranger(request, 'It came with no token and no login');
      const otherwise = basicAuth ? "or as the password of its account's name" : 'or sign in';
      throw new Problem('unauthenticated', `Send an API token as "Authorization: Bearer <token>", ${otherwise}`);
    }
    if (authorization === undefined) this.refuseForgery(request);
    return { secret };
  }

  private subjectOf({ secret, name }: Presented): Subject | null {
    const subject =
      this.accounts.authenticate(secret) ?? (this.local.matches(secret) ? this.accounts.find(LOCAL_KEY) : null);
    return name === undefined || name === subject?.name ? subject : null;
  }

  private async confirmOrMarkStale(reply: FastifyReply): Promise<void> {
    const markStale = (): void => void reply.header(STALE_HEADER, 'true');
    if (this.store.status.role === 'looking') markStale();
    else await this.store.confirm().catch(markStale);
  }

  private admit(request: FastifyRequest, subject: Subject | null, access: Guarded, target: Target): void {
    if (!subject) {
      if (clusterIdOf(this.store.tree) === null) throw new Problem('unavailable', 'The cluster is still being created');
      this.recordStranger(request, 'Its token or login is not valid');
      throw notSignedIn();
    }
    request.caller = new HttpCaller(request, subject, this.accounts, this.attempts);
    if (access !== 'signed-in') request.caller.require(access.permission, target);
  }

  private recordStranger(request: FastifyRequest, detail: string): void {
    const origin = { actor: UNKNOWN_ACTOR, door: 'http', address: addressOf(request) } as const;
    this.attempts.record(origin, refusedRequest(routeTarget(request), detail));
  }

  /** Runs on the leader, which has every revocation that the member who let the request in may have missed. */
  private vet(origin: Origin): void {
    const { key, needs } = origin.warrant as Warrant;
    const standing = this.accounts.find(key)?.standing;
    if (!standing) {
      this.attempts.record(
        origin,
        refusedRequest(accountTarget(origin.actor), 'Its token or login is no longer valid'),
      );
      throw notSignedIn();
    }
    for (const [permission, target] of needs) {
      if (standing.rights.may(permission, target)) continue;
      this.attempts.record(origin, lackedPermission(permission, target));
      throw lacking(standing.account.name, permission, target);
    }
  }
}
