import { Injectable } from '@nestjs/common';
import type { Transaction } from '#tree';
import type { Origin } from '../../core/znode-store.js';
import { AttemptRecorder } from '../../history/attempt-recorder.js';
import { AuditRecorder } from '../../history/audit-recorder.js';
import { AccessCommands, type AccessCommand } from '../admin/access-commands.js';
import { accountTarget } from '../audit-terms.js';
import { LOGIN_LIFETIME_MS } from '../doors/cookies.js';
import { addCredential, credentials, loginsOf, removeCredential } from '../records.js';
import type { Fingerprint } from '../secrets.js';

const LOGINS_PER_ACCOUNT_MAX = 20;

export const signInOrigin = (actor: string, address: string | null): Origin => ({ actor, door: 'console', address });

/** Console logins. They are records in the tree, so any member can check one, with or without a quorum. */
@Injectable()
export class Logins {
  /** Takes a login's id. */
  readonly end: AccessCommand<string, void>;

  constructor(
    commands: AccessCommands,
    private readonly audit: AuditRecorder,
    private readonly attempts: AttemptRecorder,
  ) {
    this.end = commands.define('access.sign-out', (transaction, id: string, origin) => {
      const login = credentials.get(transaction, id);
      if (!login) return;
      removeCredential(transaction, login);
      audit.record(transaction, origin, { action: 'auth.sign-out', target: accountTarget(login.account) });
    });
  }

  /** Signs in the origin's actor. Its expired logins, and the oldest past the limit, make room. */
  open(transaction: Transaction, origin: Origin, fingerprint: Fingerprint, detail: string): void {
    const { actor: account } = origin;
    const { timeMs } = transaction;
    const newestFirst = loginsOf(transaction, account).sort((a, b) => b.createdAtMs - a.createdAtMs);
    for (const [index, login] of newestFirst.entries()) {
      if (index >= LOGINS_PER_ACCOUNT_MAX - 1 || login.expiresAtMs! <= timeMs) removeCredential(transaction, login);
    }
    addCredential(transaction, {
      ...fingerprint,
      account,
      tokenName: null,
      scope: null,
      createdBy: account,
      createdAtMs: timeMs,
      expiresAtMs: timeMs + LOGIN_LIFETIME_MS,
    });
    this.audit.record(transaction, origin, { action: 'auth.sign-in', target: accountTarget(account), detail });
  }

  recordRefusal(origin: Origin, detail: string): void {
    const target = accountTarget(origin.actor);
    this.attempts.record(origin, { action: 'auth.sign-in', target, outcome: 'refused', detail });
  }
}
