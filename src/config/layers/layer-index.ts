import { hash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Problem } from '../../core/problem.js';
import { ZnodeStore } from '../../core/znode-store.js';
import { ConfigIndex } from '../config-index.js';
import type { KeyRecord } from '../key-records.js';

export const LAYER_KEYS_MAX = 5000;
const CACHED_KEYS_MAX = 200_000;

type Entry = readonly [key: string, record: KeyRecord];

export interface LayerListing {
  readonly name: string;
  /** In name order. */
  readonly entries: readonly Entry[];
  /** Those that depend on who asks: secrets and canaries. */
  readonly personal: readonly Entry[];
  /** Of the keys and their stable versions; the same on every member. */
  readonly digest: string;
}

/** Remembers what each layer holds until it changes, so that a repeated request does not visit every key. */
@Injectable()
export class LayerIndex {
  private readonly listings = new LRUCache<string, LayerListing>({
    maxSize: CACHED_KEYS_MAX,
    sizeCalculation: ({ entries }) => entries.length + 10,
  });

  constructor(
    store: ZnodeStore,
    private readonly index: ConfigIndex,
  ) {
    index.onChange(({ namespace, key }) => this.listings.delete(`${namespace}/${key.slice(0, key.indexOf('/'))}`));
    store.listen({ committed: () => {}, reset: () => this.listings.clear() });
  }

  listing(namespace: string, name: string): LayerListing {
    const id = `${namespace}/${name}`;
    let listing = this.listings.get(id);
    if (!listing) this.listings.set(id, (listing = this.list(namespace, name)));
    return listing;
  }

  private list(namespace: string, name: string): LayerListing {
    const entries: Entry[] = [];
    for (const [key, record] of this.index.entries(namespace, `${name}/`)) {
      if (entries.push([key, record]) <= LAYER_KEYS_MAX) continue;
      throw new Problem('unprocessable', `The layer "${name}/" holds more than the limit of ${LAYER_KEYS_MAX} keys`);
    }
    const personal = entries.filter(([, { secret, canary }]) => secret ?? canary);
    const digest = hash('sha256', entries.map(([key, { revision }]) => `${key}\n${revision}`).join('\n'));
    return { name, entries, personal, digest };
  }
}
