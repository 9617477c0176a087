import { isWithin } from '#protocol';
import { PUBLISHED_ROOT } from '#tree';
import { DEFAULT_NAMESPACE, DEFAULT_REGISTRY_ROOT, PUBLISHED_NAMESPACES } from '../../config/namespace-records.js';
import type { AuditTarget } from '../../history/audit.schemas.js';
import { providedInterfaceAt } from '../../registry/instance-paths.js';
import { clusterTarget } from '../audit-terms.js';
import type { Permission } from '../permissions.js';
import type { Rights } from '../rights.js';

const PUBLISHED = new RegExp(`^${PUBLISHED_NAMESPACES}/([^/]+)(?:/(config|services)(?:/(.+))?)?$`, 's');

const LETTER_S = 0x73;
const LETTER_Z = 0x7a;

const inServices = (path: string): boolean => path.charCodeAt(1) === LETTER_S && isWithin(path, DEFAULT_REGISTRY_ROOT);
const inPublished = (path: string): boolean => path.charCodeAt(1) === LETTER_Z && isWithin(path, PUBLISHED_ROOT);
const serviceIn = (path: string): string => path.slice(DEFAULT_REGISTRY_ROOT.length + 1);

/** What a path is to the grants that govern it, so that the history shows it to the same people. */
export function auditTargetOf(path: string): AuditTarget {
  if (inServices(path)) return { kind: 'service', namespace: DEFAULT_NAMESPACE, name: serviceIn(path) };
  if (!inPublished(path)) return { kind: 'znode', namespace: null, name: path };
  const [, namespace = null, area, name = ''] = PUBLISHED.exec(path) ?? [];
  return area ? { kind: area === 'config' ? 'config' : 'service', namespace, name } : clusterTarget(path);
}

/** Rights as the ZooKeeper port sees them: by path. The common grant, on a whole tree, costs two comparisons. */
export class ZnodeRules {
  private readonly readsZnodes: boolean;
  private readonly writesZnodes: boolean;
  private readonly readsServices: boolean;
  private readonly writesServices: boolean;

  constructor(private readonly rights: Rights) {
    this.readsZnodes = rights.may('znode:read');
    this.writesZnodes = rights.may('znode:write');
    this.readsServices = rights.may('service:read', { namespace: DEFAULT_NAMESPACE });
    this.writesServices = rights.may('service:register', { namespace: DEFAULT_NAMESPACE });
  }

  mayRead(path: string): boolean {
    if (inServices(path)) return this.readsServices || this.holdsService('service:read', path);
    if (inPublished(path)) return this.mayReadPublished(path);
    return this.readsZnodes || this.rights.holds('znode:read', null, path);
  }

  mayWrite(path: string): boolean {
    if (inServices(path)) return this.writesServices || this.holdsService('service:register', path);
    if (!inPublished(path)) {
      return (this.writesZnodes || this.rights.holds('znode:write', null, path)) && this.mayProvide(path);
    }
    const [, namespace, area, name = ''] = PUBLISHED.exec(path) ?? [];
    return area === 'services' && this.rights.holds('service:register', namespace, name);
  }

  /** Whether something below `path` may be written. Clients create the parents of what they write. */
  leadsTo(path: string): boolean {
    const registers = (namespace?: string): boolean => this.rights.may('service:register', { namespace, partly: true });
    if (inServices(path)) return path === DEFAULT_REGISTRY_ROOT && registers(DEFAULT_NAMESPACE);
    if (!inPublished(path)) return this.rights.may('znode:write', { name: path, partly: true });
    const [, namespace, area, name] = PUBLISHED.exec(path) ?? [];
    return area === 'services' && name === undefined && registers(namespace);
  }

  /** A Dubbo provider's node lies in the users' tree, but is an instance of the service that its interface names. */
  private mayProvide(path: string): boolean {
    if (this.writesServices) return true;
    const service = providedInterfaceAt(path);
    return service === undefined || this.rights.holds('service:register', DEFAULT_NAMESPACE, service);
  }

  private holdsService(permission: Permission, path: string): boolean {
    return this.rights.holds(permission, DEFAULT_NAMESPACE, serviceIn(path));
  }

  private mayReadPublished(path: string): boolean {
    const [matched, namespace, area, name = ''] = PUBLISHED.exec(path) ?? [];
    if (area) return this.rights.holds(area === 'config' ? 'config:read' : 'service:read', namespace, name);
    if (!matched && path !== PUBLISHED_ROOT && path !== PUBLISHED_NAMESPACES) return false;
    // The folders above config and services hold nothing, and whoever may read below them may browse down.
    const below = { namespace, partly: true };
    return this.rights.may('config:read', below) || this.rights.may('service:read', below);
  }
}
