import { Injectable } from '@nestjs/common';
import { SortedMap } from '#base';
import { registryRootOf, requireNamespace } from '../../config/namespace-records.js';
import { ZnodeStore } from '../../core/znode-store.js';
import { requireName } from '../../registry/instance-paths.js';
import type { ServicePath } from '../../registry/registry.schemas.js';
import { serviceSubject } from '../items.js';
import { WatchHub } from '../watch-hub.js';
import { Census, connectionName, pageIn, sightingOf, watcherOf, type Sighting } from './census.js';
import type { PageQuery, SubscriberPage } from './clients.schemas.js';

type Row = readonly [who: Sighting, wildcard: boolean];

/** Who follows a service, through any door and on any member. */
@Injectable()
export class Subscribers {
  private readonly census: Census<ServicePath, Row>;

  constructor(
    private readonly store: ZnodeStore,
    private readonly hub: WatchHub,
  ) {
    this.census = new Census(store, 'watch.subscribers', (ref: ServicePath) => this.ownRows(ref));
  }

  async of(ref: ServicePath, query: PageQuery): Promise<SubscriberPage> {
    requireNamespace(this.store.tree, ref.namespace);
    requireName(ref.service, 'a service');
    const all = new SortedMap<[Row, member: number]>();
    const gaps = await this.census.gather(ref, (rows, member) => {
      for (const row of rows) all.set(connectionName(row[0], member), [row, member]);
    });
    const { items, next } = await pageIn(all, query, ([[who, wildcard], member]) => ({
      ...watcherOf(who, member),
      wildcard,
    }));
    return { total: all.size, subscribers: items, next, ...gaps };
  }

  private *ownRows({ namespace, service }: ServicePath): Iterable<Row | null> {
    const subject = serviceSubject(namespace, service);
    for (const stream of this.hub.watchers(namespace)) {
      const { interest } = stream;
      const follows = interest.names(subject) && interest.mayRead('service', service);
      yield follows ? [sightingOf(stream), interest.services === 'all'] : null;
    }
    for (const { session, account, address } of this.store.childWatchers(`${registryRootOf(namespace)}/${service}`)) {
      yield [[session, account, address, {}, 'zookeeper', null, 0], false];
    }
  }
}
