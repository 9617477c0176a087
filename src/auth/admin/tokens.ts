import { Injectable } from '@nestjs/common';
import type { Transaction } from '#tree';
import { Problem } from '../../core/problem.js';
import { ZnodeStore, type Origin } from '../../core/znode-store.js';
import { AuditRecorder } from '../../history/audit-recorder.js';
import { accountTarget } from '../audit-terms.js';
import type { IssuedToken, TokenRequest, TokenView } from '../auth.schemas.js';
import { personsBehind } from '../persons.js';
import { addCredential, credentials, grantsOf, tokensOf } from '../records.js';
import { tokenViewOf, type Account, type StoredCredential } from '../records.js';
import { Rights } from '../rights.js';
import { fingerprintOf, newSecret } from '../secrets.js';
import { AccessCommands, withoutIdempotency, type AccessCommand } from './access-commands.js';
import { managesAccess, requireAccount } from './account-admin.js';
import { revokeToken } from './revocation.js';

const TOKENS_PER_ACCOUNT_MAX = 500;
const LIFETIME_DAYS = 90;
const LIFETIME_MS = LIFETIME_DAYS * 24 * 3600_000;

interface NewToken extends Omit<StoredCredential, 'createdBy' | 'createdAtMs' | 'expiresAtMs'> {
  /** Undefined for the usual lifetime. */
  readonly expiresAtMs: number | null | undefined;
}

/** Nobody tells the cluster when a provider's user leaves, and only an administrator decides that access has no end. */
function checkLifetime(transaction: Transaction, account: Account, token: StoredCredential): void {
  const { expiresAtMs, createdBy } = token;
  if (expiresAtMs !== null && expiresAtMs <= transaction.timeMs) throw new Problem('invalid', 'expiresAt has passed');
  if (expiresAtMs !== null && expiresAtMs <= transaction.timeMs + LIFETIME_MS) return;
  const tooLong = (whose: string): Problem =>
    new Problem('invalid', `expiresAt must be within ${LIFETIME_DAYS} days for ${whose}`);
  if (account.kind === 'oidc') throw tooLong('a single sign-on account');
  if (createdBy === account.name && !managesAccess(account.grants))
    throw tooLong('a token that no administrator issues');
}

function checkNewToken(transaction: Transaction, token: StoredCredential): void {
  const { account: name, tokenName, scope } = token;
  const account = requireAccount(transaction, name);
  if (account.kind === 'anonymous') throw new Problem('conflict', `"${name}" cannot have tokens`);
  checkLifetime(transaction, account, token);
  const excess = scope && Rights.of(grantsOf(transaction, account)).exceededBy(Rights.of(scope));
  if (excess) throw new Problem('invalid', `The scope gives ${excess} where "${name}" itself does not have it`);
  const others = tokensOf(transaction, name);
  if (others.some((other) => other.tokenName === tokenName)) {
    throw new Problem('conflict', `"${name}" already has a token named "${tokenName}"`);
  }
  if (others.length >= TOKENS_PER_ACCOUNT_MAX) {
    throw new Problem('conflict', `"${name}" already has ${TOKENS_PER_ACCOUNT_MAX} tokens; revoke some first`);
  }
}

/** API tokens. A token's text exists only in the answer that creates it; no other member and no file ever sees it. */
@Injectable()
export class Tokens {
  /** Takes the token's id. */
  readonly revoke: AccessCommand<string, void>;
  private readonly add: AccessCommand<NewToken, TokenView>;

  constructor(
    private readonly znodes: ZnodeStore,
    commands: AccessCommands,
    private readonly audit: AuditRecorder,
  ) {
    this.add = commands.define(
      'access.add-token',
      (transaction, token, origin) => this.store(transaction, origin, token),
      { essential: false },
    );
    this.revoke = commands.define('access.revoke-token', (transaction, id, origin) => {
      audit.record(transaction, origin, revokeToken(transaction, this.require(id, transaction)));
    });
  }

  require(id: string, tree = this.znodes.tree): StoredCredential {
    const token = credentials.get(tree, id);
    if (!token?.tokenName) throw new Problem('not-found', 'There is no token with this id');
    return token;
  }

  list(account: string): TokenView[] {
    requireAccount(this.znodes.tree, account);
    const oldestFirst = tokensOf(this.znodes.tree, account).sort((a, b) => a.createdAtMs - b.createdAtMs);
    return oldestFirst.map(tokenViewOf);
  }

  async issue(account: string, { name, scope, expiresAt }: TokenRequest, origin: Origin): Promise<IssuedToken> {
    const token = newSecret();
    const expiresAtMs = typeof expiresAt === 'string' ? Date.parse(expiresAt) : expiresAt;
    const fields = { account, tokenName: name, scope, expiresAtMs };
    const view = await this.add({ ...fields, ...fingerprintOf(this.znodes.tree, token) }, withoutIdempotency(origin));
    return { ...view, token };
  }

  store(transaction: Transaction, origin: Origin, token: NewToken): TokenView {
    const { expiresAtMs = transaction.timeMs + LIFETIME_MS } = token;
    const makers = personsBehind(transaction, origin);
    const stored = { ...token, expiresAtMs, createdBy: origin.actor, makers, createdAtMs: transaction.timeMs };
    checkNewToken(transaction, stored);
    addCredential(transaction, stored);
    const after = tokenViewOf(stored);
    this.audit.record(transaction, origin, { action: 'token.create', target: accountTarget(token.account), after });
    return after;
  }
}
