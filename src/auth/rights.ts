import type { Grant } from './auth.schemas.js';
import { PERMISSIONS, ROLES, type AuditScope, type Permission, type Target } from './permissions.js';

const AREAS = ['config', 'service', 'znode'] as const;
type Area = (typeof AREAS)[number];

/** Where a permission holds. A null namespace is every namespace, and an empty prefix every name. */
interface Reach {
  readonly namespace: string | null;
  readonly prefix: string;
  /** The prefix is an application's name, so `<prefix>,<profile>` lies within it too. */
  readonly profiles: boolean;
  /** For the audit history, which tells of all three: the kind of thing that the prefix names. */
  readonly area?: Area;
}

const EVERYWHERE: Reach = { namespace: null, prefix: '', profiles: false };
const SHARED_LAYER = 'application';
const SLASH = 0x2f;
const COMMA = 0x2c;

function holdsName({ prefix, profiles }: Reach, name: string): boolean {
  if (prefix === '') return true;
  if (!name.startsWith(prefix)) return false;
  if (name.length === prefix.length) return true;
  const next = name.charCodeAt(prefix.length);
  return next === SLASH || (profiles && next === COMMA);
}

const holds = (reach: Reach, namespace: string | null | undefined, name: string, area?: Area): boolean =>
  (reach.namespace === null || reach.namespace === namespace) &&
  (reach.area === undefined || reach.area === area) &&
  holdsName(reach, name);

function overlap(a: Reach, b: Reach): Reach[] {
  if (a.namespace !== null && b.namespace !== null && a.namespace !== b.namespace) return [];
  if (a.area && b.area && a.area !== b.area) return [];
  const narrower = holdsName(a, b.prefix) ? b : holdsName(b, a.prefix) ? a : null;
  return narrower ? [{ ...narrower, namespace: a.namespace ?? b.namespace, area: a.area ?? b.area }] : [];
}

function reachUnder(permission: Permission, namespace: string | null, path: string): Reach {
  const prefix = path.endsWith('/') ? path.slice(0, -1) : path;
  return { namespace, prefix, profiles: /^(config|secrets):/.test(permission) && /^[^/,]+$/.test(prefix) };
}

function reachesOf(grant: Grant, permission: Permission): Reach[] {
  const namespace = grant.namespace ?? null;
  const whole = AREAS.every((area) => grant[area] === undefined);
  const under = (prefix: string | undefined): Reach[] =>
    whole || prefix !== undefined ? [reachUnder(permission, namespace, prefix ?? '')] : [];
  switch (permission) {
    case 'config:read':
    case 'secrets:read': {
      // An application reads the layers that all share, but writing them would change every other application.
      const own = under(grant.config);
      return own[0]?.profiles ? [...own, reachUnder(permission, namespace, SHARED_LAYER)] : own;
    }
    case 'config:write':
    case 'config:approve':
    case 'secrets:manage':
      return under(grant.config);
    case 'service:read':
    case 'service:register':
    case 'service:operate':
      return under(grant.service);
    case 'znode:read':
    case 'znode:write':
      if (grant.znode !== undefined) return [reachUnder(permission, null, grant.znode)];
      return namespace === null ? under(undefined) : [];
    case 'audit:read':
      if (whole) return under(undefined);
      return AREAS.filter((area) => grant[area] !== undefined).map((area) => ({
        ...reachUnder(permission, area === 'znode' ? null : namespace, grant[area]!),
        area,
      }));
    case 'webhooks:manage':
    case 'namespaces:manage':
      return under(undefined);
    case 'access:manage':
    case 'jobs:run':
      return namespace === null ? under(undefined) : [];
    case 'cluster:read':
      return [EVERYWHERE];
  }
}

/** Grants, compiled into where each permission holds. */
export class Rights {
  static readonly NONE = Rights.of([]);

  private constructor(private readonly reaches: ReadonlyMap<Permission, readonly Reach[]>) {}

  static of(grants: readonly Grant[]): Rights {
    const reaches = new Map<Permission, Reach[]>(PERMISSIONS.map((permission) => [permission, []]));
    for (const grant of grants) {
      const permissions = new Set<Permission>(ROLES[grant.role]);
      if (grant.secrets) permissions.add('secrets:read');
      for (const permission of permissions) reaches.get(permission)!.push(...reachesOf(grant, permission));
    }
    return new Rights(reaches);
  }

  may(permission: Permission, { namespace, name = '', partly }: Target = {}): boolean {
    if (!partly) return this.holds(permission, namespace, name);
    const target = reachUnder(permission, namespace ?? null, name);
    return this.reaches.get(permission)!.some((reach) => overlap(reach, target).length > 0);
  }

  /** `may` for one name, with nothing allocated. */
  holds(permission: Permission, namespace: string | null | undefined, name: string, area?: Area): boolean {
    for (const reach of this.reaches.get(permission)!) if (holds(reach, namespace, name, area)) return true;
    return false;
  }

  auditScopes(): AuditScope[] {
    return this.reaches.get('audit:read')!.map(({ area, namespace, prefix }) => ({
      kind: area,
      namespace: namespace ?? undefined,
      name: prefix || undefined,
    }));
  }

  /** What both allow. */
  narrowedTo(scope: Rights): Rights {
    const reaches = new Map<Permission, Reach[]>();
    for (const [permission, own] of this.reaches) {
      const narrowed = scope.reaches.get(permission)!.flatMap((wanted) => {
        const held = this.holds(permission, wanted.namespace, wanted.prefix, wanted.area);
        return held ? [wanted] : own.flatMap((reach) => overlap(reach, wanted));
      });
      reaches.set(permission, narrowed);
    }
    return new Rights(reaches);
  }

  /** A permission that `scope` holds somewhere that these rights do not. */
  exceededBy(scope: Rights): Permission | undefined {
    return PERMISSIONS.find((permission) =>
      scope.reaches
        .get(permission)!
        .some(({ namespace, prefix, area }) => !this.holds(permission, namespace, prefix, area)),
    );
  }
}
