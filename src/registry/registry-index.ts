import { Injectable } from '@nestjs/common';
import { SortedMap, type Zxid } from '#base';
import { ZnodeStore, type Commit } from '../core/znode-store.js';
import { readInstanceNode, type InstanceNode } from './instance-node.js';
import { instancePaths, placeAt, REGISTRY_PREFIXES, REGISTRY_RECORDS, type Place } from './instance-paths.js';
import { MARK_RECORDS } from './marks/mark-records.js';
import type { Instance, InstancePath, ServicePath } from './registry.schemas.js';
import { fitInstanceOf, ServiceNodes, type ServiceView } from './service-nodes.js';
import { DEFAULT_SETTINGS, readSettings, settingsAt } from './settings/settings-records.js';

/** A change of a service's list of the instances that are fit for traffic. */
export interface InstanceChange extends InstancePath {
  readonly revision: Zxid;
  /** Null if no instance with this id is fit for traffic now. */
  readonly instance: Instance | null;
  /** Null if none was until now. */
  readonly before: Instance | null;
}

export interface NodeListener {
  nodeChanged(place: Place): void;
  settingsChanged(service: ServicePath): void;
}

/** One service as it was before the transaction that is being applied. */
interface Touched extends ServicePath {
  readonly nodes: ServiceNodes;
  readonly wasProtected: boolean;
  readonly replaced: Map<string, InstanceNode | undefined>;
}

const NO_NODES = new ServiceNodes(DEFAULT_SETTINGS);

/** Every instance in this member's tree, through whichever door it came. Listeners run on the apply path. */
@Injectable()
export class RegistryIndex {
  private readonly namespaces = new Map<string, SortedMap<ServiceNodes>>();
  private readonly listeners: ((change: InstanceChange) => void)[] = [];
  private readonly nodeListeners: NodeListener[] = [];

  constructor(private readonly store: ZnodeStore) {
    store.listen({
      prefixes: [...REGISTRY_PREFIXES, `${REGISTRY_RECORDS}/`],
      committed: (commit) => this.apply(commit),
      reset: () => this.rebuild(),
    });
  }

  onChange(listener: (change: InstanceChange) => void): void {
    this.listeners.push(listener);
  }

  /** Hears of every node, fit for traffic or not. */
  onNodes(listener: NodeListener): void {
    this.nodeListeners.push(listener);
  }

  /** Valid until the next commit. */
  service({ namespace, service }: ServicePath): ServiceView {
    return this.namespaces.get(namespace)?.get(service) ?? NO_NODES;
  }

  /** In name order. Valid until the next commit. */
  services(namespace: string): Iterable<[name: string, nodes: ServiceView]> {
    return this.namespaces.get(namespace)?.entries() ?? [];
  }

  /** Those of every namespace. */
  allServices(): ServicePath[] {
    return [...this.namespaces].flatMap(([namespace, services]) =>
      [...services.entries()].map(([service]) => ({ namespace, service })),
    );
  }

  private apply({ revision, changes }: Commit): void {
    const { tree } = this.store;
    const touched = new Map<ServiceNodes, Touched>();
    const touch = ({ namespace, service }: ServicePath): Touched => {
      const nodes = this.nodesOf(namespace, service);
      const known = touched.get(nodes);
      if (known) return known;
      const first = { namespace, service, nodes, wasProtected: nodes.isProtected, replaced: new Map() };
      touched.set(nodes, first);
      return first;
    };
    // A node that is deleted and created again in one transaction is never seen to be missing.
    const paths = changes.map(({ path }) => (path.startsWith(MARK_RECORDS) ? path.slice(MARK_RECORDS.length) : path));
    for (const path of new Set(paths)) {
      const place = placeAt(path);
      if (place) {
        const { nodes, replaced } = touch(place);
        replaced.set(place.id, nodes.get(place.id));
        nodes.set(place.id, readInstanceNode(tree, place));
        for (const listener of this.nodeListeners) listener.nodeChanged(place);
        continue;
      }
      const service = settingsAt(path);
      if (!service) continue;
      touch(service).nodes.settings = readSettings(tree, service);
      for (const listener of this.nodeListeners) listener.settingsChanged(service);
    }
    for (const service of touched.values()) {
      if (service.nodes.size === 0) this.drop(service);
      this.announce(service, revision);
    }
  }

  private announce({ namespace, service, nodes, wasProtected, replaced }: Touched, revision: Zxid): void {
    const { isProtected } = nodes;
    if (isProtected !== wasProtected) {
      for (const id of nodes.failingIds) if (!replaced.has(id)) replaced.set(id, nodes.get(id));
    }
    for (const [id, previous] of replaced) {
      const before = fitInstanceOf(previous, wasProtected);
      const instance = fitInstanceOf(nodes.get(id), isProtected);
      if (!before && !instance) continue;
      for (const listener of this.listeners) listener({ namespace, service, id, revision, instance, before });
    }
  }

  private rebuild(): void {
    const { tree } = this.store;
    this.namespaces.clear();
    for (const path of instancePaths(tree)) {
      const place = placeAt(path)!;
      this.nodesOf(place.namespace, place.service).set(place.id, readInstanceNode(tree, place));
    }
  }

  private nodesOf(namespace: string, service: string): ServiceNodes {
    let services = this.namespaces.get(namespace);
    if (!services) this.namespaces.set(namespace, (services = new SortedMap()));
    let nodes = services.get(service);
    if (!nodes)
      services.set(service, (nodes = new ServiceNodes(readSettings(this.store.tree, { namespace, service }))));
    return nodes;
  }

  private drop({ namespace, service }: ServicePath): void {
    const services = this.namespaces.get(namespace)!;
    services.delete(service);
    if (services.size === 0) this.namespaces.delete(namespace);
  }
}
