import { randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { TreeView } from '#tree';
import { Problem } from '../../core/problem.js';
import { ZnodeStore, type Command, type Origin } from '../../core/znode-store.js';
import { AccessCommands, withoutIdempotency, type AccessCommand } from '../admin/access-commands.js';
import { AccountAdmin } from '../admin/account-admin.js';
import { UNKNOWN_ACTOR } from '../audit-terms.js';
import { AccountName, type PasswordChange } from '../auth.schemas.js';
import { accounts, type Account } from '../records.js';
import { fingerprintOf, keyedDigest, newSecret, sameSecret, type Fingerprint } from '../secrets.js';
import { Logins, signInOrigin } from './logins.js';
import { PasswordHasher } from './password-hasher.js';
import { passwordLimits, Throttle } from './throttle.js';

export interface Browser {
  readonly address: string | null;
  /** The mark that an earlier sign-in left on it. */
  readonly device: string | undefined;
}

interface Verified {
  /** The hash that the password matched, which may have been replaced while scrypt ran. */
  readonly verifiedHash: string;
}

interface NewPassword extends Verified {
  readonly passwordHash: string;
  readonly keepLogin: string | undefined;
}

const wrongPassword = (): Problem => new Problem('unauthenticated', 'The user name or the password is wrong');

function stillVerified(tree: TreeView, name: string, { verifiedHash }: Verified): Account {
  const account = accounts.get(tree, name);
  if (account?.passwordHash !== verifiedHash || account.disabled) throw wrongPassword();
  return account;
}

@Injectable()
export class PasswordSignIn {
  private readonly openLogin: Command<Verified & { fingerprint: Fingerprint }, void>;
  private readonly setPassword: AccessCommand<NewPassword, void>;

  constructor(
    private readonly store: ZnodeStore,
    private readonly hasher: PasswordHasher,
    private readonly throttle: Throttle,
    private readonly logins: Logins,
    commands: AccessCommands,
    admin: AccountAdmin,
  ) {
    this.openLogin = store.command(
      'access.sign-in',
      (transaction, input, origin) => {
        stillVerified(transaction, origin.actor, input);
        logins.open(transaction, origin, input.fingerprint, 'With a password');
      },
      { essential: true },
    );
    this.setPassword = commands.define('access.change-password', (transaction, input, origin) => {
      const account = stillVerified(transaction, origin.actor, input);
      admin.store(transaction, origin, { ...account, passwordHash: input.passwordHash }, input.keepLogin);
    });
  }

  /** Gives the values of the login's cookie and of the browser's mark. */
  async signIn(name: string, password: string, browser: Browser): Promise<{ login: string; device: string }> {
    const verifiedHash = await this.verify(name, password, browser);
    const login = newSecret();
    const fingerprint = fingerprintOf(this.store.tree, login);
    await this.openLogin({ verifiedHash, fingerprint }, signInOrigin(name, browser.address));
    return { login, device: this.deviceMark(verifiedHash) };
  }

  /** Signs the account out everywhere but in `keepLogin`. Gives the browser's new mark. */
  async change(
    change: PasswordChange,
    browser: Browser,
    origin: Origin,
    keepLogin: string | undefined,
  ): Promise<string> {
    const verifiedHash = await this.verify(origin.actor, change.currentPassword, browser).catch((error: unknown) => {
      // A 401 would tell the client that its login has ended.
      const wrong = error instanceof Problem && error.kind === 'unauthenticated';
      throw wrong ? new Problem('forbidden', 'The current password is wrong') : error;
    });
    const passwordHash = await this.hasher.hash(change.newPassword);
    await this.setPassword({ verifiedHash, passwordHash, keepLogin }, withoutIdempotency(origin));
    return this.deviceMark(passwordHash);
  }

  private async verify(name: string, password: string, { address, device }: Browser): Promise<string> {
    await this.store.confirm();
    const account = AccountName.safeParse(name).success ? accounts.get(this.store.tree, name) : undefined;
    const hash = account && !account.disabled ? account.passwordHash : null;
    const known = hash && device && sameSecret(device, this.deviceMark(hash, device.split('.')[0])) ? device : null;
    const origin = signInOrigin(account?.name ?? UNKNOWN_ACTOR, address);
    let refund: ((succeeded?: boolean) => void) | undefined;
    let right: boolean;
    try {
      refund = this.throttle.charge(passwordLimits(name, address, known));
      right = await this.hasher.verify(password, hash, known ? 'known' : 'stranger', name);
    } catch (error) {
      refund?.();
      if (error instanceof Problem) this.logins.recordRefusal(origin, 'Too many attempts');
      throw error;
    }
    if (right) {
      refund(true);
      return hash!;
    }
    this.logins.recordRefusal(origin, account?.disabled ? 'The account is disabled' : 'Wrong user name or password');
    throw wrongPassword();
  }

  /** The hash is salted, so a mark holds for one account and ends with its password. */
  private deviceMark(passwordHash: string, nonce = randomBytes(12).toString('base64url')): string {
    return `${nonce}.${keyedDigest(this.store.tree, 'device', `${passwordHash}:${nonce}`)}`;
  }
}
