import type { Transaction } from '#tree';
import type { AuditDraft } from '../../history/audit-recorder.js';
import { accountTarget } from '../audit-terms.js';
import { removeCredential, tokenViewOf, type StoredCredential } from '../records.js';

/** Returns the audit entry to record. */
export function revokeToken(transaction: Transaction, token: StoredCredential): AuditDraft {
  removeCredential(transaction, token);
  return { action: 'token.revoke', target: accountTarget(token.account), before: tokenViewOf(token) };
}
