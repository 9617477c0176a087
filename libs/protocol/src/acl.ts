import { createHash } from 'node:crypto';
import type { ByteReader, ByteWriter } from '#base';

export const Permission = { Read: 1, Write: 2, Create: 4, Delete: 8, Admin: 16, All: 31 } as const;
export type Permission = (typeof Permission)[keyof typeof Permission];

export interface AclEntry {
  /** Bits of `Permission`. */
  readonly permissions: number;
  readonly scheme: string;
  readonly id: string;
}

export const OPEN_ACL: readonly AclEntry[] = [{ permissions: Permission.All, scheme: 'world', id: 'anyone' }];
export const READ_ACL: readonly AclEntry[] = [{ permissions: Permission.Read, scheme: 'world', id: 'anyone' }];

/** A null list or string reads as empty: kazoo sends empty strings as null. */
export function readAcl(input: ByteReader): AclEntry[] {
  const acl: AclEntry[] = [];
  for (let left = input.int(); left > 0; left--) {
    acl.push({ permissions: input.int(), scheme: input.text() ?? '', id: input.text() ?? '' });
  }
  return acl;
}

export function writeAcl(out: ByteWriter, acl: readonly AclEntry[]): void {
  out.int(acl.length);
  for (const { permissions, scheme, id } of acl) out.int(permissions).text(scheme).text(id);
}

/** The id that a `user:password` credential has in the digest scheme. */
export function digestIdentity(credential: Buffer): string {
  const [user] = credential.toString().split(':', 1);
  return `${user}:${createHash('sha1').update(credential).digest('base64')}`;
}
