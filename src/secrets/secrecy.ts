import type { Transaction } from '#tree';
import type { NextVersion } from '../config/key-writer.js';
import type { Origin } from '../core/znode-store.js';
import type { AuditRecorder } from '../history/audit-recorder.js';
import { isSecret, maskAll, unmaskFrom } from '../history/concealment.js';

/** If the version marks its key secret or clears the mark, this masks history to match and audits it. */
export function recordSecrecy(
  transaction: Transaction,
  recorder: AuditRecorder,
  origin: Origin,
  { ref, version, secret }: NextVersion,
): void {
  if (Boolean(secret) === isSecret(transaction, ref)) return;
  if (secret) maskAll(transaction, ref);
  else unmaskFrom(transaction, ref, version);
  recorder.record(transaction, origin, {
    action: secret ? 'secret.mark' : 'secret.clear',
    target: { kind: 'config', namespace: ref.namespace, name: ref.key },
    detail: `With version ${version}`,
  });
}
