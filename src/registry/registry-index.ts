import { Injectable } from '@nestjs/common';
import { SortedMap, type Zxid } from '#base';
import { DEFAULT_NAMESPACE, PUBLISHED_NAMESPACES, registryRootOf } from '../config/namespace-records.js';
import { ZnodeStore, type Commit } from '../core/znode-store.js';
import { readInstanceNode, type InstanceNode } from './instance-node.js';
import { instanceAt, REGISTRY_PREFIXES } from './instance-paths.js';
import type { Instance, InstancePath, ServicePath } from './registry.schemas.js';
import { isFit, ServiceNodes } from './service-nodes.js';

export interface InstanceChange extends InstancePath {
  readonly revision: Zxid;
  /** Null if no instance with this id is fit for traffic now. */
  readonly instance: Instance | null;
}

const NO_NODES = new ServiceNodes();

/** Every instance in this member's tree, through whichever door it came. */
@Injectable()
export class RegistryIndex {
  private readonly namespaces = new Map<string, SortedMap<ServiceNodes>>();
  private readonly listeners: ((change: InstanceChange) => void)[] = [];

  constructor(private readonly store: ZnodeStore) {
    store.listen({
      prefixes: REGISTRY_PREFIXES,
      committed: (commit) => this.apply(commit),
      reset: () => this.rebuild(),
    });
  }

  /** The listener runs on the apply path. */
  onChange(listener: (change: InstanceChange) => void): void {
    this.listeners.push(listener);
  }

  /** Empty for an unknown service. Valid until the next commit. */
  service({ namespace, service }: ServicePath): Omit<ServiceNodes, 'set'> {
    return this.namespaces.get(namespace)?.get(service) ?? NO_NODES;
  }

  /** In name order. Valid until the next commit. */
  services(namespace: string): Iterable<[name: string, nodes: Omit<ServiceNodes, 'set'>]> {
    return this.namespaces.get(namespace)?.entries() ?? [];
  }

  private apply({ revision, changes }: Commit): void {
    // A node that is deleted and created again in one transaction is never seen to be missing.
    for (const path of new Set(changes.map((change) => change.path))) {
      const ref = instanceAt(path);
      if (!ref) continue;
      const node = readInstanceNode(this.store.tree, ref);
      this.set(ref, node);
      const { namespace, service, id } = ref;
      const change = { namespace, service, id, revision, instance: node && isFit(node) ? node.instance : null };
      for (const listener of this.listeners) listener(change);
    }
  }

  private rebuild(): void {
    const { tree } = this.store;
    this.namespaces.clear();
    for (const namespace of new Set([DEFAULT_NAMESPACE, ...tree.children(PUBLISHED_NAMESPACES)])) {
      const root = registryRootOf(namespace);
      for (const service of tree.children(root)) {
        for (const id of tree.children(`${root}/${service}`)) {
          const ref = { namespace, service, id };
          this.set(ref, readInstanceNode(tree, ref));
        }
      }
    }
  }

  private set({ namespace, service, id }: InstancePath, node: InstanceNode | undefined): void {
    const services = this.namespaces.get(namespace) ?? new SortedMap();
    const nodes = services.get(service) ?? new ServiceNodes();
    nodes.set(id, node);
    if (nodes.size > 0) services.set(service, nodes);
    else services.delete(service);
    if (services.size > 0) this.namespaces.set(namespace, services);
    else this.namespaces.delete(namespace);
  }
}
