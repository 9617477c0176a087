import type { Caller, Permission } from '../auth/index.js';
import type { AuditTarget } from '../history/audit.schemas.js';

/** No keys at all stand for the whole namespace. */
export const mayOnKeys = (
  holder: Pick<Caller, 'may'>,
  permission: Permission,
  namespace: string,
  keys: readonly string[],
): boolean =>
  holder.may(permission, { namespace }) ||
  (keys.length > 0 && keys.every((name) => holder.may(permission, { namespace, name })));

export function requireOnKeys(
  caller: Caller,
  permission: Permission,
  namespace: string,
  keys: readonly string[],
): void {
  // The leader checks each requirement again, so one is better than many.
  const asksForAll = keys.length === 0 || (keys.length > 1 && caller.may(permission, { namespace }));
  if (asksForAll) caller.require(permission, { namespace });
  else for (const name of keys) caller.require(permission, { namespace, name });
}

/** An entry about several keys names them all, so it is for those who may audit the whole namespace. */
export const auditTargetOf = (namespace: string, keys: readonly string[]): AuditTarget =>
  keys.length === 1 ? { kind: 'config', namespace, name: keys[0]! } : { kind: 'namespace', namespace, name: namespace };
