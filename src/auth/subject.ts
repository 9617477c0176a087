import { LRUCache } from 'lru-cache';
import type { Principal, TreeView } from '#tree';
import type { Grant } from './auth.schemas.js';
import { ZnodeRules } from './doors/znode-rules.js';
import { accounts, credentials, grantsOf, groups, LOCAL, newAccount } from './records.js';
import type { Account, StoredCredential } from './records.js';
import { Rights } from './rights.js';

export interface AccessState {
  readonly tree: TreeView;
  /** Rises by one whenever the access records change. */
  readonly version: number;
  /** The paths that the latest change touched; null if it replaced the whole tree. */
  readonly lastChanged: ReadonlySet<string> | null;
}

/** What a subject may do at one moment. A new object means that something has changed. */
export interface Standing {
  readonly account: Account;
  readonly credential: StoredCredential | null;
  readonly grants: Grant[];
  readonly rights: Rights;
  readonly znodes: ZnodeRules;
  /** The records that it was compiled from, with their revisions. */
  readonly sources: readonly (readonly [path: string, modified: number | undefined])[];
}

export const LOCAL_KEY = 'local:';
export const accountKey = (name: string): string => `account:${name}`;
export const credentialKey = (id: string): string => `credential:${id}`;

/** Many tokens and people have the same grants, which are then compiled and held once. */
const compiled = new LRUCache<string, Pick<Standing, 'rights' | 'znodes'>>({
  max: 1000,
  memoMethod: (key) => {
    const [grants, scope] = JSON.parse(key) as [Grant[], Grant[] | null];
    const rights = scope ? Rights.of(grants).narrowedTo(Rights.of(scope)) : Rights.of(grants);
    return { rights, znodes: new ZnodeRules(rights) };
  },
});

function compile(tree: TreeView, account: Account, credential: StoredCredential | null): Standing {
  const grants = grantsOf(tree, account);
  const { rights, znodes } = compiled.memo(JSON.stringify([grants, credential?.scope]));
  const paths = [accounts.pathOf(account.name), ...account.groups.map((name) => groups.pathOf(name))];
  if (credential) paths.push(credentials.pathOf(credential.id));
  const sources = paths.map((path) => [path, tree.get(path)?.modified] as const);
  return { account, credential, grants, rights, znodes, sources };
}

/** Null if the account or the credential is gone, or the account is disabled. Expiry is the caller's to check. */
export function readStanding(tree: TreeView, key: string): Standing | null {
  if (key === LOCAL_KEY) {
    return compile(tree, { ...newAccount(LOCAL, 'local'), grants: [{ role: 'administrator' }] }, null);
  }
  const [kind, id = ''] = key.split(':');
  const credential = kind === 'credential' ? credentials.get(tree, id) : null;
  if (credential === undefined) return null;
  const account = accounts.get(tree, credential?.account ?? id);
  return account && !account.disabled ? compile(tree, account, credential) : null;
}

/** An account, acting through one credential or through none, at either door. It follows the tree. */
export class Subject implements Principal {
  readonly name: string;
  private seenVersion: number;

  constructor(
    private readonly state: AccessState,
    readonly key: string,
    private last: Standing | null,
  ) {
    this.name = last!.account.name;
    this.seenVersion = state.version;
  }

  /** Null while it is revoked, disabled or expired. */
  get standing(): Standing | null {
    const standing = this.current();
    const expiresAtMs = standing?.credential?.expiresAtMs;
    return expiresAtMs && expiresAtMs <= Date.now() ? null : standing;
  }

  // These read no clock: the ZooKeeper port looks for expired credentials once a second.
  mayRead(path: string): boolean {
    return this.current()?.znodes.mayRead(path) ?? false;
  }

  mayWrite(path: string): boolean {
    return this.current()?.znodes.mayWrite(path) ?? false;
  }

  leadsTo(path: string): boolean {
    return this.current()?.znodes.leadsTo(path) ?? false;
  }

  private current(): Standing | null {
    if (this.seenVersion !== this.state.version) this.refresh();
    return this.last;
  }

  /** Most changes concern someone else. A subject that has followed each one learns that without asking the tree. */
  private refresh(): void {
    const { tree, version, lastChanged } = this.state;
    const changed = this.seenVersion === version - 1 ? lastChanged : null;
    this.seenVersion = version;
    const intact = this.last?.sources.every(([path, modified]) =>
      changed ? !changed.has(path) : tree.get(path)?.modified === modified,
    );
    if (!intact) this.last = readStanding(tree, this.key);
  }
}
