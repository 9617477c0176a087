import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import type { Transaction, TreeView } from '#tree';
import { Problem } from '../../core/problem.js';
import { SYSTEM_ORIGIN, type Origin } from '../../core/znode-store.js';
import { AuditRecorder } from '../../history/audit-recorder.js';
import { accountTarget } from '../audit-terms.js';
import type { AccountChange, AccountView, Grant, RecoveredLogin } from '../auth.schemas.js';
import { accounts, credentialsOf, LOCAL, loginsOf, newAccount, providerUsers } from '../records.js';
import { removeCredential, tokensOf, viewOf, type Account } from '../records.js';
import { Rights } from '../rights.js';
import { generatePassword } from '../sign-in/password-hash.js';
import { PasswordHasher } from '../sign-in/password-hasher.js';
import { AccessCommands, withoutIdempotency, type AccessCommand } from './access-commands.js';
import { revokeToken } from './revocation.js';

export const ADMINISTRATOR: Grant = { role: 'administrator' };

const ACCOUNTS_MAX = 10_000;
const RESERVED_NAMES = [SYSTEM_ORIGIN.actor, LOCAL];

interface Edit {
  readonly name: string;
  readonly fields: Partial<Account>;
  readonly mustBeNew: boolean;
}

interface Recovery {
  readonly name: string;
  readonly passwordHash: string;
  readonly revokeTokens: boolean;
}

export const managesAccess = (grants: readonly Grant[]): boolean => Rights.of(grants).may('access:manage');

/** One who can get in and repair anything, with no provider's help and no token that may expire. */
const isLifeline = (account: Account | undefined): boolean =>
  !!account?.passwordHash &&
  !account.disabled &&
  account.grants.some((grant) => grant.role === ADMINISTRATOR.role && managesAccess([grant]));

function keepALifeline(tree: TreeView, before: Account | undefined, after: Account | undefined): void {
  if (!isLifeline(before) || isLifeline(after)) return;
  if (accounts.keys(tree).some((name) => name !== before!.name && isLifeline(accounts.get(tree, name)))) return;
  throw new Problem('conflict', `"${before!.name}" is the last administrator with a password; make another one first`);
}

function checkNewAccount(tree: TreeView, name: string): void {
  if (RESERVED_NAMES.includes(name.toLowerCase())) throw new Problem('invalid', `The name "${name}" is reserved`);
  if (accounts.count(tree) >= ACCOUNTS_MAX) throw new Problem('conflict', `There are already ${ACCOUNTS_MAX} accounts`);
}

export function requireAccount(tree: TreeView, name: string): Account {
  const account = accounts.get(tree, name);
  if (!account) throw new Problem('not-found', `There is no account "${name}"`);
  return account;
}

@Injectable()
export class AccountAdmin {
  /** Takes the account's name. Its tokens and logins go with it. */
  readonly remove: AccessCommand<string, void>;
  private readonly edit: AccessCommand<Edit, AccountView>;
  private readonly restore: AccessCommand<Recovery, void>;

  constructor(
    commands: AccessCommands,
    private readonly audit: AuditRecorder,
    private readonly hasher: PasswordHasher,
  ) {
    this.edit = commands.define('access.edit-account', (transaction, { name, fields, mustBeNew }, origin) => {
      const known = accounts.get(transaction, name);
      if (known && mustBeNew) throw new Problem('precondition-failed', `The account "${name}" already exists`);
      const account = { ...(known ?? newAccount(name, 'local')), ...fields };
      this.store(transaction, origin, account);
      return viewOf(account);
    });
    this.restore = commands.define(
      'access.recover-login',
      (transaction, { name, passwordHash, revokeTokens }, origin) => {
        const account = accounts.get(transaction, name) ?? newAccount(name, 'local');
        const grants = managesAccess(account.grants) ? account.grants : [ADMINISTRATOR];
        this.store(transaction, origin, { ...account, grants, passwordHash, disabled: false });
        if (!revokeTokens) return;
        for (const token of tokensOf(transaction, name))
          audit.record(transaction, origin, revokeToken(transaction, token));
      },
    );
    this.remove = commands.define('access.remove-account', (transaction, name, origin) => {
      const account = requireAccount(transaction, name);
      if (account.kind === 'anonymous') throw new Problem('conflict', `"${name}" is built in; disable it instead`);
      keepALifeline(transaction, account, undefined);
      for (const credential of credentialsOf(transaction, name)) removeCredential(transaction, credential);
      if (account.providerUser) providerUsers.remove(transaction, account.providerUser);
      accounts.remove(transaction, name);
      audit.record(transaction, origin, {
        action: 'account.delete',
        target: accountTarget(name),
        before: viewOf(account),
      });
    });
  }

  async put(name: string, change: AccountChange, mustBeNew: boolean, origin: Origin): Promise<AccountView> {
    const { password, ...fields } = change;
    if (password === undefined) return this.edit({ name, fields, mustBeNew }, origin);
    const passwordHash = await this.hasher.hash(password);
    return this.edit({ name, fields: { ...fields, passwordHash }, mustBeNew }, withoutIdempotency(origin));
  }

  /** Whatever became of the account, it is now an enabled administrator with a new password. */
  async recover(name: string, revokeTokens: boolean, origin: Origin): Promise<RecoveredLogin> {
    const { password, passwordHash } = generatePassword();
    await this.restore({ name, passwordHash, revokeTokens }, withoutIdempotency(origin));
    return { username: name, password };
  }

  /** The one way in which an account is created or changed. A new password or disabling it ends its logins. */
  store(transaction: Transaction, origin: Origin, account: Account, keepLogin?: string): void {
    const { name, kind, passwordHash } = account;
    const before = accounts.get(transaction, name);
    if (isDeepStrictEqual(before, account)) return;
    if (!before) checkNewAccount(transaction, name);
    if (passwordHash !== null && kind !== 'local') {
      throw new Problem('conflict', `"${name}" is an ${kind} account, and only a local one can have a password`);
    }
    keepALifeline(transaction, before, account);
    accounts.put(transaction, name, account);
    const newPassword = before !== undefined && before.passwordHash !== passwordHash;
    if (newPassword || account.disabled) {
      for (const login of loginsOf(transaction, name)) if (login.id !== keepLogin) removeCredential(transaction, login);
    }
    this.audit.record(transaction, origin, {
      action: before ? 'account.update' : 'account.create',
      target: accountTarget(name),
      before: before && viewOf(before),
      after: viewOf(account),
      detail: newPassword ? 'The password was changed' : undefined,
    });
  }
}
