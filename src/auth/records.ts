import { PRIVATE_ROOT, type Transaction, type TreeView } from '#tree';
import type { AccountView, Grant, TokenView } from './auth.schemas.js';

export const ACCESS_ROOT = `${PRIVATE_ROOT}/access`;

export const FIRST_ADMINISTRATOR = 'admin';
export const ANONYMOUS = 'anonymous';
/** The actor that a data folder's credential stands for. */
export const LOCAL = 'local';

const FORMAT = 1;

/** JSON records in the private tree, one node each. */
class Table<Row extends object> {
  private readonly root: string;

  constructor(name: string) {
    this.root = `${ACCESS_ROOT}/${name}`;
  }

  pathOf(key: string): string {
    return `${this.root}/${encodeURIComponent(key)}`;
  }

  get(tree: TreeView, key: string): Row | undefined {
    const node = tree.get(this.pathOf(key));
    if (!node) return undefined;
    const { format, ...row } = JSON.parse(node.data.toString()) as { format: number };
    // Refusing is the safe reading of a record from a later release.
    return format === FORMAT ? (row as Row) : undefined;
  }

  keys(tree: TreeView): string[] {
    return tree.children(this.root).map(decodeURIComponent);
  }

  count(tree: TreeView): number {
    return tree.get(this.root)?.childCount ?? 0;
  }

  put(transaction: Transaction, key: string, row: Row): void {
    transaction.put(this.pathOf(key), Buffer.from(JSON.stringify({ format: FORMAT, ...row })));
  }

  remove(transaction: Transaction, key: string): void {
    transaction.remove(this.pathOf(key));
  }
}

export interface Account extends Omit<AccountView, 'hasPassword'> {
  readonly passwordHash: string | null;
  /** For single sign-on, its key in `providerUsers`. */
  readonly providerUser: string | null;
}

/** An API token or a console login. Its account has an empty child node named by its id. */
export interface StoredCredential {
  readonly id: string;
  readonly digest: string;
  readonly account: string;
  /** Null for a login. */
  readonly tokenName: string | null;
  readonly scope: Grant[] | null;
  readonly createdBy: string;
  /** For a token, everyone whom the request that made it counted as. */
  readonly makers?: readonly string[];
  readonly createdAtMs: number;
  readonly expiresAtMs: number | null;
}

export const accounts = new Table<Account>('accounts');
export const credentials = new Table<StoredCredential>('credentials');
export const groups = new Table<{ readonly grants: Grant[] }>('groups');
export const providerUsers = new Table<{ readonly account: string }>('provider-users');

export const newAccount = (name: string, kind: Account['kind']): Account => ({
  name,
  kind,
  grants: [],
  groups: [],
  disabled: false,
  description: '',
  passwordHash: null,
  providerUser: null,
});

export function viewOf({ name, kind, grants, groups, passwordHash, disabled, description }: Account): AccountView {
  return { name, kind, grants, groups, hasPassword: passwordHash !== null, disabled, description };
}

export function grantsOf(tree: TreeView, account: Account): Grant[] {
  return [...account.grants, ...account.groups.flatMap((name) => groups.get(tree, name)?.grants ?? [])];
}

export function credentialsOf(tree: TreeView, account: string): StoredCredential[] {
  return tree.children(accounts.pathOf(account)).flatMap((id) => credentials.get(tree, id) ?? []);
}

export function addCredential(transaction: Transaction, credential: StoredCredential): void {
  credentials.put(transaction, credential.id, credential);
  transaction.put(`${accounts.pathOf(credential.account)}/${credential.id}`, Buffer.alloc(0));
}

export function removeCredential(transaction: Transaction, { id, account }: StoredCredential): void {
  credentials.remove(transaction, id);
  transaction.remove(`${accounts.pathOf(account)}/${id}`);
}

export function loginsOf(tree: TreeView, account: string): StoredCredential[] {
  return credentialsOf(tree, account).filter(({ tokenName }) => tokenName === null);
}

export function tokensOf(tree: TreeView, account: string): StoredCredential[] {
  return credentialsOf(tree, account).filter(({ tokenName }) => tokenName !== null);
}

export function tokenViewOf(token: StoredCredential): TokenView {
  const { id, tokenName, account, scope, createdBy, createdAtMs, expiresAtMs } = token;
  const createdAt = new Date(createdAtMs).toISOString();
  const expiresAt = expiresAtMs === null ? null : new Date(expiresAtMs).toISOString();
  return { id, name: tokenName ?? '', account, scope, createdAt, createdBy, expiresAt };
}
