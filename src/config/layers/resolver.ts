import { hash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import type { Zxid } from '#base';
import type { Caller } from '../../auth/index.js';
import { Problem } from '../../core/problem.js';
import { ZnodeStore } from '../../core/znode-store.js';
import { Secrets } from '../../secrets/secrets.js';
import { WorkerPool, type TaskOptions } from '../../workers/worker-pool.js';
import { ConfigIndex, versionFor } from '../config-index.js';
import { requireNamespace } from '../namespace-records.js';
import type { ConfigClient } from '../releases/audience.js';
import { LayerIndex, type LayerListing } from './layer-index.js';
import { layersOf, type LayerChoice } from './layer-names.js';
import type { Layered, LayerKey } from './merge-layers.js';

const KEYS_MAX = 10_000;
const BYTES_MAX = 8 * 1024 * 1024;
const CACHE_BYTES_MAX = 64 * 1024 * 1024;
const CACHE_ENTRY_BYTES = 512;

export interface Application extends LayerChoice {
  readonly namespace: string;
}

export interface Resolved {
  readonly revision: Zxid;
  /** Changes when a version that this client sees does, and is the same on every member. */
  readonly tag: string;
  readonly body: Buffer;
}

/** One way to show merged layers. */
export interface View {
  /** Tells it from every other in the cache. */
  readonly id: string;
  render(layered: Layered, options: TaskOptions): Promise<Buffer>;
}

const tooLarge = (limit: string): Problem =>
  new Problem('unprocessable', `The application's layers hold more than the limit of ${limit}`);

/** Resolves an application's layers for one client. Each call reads the tree before it first waits. */
@Injectable()
export class Resolver {
  /** Gives `ResolvedSettings` without its revision. */
  readonly settingsView: View = {
    id: 'settings',
    render: (layered, options) => this.pool.run('resolveSettings', layered, options),
  };

  private readonly rendering = new Map<string, Promise<Buffer>>();
  private readonly rendered = new LRUCache<string, Buffer>({
    maxSize: CACHE_BYTES_MAX,
    sizeCalculation: ({ length }) => length + CACHE_ENTRY_BYTES,
  });

  constructor(
    private readonly store: ZnodeStore,
    private readonly index: ConfigIndex,
    private readonly layers: LayerIndex,
    private readonly secrets: Secrets,
    private readonly pool: WorkerPool,
  ) {
    secrets.onConcealed(() => this.rendered.clear());
  }

  /** The layers, lowest first. Throws unless the caller may read all of each, since a part would be wrong settings. */
  readableLayers(application: Application, caller: Caller): string[] {
    const { namespace } = application;
    const names = layersOf(application);
    for (const name of names) caller.require('config:read', { namespace, name });
    requireNamespace(this.store.tree, namespace);
    return names;
  }

  /** With no client, canaries are left out. */
  async resolve(application: Application, view: View, caller: Caller, client?: ConfigClient): Promise<Resolved> {
    const { namespace, applications, profiles } = application;
    const { revision } = this.store;
    const listings = this.readableLayers(application, caller).map((name) => this.layers.listing(namespace, name));
    const seen: unknown[] = [namespace, profiles, listings.map(({ digest }) => digest)];
    const revealed = new Map<string, Buffer>();
    // Before the cache is asked, so that every caller's reading of a secret is checked and audited.
    for (const [key, record] of listings.flatMap(({ personal }) => personal)) {
      const [ref, chosen] = [{ namespace, key }, versionFor(record, client)];
      if (chosen !== record) seen.push(key, chosen.revision);
      if (!chosen.secret || chosen.format === 'binary') continue;
      revealed.set(key, this.secrets.reveal(caller, ref, this.index.state(ref, chosen)));
    }
    const tag = hash('sha256', JSON.stringify(seen)).slice(0, 32);
    const body = await this.cached(`${tag} ${view.id}`, () => {
      const layered = { profiles, layers: this.gather(namespace, listings, client, revealed) };
      return view.render(layered, { subject: `Resolving the settings of "${applications.join()}"` });
    });
    return { revision, tag, body };
  }

  private gather(
    namespace: string,
    listings: LayerListing[],
    client: ConfigClient | undefined,
    revealed: ReadonlyMap<string, Buffer>,
  ): Layered['layers'] {
    if (listings.reduce((sum, { entries }) => sum + entries.length, 0) > KEYS_MAX) throw tooLarge(`${KEYS_MAX} keys`);
    let bytes = 0;
    return listings.map(({ name, entries }) => {
      const keys: LayerKey[] = [];
      for (const [key, record] of entries) {
        const chosen = versionFor(record, client);
        const { version, format, secret, size } = chosen;
        if (format === 'binary') continue;
        if ((bytes += size) > BYTES_MAX) throw tooLarge(`${BYTES_MAX} bytes`);
        const value = secret ? revealed.get(key)! : this.index.state({ namespace, key }, chosen).value!;
        keys.push({ key, version, format, secret, value });
      }
      return { name, keys };
    });
  }

  /** All who ask while it is being rendered share the work. */
  private cached(id: string, render: () => Promise<Buffer>): Buffer | Promise<Buffer> {
    const known = this.rendered.get(id) ?? this.rendering.get(id);
    if (known) return known;
    const rendering = render()
      .then((body) => {
        this.rendered.set(id, body);
        return body;
      })
      .finally(() => this.rendering.delete(id));
    this.rendering.set(id, rendering);
    return rendering;
  }
}
