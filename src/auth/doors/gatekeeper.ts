import { Injectable } from '@nestjs/common';
import ipaddr from 'ipaddr.js';
import type { Principal } from '#tree';
import { ZnodeStore, type Credential, type Gatekeeper } from '../../core/znode-store.js';
import { AttemptRecorder } from '../../history/attempt-recorder.js';
import { Settings } from '../../settings/settings.js';
import { Accounts } from '../accounts.js';
import { accountTarget, refusedRequest, UNKNOWN_ACTOR } from '../audit-terms.js';
import { AccountName } from '../auth.schemas.js';
import { clusterIdOf } from '../cluster-id.js';
import { accounts, ANONYMOUS } from '../records.js';
import { saslLimit, Throttle } from '../sign-in/throttle.js';
import { accountKey, type Subject } from '../subject.js';

/** The common name in a subject such as `CN=orders,O=Example`, if it has exactly one. */
function commonNameOf(subject: string): string | undefined {
  const parts = subject.match(/(?:\\.|[^,+\\])+/gs) ?? [];
  const names = parts.filter((part) => part.startsWith('CN='));
  return names.length === 1 ? names[0]!.slice('CN='.length) : undefined;
}

/** Decides which account a client of the ZooKeeper port acts as. Until the cluster is created there is none. */
@Injectable()
export class ZooKeeperGatekeeper implements Gatekeeper {
  private readonly trustedNetworks: ReturnType<typeof ipaddr.parseCIDR>[];

  constructor(
    private readonly store: ZnodeStore,
    settings: Settings,
    private readonly accounts: Accounts,
    private readonly attempts: AttemptRecorder,
    private readonly throttle: Throttle,
  ) {
    this.trustedNetworks = settings.trustedNetworks.map((network) => ipaddr.parseCIDR(network));
    store.setGatekeeper(this);
  }

  get ready(): boolean {
    return clusterIdOf(this.store.tree) !== null;
  }

  admit(credential: Credential, address: string): Subject | null {
    switch (credential.kind) {
      case 'address':
        return this.isTrusted(address) ? this.find(accountKey(ANONYMOUS)) : null;
      case 'digest':
        return this.admitToken(credential.name, credential.secret, address);
      case 'sasl':
        return this.admitVerified(credential.name, address);
      case 'x509':
        return this.admitVerified(commonNameOf(credential.name), address);
    }
  }

  find(key: string): Subject | null {
    return this.accounts.find(key);
  }

  refused(address: string): void {
    this.record(UNKNOWN_ACTOR, address, 'It did not authenticate in time, and its address gives it no account');
  }

  mayTry(address: string): boolean {
    if (this.throttle.waitMs(saslLimit(address)) === 0) return true;
    this.record(UNKNOWN_ACTOR, address, 'Too many wrong SASL responses');
    return false;
  }

  failed(name: string, address: string): void {
    this.throttle.count(saslLimit(address));
    this.record(this.isAccount(name) ? name : UNKNOWN_ACTOR, address, 'The SASL response is wrong');
  }

  denied(principal: Principal, address: string): void {
    const { name: actor, key } = principal;
    const token = this.find(key)?.standing?.credential?.tokenName ?? undefined;
    const refusal = refusedRequest(accountTarget(actor), 'Its grants or an ACL forbid a ZooKeeper operation');
    this.attempts.record({ actor, token, door: 'zookeeper', address }, refusal);
  }

  private isAccount(name: string): boolean {
    return AccountName.safeParse(name).success && accounts.get(this.store.tree, name) !== undefined;
  }

  isTrusted(address: string): boolean {
    if (!ipaddr.isValid(address)) return false;
    const client = ipaddr.process(address);
    return this.trustedNetworks.some((network) => network[0].kind() === client.kind() && client.match(network));
  }

  private admitToken(name: string, secret: string, address: string): Subject | null {
    const subject = this.accounts.authenticate(secret);
    const token = subject?.name === name ? subject.standing?.credential?.tokenName : null;
    if (token) {
      this.record(name, address, undefined, token);
      return subject;
    }
    // Any other digest is only an identity for znode ACLs, as in ZooKeeper.
    if (this.isAccount(name)) {
      this.record(name, address, "The digest is not one of this account's valid tokens");
    }
    return null;
  }

  /** A name that a provider's user chose must not collect a JAAS user's or a certificate's connections. */
  private admitVerified(name: string | undefined, address: string): Subject | null {
    const subject = AccountName.safeParse(name).success ? this.find(accountKey(name!)) : null;
    if (subject?.standing?.account.kind !== 'local') return null;
    this.record(subject.name, address);
    return subject;
  }

  private record(actor: string, address: string, refusal?: string, token?: string): void {
    this.attempts.record(
      { actor, token, door: 'zookeeper', address },
      { action: 'auth.sign-in', target: accountTarget(actor), outcome: refusal ? 'refused' : 'done', detail: refusal },
    );
  }
}
