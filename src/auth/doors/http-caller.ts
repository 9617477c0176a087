import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import { Problem } from '../../core/problem.js';
import type { Origin } from '../../core/znode-store.js';
import type { AttemptRecorder } from '../../history/attempt-recorder.js';
import { validate } from '../../http/validation.js';
import type { Accounts } from '../accounts.js';
import { lackedPermission } from '../audit-terms.js';
import type { Caller } from '../caller.js';
import type { AuditScope, Permission, Target } from '../permissions.js';
import { LOCAL_KEY, type Standing, type Subject } from '../subject.js';

/** What a member checked before it sent a command, so that the leader can check it again on newer records. */
export interface Warrant {
  readonly key: string;
  readonly needs: [Permission, Target][];
}

const Reason = z.string().max(1024);
const IdempotencyKey = z.string().min(1).max(255);

export const addressOf = ({ socket }: FastifyRequest): string | null =>
  socket.remoteAddress?.replace(/^::ffff:(?=\d+\.)/, '') ?? null;

export const notSignedIn = (): Problem =>
  new Problem('unauthenticated', 'The token or login is unknown, expired or revoked, or its account is disabled');

export function lacking(account: string, permission: Permission, { namespace, name, partly }: Target): Problem {
  const where = [name && `on "${name}"`, namespace && `in the namespace "${namespace}"`].filter(Boolean).join(' ');
  const detail = `"${account}" lacks the permission ${permission} ${where || (partly ? 'anywhere' : 'on the whole cluster')}`;
  return new Problem('forbidden', detail, { permission });
}

export class HttpCaller implements Caller {
  private readonly warrant: Warrant;

  constructor(
    private readonly request: FastifyRequest,
    readonly subject: Subject,
    private readonly accounts: Accounts,
    private readonly attempts: AttemptRecorder,
  ) {
    this.warrant = { key: subject.key, needs: [] };
  }

  get standing(): Standing {
    const { standing } = this.subject;
    if (!standing) throw notSignedIn();
    return standing;
  }

  get signedIn(): boolean {
    return this.subject.standing !== null;
  }

  get origin(): Origin {
    const { query, headers } = this.request;
    const { reason } = query as { reason?: unknown };
    const key = headers['idempotency-key'];
    return this.originWith(
      reason ? validate(Reason, reason, 'reason') : undefined,
      key === undefined ? undefined : validate(IdempotencyKey, key, 'Idempotency-Key'),
    );
  }

  may(permission: Permission, target?: Target): boolean {
    return this.subject.standing?.rights.may(permission, target) ?? false;
  }

  require(permission: Permission, target: Target = {}): void {
    if (this.standing.rights.may(permission, target)) return void this.warrant.needs.push([permission, target]);
    this.attempts.record(this.originWith(), lackedPermission(permission, target));
    throw lacking(this.subject.name, permission, target);
  }

  auditScopes(): AuditScope[] {
    return this.standing.rights.auditScopes();
  }

  onAccessChange(listener: () => void): () => void {
    return this.accounts.watch(this.subject, listener);
  }

  private originWith(reason?: string, idempotencyKey?: string): Origin {
    const { subject, warrant } = this;
    const token = this.standing.credential?.tokenName ?? undefined;
    const door = subject.key === LOCAL_KEY ? 'cli' : token === undefined ? 'console' : 'http';
    return { actor: subject.name, token, door, address: addressOf(this.request), reason, idempotencyKey, warrant };
  }
}
