import { Readable } from 'node:stream';
import { Injectable } from '@nestjs/common';
import type { Caller } from '../auth/index.js';
import { requireNamespace } from '../config/namespace-records.js';
import { ZnodeStore } from '../core/znode-store.js';
import { isFlagSet } from '../http/common.schemas.js';
import { matcherOf } from '../registry/instance-filter.js';
import { RegistryIndex } from '../registry/registry-index.js';
import type { Instance } from '../registry/registry.schemas.js';
import type { ServiceView } from '../registry/service-nodes.js';
import type { TargetQuery } from './prometheus.schemas.js';
import { targetGroupsJson } from './target-groups.js';

const allInstancesOf = (nodes: ServiceView): Instance[] =>
  nodes
    .nodes()
    .map(({ instance }) => instance)
    .filter((instance) => instance !== null);

@Injectable()
export class Targets {
  constructor(
    private readonly store: ZnodeStore,
    private readonly index: RegistryIndex,
  ) {}

  /** The list is of one revision, however slowly it is read. Unfit instances are in it, since those need watching most. */
  json(namespace: string, query: TargetQuery, caller: Caller): Readable {
    requireNamespace(this.store.tree, namespace);
    const services = this.chosen(namespace, query.service, caller).map(([service, nodes]) => ({
      namespace,
      service,
      instances: isFlagSet(query.fit) ? nodes.fit() : allInstancesOf(nodes),
    }));
    return Readable.from(targetGroupsJson(services, matcherOf(query)), { objectMode: false });
  }

  private chosen(namespace: string, names: string[] | undefined, caller: Caller): [string, ServiceView][] {
    if (!names) {
      return [...this.index.services(namespace)].filter(([name]) => caller.may('service:read', { namespace, name }));
    }
    return [...new Set(names)].map((name) => {
      caller.require('service:read', { namespace, name });
      return [name, this.index.service({ namespace, service: name })];
    });
  }
}
