import type { Caller, Permission, Target } from '../auth/index.js';
import { ALL_SERVICES, requireName } from '../registry/instance-paths.js';
import { keySubject, serviceSubject, type Item } from './items.js';
import type { WatchQuery } from './watch.schemas.js';

const READ_PERMISSION = { config: 'config:read', service: 'service:read' } as const;

/** Sorted, and with none that another covers, so that walking them in turn meets each key once and in order. */
export function disjointPrefixes(prefixes: readonly string[]): string[] {
  const kept: string[] = [];
  for (const prefix of prefixes.toSorted())
    if (kept.length === 0 || !prefix.startsWith(kept.at(-1)!)) kept.push(prefix);
  return kept;
}

/** What one stream asked for, and may see. */
export class Interest {
  readonly keyPrefixes: readonly string[];
  readonly services: readonly string[] | 'all';
  /** An item is asked for if its subject starts with one of these. */
  readonly subjects: readonly string[];
  private readonly needs: [Permission, Target][];

  constructor(
    readonly namespace: string,
    query: Pick<WatchQuery, 'config' | 'service'>,
    readonly caller: Caller,
  ) {
    const { config, service } = query.config.length + query.service.length > 0 ? query : this.allThatIsPermitted();
    for (const name of service) requireName(name, 'a service');
    this.keyPrefixes = disjointPrefixes(config);
    this.services = service.includes(ALL_SERVICES) ? 'all' : [...new Set(service)].sort();
    const services = this.services === 'all' ? [undefined] : this.services;
    this.subjects = [
      ...this.keyPrefixes.map((prefix) => keySubject(namespace, prefix)),
      ...services.map((name) => serviceSubject(namespace, name)),
    ];
    this.needs = [
      ...this.keyPrefixes.map((name): [Permission, Target] => ['config:read', { namespace, name, partly: true }]),
      ...services.map((name): [Permission, Target] => ['service:read', { namespace, name, partly: !name }]),
    ];
  }

  /** Throws if the caller may read nothing of a prefix or service that it named: silence would look like no data. */
  requireAccess(): void {
    for (const [permission, target] of this.needs) this.caller.require(permission, target);
  }

  get permitted(): boolean {
    return this.needs.every(([permission, target]) => this.caller.may(permission, target));
  }

  mayRead(kind: Item['kind'], name: string): boolean {
    return this.caller.may(READ_PERMISSION[kind], { namespace: this.namespace, name });
  }

  wants({ kind, name, subject }: Item): boolean {
    return this.subjects.some((prefix) => subject.startsWith(prefix)) && this.mayRead(kind, name);
  }

  private allThatIsPermitted(): Pick<WatchQuery, 'config' | 'service'> {
    const may = (permission: Permission): boolean =>
      this.caller.may(permission, { namespace: this.namespace, partly: true });
    if (!may('service:read')) return { config: [''], service: [] };
    return { config: may('config:read') ? [''] : [], service: [ALL_SERVICES] };
  }
}
