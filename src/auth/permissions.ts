export const PERMISSIONS = [
  'config:read',
  'config:write',
  'config:approve',
  'secrets:read',
  'secrets:manage',
  'service:read',
  'service:register',
  'service:operate',
  'znode:read',
  'znode:write',
  'audit:read',
  'webhooks:manage',
  'namespaces:manage',
  'access:manage',
  'cluster:read',
  'jobs:run',
] as const;

export type Permission = (typeof PERMISSIONS)[number];

/** What a permission is asked for. What is left out means all of it: `{}` is the whole cluster. */
export interface Target {
  readonly namespace?: string | undefined;
  /** A config key or key prefix, a service's name or a znode's path. */
  readonly name?: string | undefined;
  /** Holding the permission on any part is enough, because the answer is then filtered. */
  readonly partly?: boolean;
}

/** A part of the audit history. What is left out means all of it. */
export interface AuditScope {
  readonly kind?: 'config' | 'service' | 'znode' | undefined;
  readonly namespace?: string | undefined;
  /** The target's name, or its leading path segments. */
  readonly name?: string | undefined;
}

const READING = ['config:read', 'service:read', 'znode:read', 'cluster:read'] as const;
const RUNNING = [...READING, 'service:register', 'znode:write'] as const;

export const ROLES = {
  viewer: READING,
  service: RUNNING,
  editor: [...RUNNING, 'config:write', 'service:operate', 'audit:read'],
  approver: [...READING, 'config:approve', 'audit:read'],
  administrator: PERMISSIONS,
  worker: ['jobs:run'],
} as const satisfies Record<string, readonly Permission[]>;

export type Role = keyof typeof ROLES;
