import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import type { Transaction, TreeView } from '#tree';
import { ACCESS_ROOT } from './records.js';

const KEY_PATH = `${ACCESS_ROOT}/key`;
const ID_LENGTH = 24;

/** What is stored of a token or a login. The id is public; it finds the record that holds the whole digest. */
export interface Fingerprint {
  readonly id: string;
  readonly digest: string;
}

/** The prefix lets secret scanners recognise a leaked one. */
export const newSecret = (): string => `zabra_${randomBytes(32).toString('base64url')}`;

export function createClusterKey(transaction: Transaction): void {
  transaction.put(KEY_PATH, randomBytes(32));
}

/** Keyed, so that nothing made for one cluster means anything to another. Needs the cluster to have been created. */
export function keyedDigest(tree: TreeView, purpose: 'credential' | 'device', text: string): string {
  return createHmac('sha256', tree.get(KEY_PATH)!.data).update(`${purpose}:${text}`).digest('hex');
}

export function fingerprintOf(tree: TreeView, secret: string): Fingerprint {
  const digest = keyedDigest(tree, 'credential', secret);
  return { id: digest.slice(0, ID_LENGTH), digest };
}

export function sameSecret(a: string, b: string): boolean {
  const [left, right] = [Buffer.from(a), Buffer.from(b)];
  return left.length === right.length && timingSafeEqual(left, right);
}
