import { ByteReader, ByteWriter } from '#base';
import { type AclEntry, OPEN_ACL, Permission, READ_ACL, readAcl, writeAcl } from '#protocol';
import { Grantees, hideDigest, isAnyone, isAuthenticated, isValidEntry } from './acl-schemes.js';
import type { Caller } from './caller.js';
import { ACL_ENTRIES_MAX, REQUEST_ACL_BYTES_MAX } from './limits.js';
import type { Change } from './transaction.js';

/** An access control list, ready for checking. Nodes with equal lists share one. */
export class Acl {
  static readonly OPEN = new Acl(OPEN_ACL, null);
  /** Of nodes that only features may change. It reads as an ordinary list, but stops the super user too. */
  static readonly LOCKED = new Acl(READ_ACL, '');

  private readonly anyoneMay: number = 0;
  private readonly grantees = new Grantees();

  private constructor(
    readonly entries: readonly AclEntry[],
    /** How transactions and snapshots store the list: its wire bytes, but for the two lists above. */
    readonly key: string | null,
  ) {
    // Only an import can bring an empty list, which ZooKeeper takes as open.
    if (entries.length === 0) this.anyoneMay = -1;
    for (const entry of entries) {
      if (isAnyone(entry)) this.anyoneMay |= entry.permissions;
      else this.grantees.add(entry);
    }
  }

  static of(entries: readonly AclEntry[]): Acl {
    const key = encode(entries);
    return key === OPEN_ACL_BYTES ? Acl.OPEN : new Acl(entries, key);
  }

  static fromKey(key: string | null): Acl {
    if (key === null) return Acl.OPEN;
    return key === '' ? Acl.LOCKED : new Acl(readAcl(new ByteReader(Buffer.from(key, 'latin1'))), key);
  }

  /** The list to store for the one that a client sent, or null if that is invalid. */
  static requested(entries: readonly AclEntry[], caller: Caller): Acl | null {
    if (entries === OPEN_ACL) return Acl.OPEN;
    if (entries.length === 0 || entries.length > ACL_ENTRIES_MAX) return null;
    const distinct = new Map(entries.map((entry) => [JSON.stringify(entry), entry]));
    const stored: AclEntry[] = [];
    let chars = 0;
    for (const entry of distinct.values()) {
      const meant = entry.scheme === 'auth' ? callerEntries(entry.permissions, caller) : [entry].filter(isValidEntry);
      for (const { id } of meant) chars += id.length;
      if (meant.length === 0 || stored.push(...meant) > ACL_ENTRIES_MAX || chars > REQUEST_ACL_BYTES_MAX) return null;
    }
    return Acl.of(stored);
  }

  /** Whether the caller has any of the `permissions` bits. */
  allows(permissions: number, caller: Caller): boolean {
    if ((this.anyoneMay & permissions) !== 0) return true;
    for (const identity of caller.identities) {
      if (identity.scheme === 'super' || (this.grantees.permissionsOf(identity) & permissions) !== 0) return true;
    }
    return false;
  }
}

function encode(entries: readonly AclEntry[]): string {
  const out = new ByteWriter();
  writeAcl(out, entries);
  return out.written().toString('latin1');
}

const OPEN_ACL_BYTES = encode(OPEN_ACL);

/** Like `readAcl`, but the list that nearly every create sends is recognised in place. */
export function readRequestedAcl(input: ByteReader): readonly AclEntry[] {
  const { buffer, at } = input;
  if (input.remaining < OPEN_ACL_BYTES.length) return readAcl(input);
  for (let index = 0; index < OPEN_ACL_BYTES.length; index++) {
    if (buffer[at + index] !== OPEN_ACL_BYTES.charCodeAt(index)) return readAcl(input);
  }
  input.skip(OPEN_ACL_BYTES.length);
  return OPEN_ACL;
}

function callerEntries(permissions: number, caller: Caller): AclEntry[] {
  return caller.identities.filter(isAuthenticated).map(({ scheme, id }) => ({ permissions, scheme, id }));
}

const LETTERS = {
  c: Permission.Create,
  d: Permission.Delete,
  r: Permission.Read,
  w: Permission.Write,
  a: Permission.Admin,
};

function textOf({ entries }: Acl): Buffer {
  const lines = entries.map(hideDigest).map(({ scheme, id, permissions }) => {
    const letters = Object.entries(LETTERS).flatMap(([letter, bit]) => (permissions & bit ? letter : []));
    // A name may hold a line break, and must not pass for a second entry.
    return `${scheme}:${JSON.stringify(id).slice(1, -1)}:${letters.join('')}`;
  });
  return Buffer.from(lines.join('\n'));
}

export const aclChangeOf = (path: string, before: Acl, after: Acl): Change => ({
  kind: 'acl',
  path,
  before: textOf(before),
  after: textOf(after),
});

/** The lists in use, each kept once and dropped with its last node. */
export class AclTable {
  private readonly shared = new Map<string, { readonly acl: Acl; nodes: number }>();

  byKey(key: string | null): Acl {
    return (key ? this.shared.get(key)?.acl : undefined) ?? Acl.fromKey(key);
  }

  /** Returns the shared list that equals `acl`. */
  retain(acl: Acl): Acl {
    if (!acl.key) return acl;
    let entry = this.shared.get(acl.key);
    if (entry === undefined) this.shared.set(acl.key, (entry = { acl, nodes: 0 }));
    entry.nodes++;
    return entry.acl;
  }

  release({ key }: Acl): void {
    if (key && --this.shared.get(key)!.nodes === 0) this.shared.delete(key);
  }
}
