import { Injectable } from '@nestjs/common';
import type { Transaction, TreeView } from '#tree';
import { Problem } from '../../core/problem.js';
import { ZnodeStore, type Origin } from '../../core/znode-store.js';
import { AuditRecorder } from '../../history/audit-recorder.js';
import { accountTarget } from '../audit-terms.js';
import type { IssuedToken, TokenRequest, TokenView } from '../auth.schemas.js';
import { personsBehind } from '../persons.js';
import { addCredential, credentials, credentialsOf, grantsOf, removeCredential } from '../records.js';
import { tokenViewOf, type StoredCredential } from '../records.js';
import { Rights } from '../rights.js';
import { fingerprintOf, newSecret } from '../secrets.js';
import { AccessCommands, withoutIdempotency, type AccessCommand } from './access-commands.js';
import { requireAccount } from './account-admin.js';

const TOKENS_PER_ACCOUNT_MAX = 500;
const DEFAULT_LIFETIME_MS = 90 * 24 * 3600_000;

type NewToken = Omit<StoredCredential, 'createdBy' | 'createdAtMs'>;

const tokensOf = (tree: TreeView, account: string): StoredCredential[] =>
  credentialsOf(tree, account).filter(({ tokenName }) => tokenName !== null);

function expiryOf({ expiresAt }: TokenRequest): number | null {
  if (expiresAt === undefined) return Date.now() + DEFAULT_LIFETIME_MS;
  return expiresAt === null ? null : Date.parse(expiresAt);
}

function checkNewToken(transaction: Transaction, { account: name, tokenName, scope, expiresAtMs }: NewToken): void {
  const account = requireAccount(transaction, name);
  if (account.kind === 'anonymous') throw new Problem('conflict', `"${name}" cannot have tokens`);
  if (expiresAtMs !== null && expiresAtMs <= transaction.timeMs) throw new Problem('invalid', 'expiresAt has passed');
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
    this.add = commands.define('access.add-token', (transaction, token, origin) =>
      this.store(transaction, origin, token),
    );
    this.revoke = commands.define('access.revoke-token', (transaction, id, origin) => {
      const token = this.require(id, transaction);
      removeCredential(transaction, token);
      const target = accountTarget(token.account);
      audit.record(transaction, origin, { action: 'token.revoke', target, before: tokenViewOf(token) });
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

  async issue(account: string, request: TokenRequest, origin: Origin): Promise<IssuedToken> {
    const token = newSecret();
    const fields = { account, tokenName: request.name, scope: request.scope, expiresAtMs: expiryOf(request) };
    const view = await this.add({ ...fields, ...fingerprintOf(this.znodes.tree, token) }, withoutIdempotency(origin));
    return { ...view, token };
  }

  store(transaction: Transaction, origin: Origin, token: NewToken): TokenView {
    checkNewToken(transaction, token);
    const makers = personsBehind(transaction, origin);
    const stored = { ...token, createdBy: origin.actor, makers, createdAtMs: transaction.timeMs };
    addCredential(transaction, stored);
    const after = tokenViewOf(stored);
    this.audit.record(transaction, origin, { action: 'token.create', target: accountTarget(token.account), after });
    return after;
  }
}
