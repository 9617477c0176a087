import type { Zxid } from '#base';
import { PRIVATE_ROOT, type Transaction, type TreeView } from '#tree';
import { readStored, writeStored } from '../jobs/stored.js';
import { decrypt, encrypt, KEY_BYTES, type DataKey } from './envelope.js';
import type { MasterKey } from './master-key-file.js';

export const KEYRING_PATH = `${PRIVATE_ROOT}/secrets/keyring`;

/** Every data key that the cluster has had, because history keeps values that were sealed with the old ones. */
export interface WrappedKeys {
  readonly masterKey: string;
  readonly count: number;
  /** The keys end to end, oldest first, encrypted with the master key, in base64. */
  readonly wrapped: string;
}

export interface KeyringRecord extends WrappedKeys {
  readonly changedAtMs: number;
  /** The log and the snapshots before this hold data keys under a master key that was retired; 0 if none was. */
  readonly rewrapped: Zxid;
}

const CONTEXT = 'data keys';

export const readKeyring = (tree: TreeView): KeyringRecord | undefined => readStored(tree, KEYRING_PATH);

export const writeKeyring = (transaction: Transaction, record: KeyringRecord): void =>
  writeStored(transaction, KEYRING_PATH, record);

export function wrap(master: MasterKey, keys: readonly Buffer[]): WrappedKeys {
  const wrapped = encrypt(master.bytes, CONTEXT, Buffer.concat(keys)).toString('base64');
  return { masterKey: master.id, count: keys.length, wrapped };
}

/** Numbered from 1. Null if `master` is not the key that wrapped them. */
export function unwrap(master: MasterKey, { count, wrapped }: WrappedKeys): DataKey[] | null {
  const all = decrypt(master.bytes, CONTEXT, Buffer.from(wrapped, 'base64'));
  const keyAt = (_: unknown, index: number): DataKey => ({
    number: index + 1,
    bytes: all!.subarray(index * KEY_BYTES, (index + 1) * KEY_BYTES),
  });
  return all && Array.from({ length: count }, keyAt);
}
