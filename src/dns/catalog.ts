import { Injectable } from '@nestjs/common';
import type { Rights } from '../auth/rights.js';
import { NAMESPACE_RECORDS, namespacePathOf } from '../config/namespace-records.js';
import { ZnodeStore } from '../core/znode-store.js';
import { RegistryIndex } from '../registry/registry-index.js';
import type { Instance, ServicePath } from '../registry/registry.schemas.js';
import type { ServiceName } from './names.js';
import { ServiceTargets, type Pools } from './service-targets.js';

const keyOf = (namespace: string, service: string): string => `${namespace}/${service.toLowerCase()}`;

/** Of names that differ only in case, every member picks the same one, and one in lower case before any other. */
const preferred = (spellings: string[]): string | undefined => spellings.sort().at(-1);

/** The registry as DNS needs it. It follows each change, so that no query walks a service. */
@Injectable()
export class Catalog {
  /** By namespace and name in lower case, and then by the name as it is spelled. */
  private readonly services = new Map<string, Map<string, ServiceTargets>>();

  constructor(
    private readonly store: ZnodeStore,
    private readonly index: RegistryIndex,
  ) {
    index.onChange((change) => this.set(change, change.id, change.instance));
    // The index listened first, so it has been rebuilt by now.
    store.listen({ committed: () => {}, reset: () => this.rebuild() });
  }

  /** Whether a name is `refused` or `missing` follows from the grants alone, so it gives no service away. */
  find(name: ServiceName, rights: Rights): Pools | 'missing' | 'refused' {
    const namespace = this.namespaceSpelled(name.namespace);
    const mayRead = (service: string): boolean => rights.holds('service:read', namespace, service);
    for (const { service, tag } of name.readings) {
      const spellings = this.services.get(keyOf(namespace, service));
      const spelling = spellings && preferred([...spellings.keys()].filter(mayRead));
      if (spelling) return spellings.get(spelling)!.tagged(tag) ?? 'missing';
    }
    return name.readings.some(({ service }) => mayRead(service)) ? 'missing' : 'refused';
  }

  private namespaceSpelled(lowerCase: string): string {
    const { tree } = this.store;
    if (tree.has(namespacePathOf(lowerCase))) return lowerCase;
    return preferred(tree.children(NAMESPACE_RECORDS).filter((name) => name.toLowerCase() === lowerCase)) ?? lowerCase;
  }

  private set({ namespace, service }: ServicePath, id: string, instance: Instance | null): void {
    const key = keyOf(namespace, service);
    const spellings = this.services.get(key) ?? new Map<string, ServiceTargets>();
    const targets = spellings.get(service) ?? new ServiceTargets();
    targets.set(id, instance);
    if (targets.isEmpty) spellings.delete(service);
    else spellings.set(service, targets);
    if (spellings.size === 0) this.services.delete(key);
    else this.services.set(key, spellings);
  }

  private rebuild(): void {
    this.services.clear();
    for (const service of this.index.allServices()) {
      for (const instance of this.index.service(service).fit()) this.set(service, instance.id, instance);
    }
  }
}
