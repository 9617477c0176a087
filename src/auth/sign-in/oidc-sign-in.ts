import { createHash } from 'node:crypto';
import { Injectable, Logger } from '@nestjs/common';
import type { Transaction } from '#tree';
import { Problem } from '../../core/problem.js';
import { ZnodeStore, type Command } from '../../core/znode-store.js';
import { Settings } from '../../settings/settings.js';
import { AccountAdmin } from '../admin/account-admin.js';
import { UNKNOWN_ACTOR } from '../audit-terms.js';
import { AccountName, GroupName } from '../auth.schemas.js';
import { accounts, groups, newAccount, providerUsers, type Account } from '../records.js';
import { fingerprintOf, newSecret, type Fingerprint } from '../secrets.js';
import { Logins, signInOrigin } from './logins.js';
import type { Challenge, Claims, OidcClient } from './oidc-client.js';
import { addressLimit, Throttle } from './throttle.js';

const EXCHANGES_MAX = 64;
const DISCOVERY_KEPT_MS = 10 * 60_000;
const FAILURE_KEPT_MS = 1000;

interface ProviderUser {
  /** Stands for the issuer and the subject, which alone say who this is. */
  readonly key: string;
  /** Counts only the first time; null if the claim is no valid account name. */
  readonly name: string | null;
  readonly groups: string[];
  readonly fingerprint: Fingerprint;
}

/** Single sign-on. The challenge travels in the browser's cookie, so any member can finish what another began. */
@Injectable()
export class OidcSignIn {
  private readonly logger = new Logger('oidc');
  private readonly openLogin: Command<ProviderUser, void>;
  private discovery: { readonly client: Promise<OidcClient>; untilMs: number } | undefined;
  private exchanges = 0;

  constructor(
    private readonly store: ZnodeStore,
    private readonly settings: Settings,
    private readonly throttle: Throttle,
    private readonly logins: Logins,
    admin: AccountAdmin,
  ) {
    this.openLogin = store.command(
      'access.oidc-sign-in',
      (transaction, user, stranger) => {
        const mapped = user.groups.filter((name) => groups.get(transaction, name));
        const account = { ...this.accountOf(transaction, user, mapped), groups: mapped };
        if (account.disabled) throw new Problem('forbidden', `The account "${account.name}" is disabled`);
        const origin = { ...stranger, actor: account.name };
        admin.store(transaction, origin, account);
        logins.open(transaction, origin, user.fingerprint, 'With single sign-on');
      },
      { essential: true },
    );
  }

  begin(): Promise<{ url: string; challenge: Challenge }> {
    return this.askProvider((client) => client.begin());
  }

  /** Gives the value of the login's cookie. */
  async finish(search: string, challenge: Challenge, address: string | null): Promise<string> {
    const origin = signInOrigin(UNKNOWN_ACTOR, address);
    try {
      const refund = this.throttle.charge([addressLimit(address)]);
      const claims = await this.askProvider((client) => client.finish(search, challenge));
      await this.store.confirm();
      const login = newSecret();
      await this.openLogin(this.userOf(claims, fingerprintOf(this.store.tree, login)), origin);
      refund();
      return login;
    } catch (error) {
      if (error instanceof Problem) this.logins.recordRefusal(origin, error.message);
      throw error;
    }
  }

  private userOf(claims: Claims, fingerprint: Fingerprint): ProviderUser {
    const { usernameClaim, groupsClaim } = this.settings.oidc!;
    const key = createHash('sha256').update(JSON.stringify([claims.iss, claims.sub]));
    // Lower case, so that nobody passes for `admin` as `Admin`.
    const name = AccountName.safeParse(claims[usernameClaim]).data?.toLowerCase() ?? null;
    const named = [claims[groupsClaim]].flat().flatMap((group) => GroupName.safeParse(group).data ?? []);
    return { key: key.digest('hex'), name, groups: [...new Set(named)].sort(), fingerprint };
  }

  private accountOf(transaction: Transaction, { key, name }: ProviderUser, mapped: string[]): Account {
    const known = providerUsers.get(transaction, key);
    if (known) return accounts.get(transaction, known.account)!;
    const { usernameClaim } = this.settings.oidc ?? {};
    if (name === null) {
      throw new Problem('forbidden', `The claim "${usernameClaim}" is no account name; set oidc.usernameClaim`);
    }
    if (mapped.length === 0) throw new Problem('forbidden', `None of the groups of "${name}" has a role here`);
    if (accounts.get(transaction, name)) throw new Problem('conflict', `The name "${name}" belongs to another account`);
    providerUsers.put(transaction, key, { account: name });
    return { ...newAccount(name, 'oidc'), providerUser: key };
  }

  private async askProvider<Result>(ask: (client: OidcClient) => Promise<Result>): Promise<Result> {
    if (!this.settings.oidc) throw new Problem('not-found', 'Single sign-on is not set up; see oidc.issuer');
    if (this.exchanges >= EXCHANGES_MAX) throw new Problem('throttled', 'Too many sign-ins wait for the provider');
    this.exchanges++;
    try {
      return await ask(await this.discover());
    } catch (error) {
      const { message, cause, error: code } = error as Error & { error?: string };
      const detail = code ?? (cause instanceof Error ? cause.message : message);
      this.logger.warn(`Single sign-on failed: ${message} (${detail})`);
      throw new Problem('unauthenticated', `Single sign-on failed: ${detail}`);
    } finally {
      this.exchanges--;
    }
  }

  private discover(): Promise<OidcClient> {
    if (this.discovery && this.discovery.untilMs > Date.now()) return this.discovery.client;
    const { oidc, publicUrl } = this.settings;
    const client = import('./oidc-client.js').then(({ OidcClient }) =>
      OidcClient.discover(oidc!, `${publicUrl}/v1/auth/oidc/callback`),
    );
    const discovery = (this.discovery = { client, untilMs: Date.now() + DISCOVERY_KEPT_MS });
    client.catch(() => (discovery.untilMs = Date.now() + FAILURE_KEPT_MS));
    return client;
  }
}
