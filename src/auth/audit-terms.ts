import type { Attempt } from '../history/attempt-merger.js';
import type { AuditTarget } from '../history/audit.schemas.js';
import type { Permission, Target } from './permissions.js';

/** No account can have this name. What was typed in its place is not recorded, since it may be a password. */
export const UNKNOWN_ACTOR = '(unknown)';

export const accountTarget = (name: string): AuditTarget => ({ kind: 'account', namespace: null, name });

export const clusterTarget = (name: string): AuditTarget => ({ kind: 'cluster', namespace: null, name });

function refusedTarget(permission: Permission, { namespace, name }: Target): AuditTarget {
  const [kind] = permission.replace('secrets:', 'config:').split(':');
  if (name && (kind === 'config' || kind === 'service' || kind === 'znode')) {
    return { kind, namespace: namespace ?? null, name };
  }
  return namespace ? { kind: 'namespace', namespace, name: namespace } : clusterTarget(permission);
}

export const refusedRequest = (target: AuditTarget, detail: string): Attempt => ({
  action: 'auth.request',
  target,
  outcome: 'refused',
  detail,
});

export const lackedPermission = (permission: Permission, target: Target): Attempt =>
  refusedRequest(refusedTarget(permission, target), `It lacks the permission ${permission}`);
