import { Injectable, Logger } from '@nestjs/common';
import type { Zxid } from '#base';
import { clusterIdOf } from '../auth/index.js';
import { ConfigIndex } from '../config/config-index.js';
import { Problem } from '../core/problem.js';
import { ZnodeStore } from '../core/znode-store.js';
import { History, type ConfigVersionWithValue } from '../history/history.js';
import { RegistryIndex } from '../registry/registry-index.js';
import { ChangeRing, type RevisionChanges } from './change-ring.js';
import { EventEncoder } from './event-encoder.js';
import type { Interest } from './interest.js';
import { instanceItem, keyItem, type Item } from './items.js';
import { SettingsSource } from './settings-source.js';
import { Snapshot } from './snapshot.js';

const RING_BYTES_MAX = 32 * 1024 * 1024;

export interface FeedListener {
  added(position: number, item: Item): void;
  /** The tree was replaced, so no position or snapshot is good any more. */
  reset(): void;
}

function byRevision(namespace: string, versions: readonly ConfigVersionWithValue[]): RevisionChanges[] {
  const revisions: RevisionChanges[] = [];
  for (const version of versions) {
    if (revisions.at(-1)?.revision !== version.revision) revisions.push({ revision: version.revision, items: [] });
    revisions.at(-1)!.items.push(keyItem(namespace, version.key, version));
  }
  return revisions;
}

/** Where streams get what they send: the ring, history and the present state. */
@Injectable()
export class ChangeFeed {
  readonly ring = new ChangeRing(RING_BYTES_MAX);
  private readonly snapshots = new Set<Snapshot>();
  private readonly logger = new Logger('watch');
  private listener: FeedListener | undefined;

  constructor(
    readonly encoder: EventEncoder,
    readonly settings: SettingsSource,
    private readonly store: ZnodeStore,
    private readonly config: ConfigIndex,
    private readonly registry: RegistryIndex,
    private readonly history: History,
  ) {
    config.onChange((change) => {
      for (const snapshot of this.snapshots) snapshot.changed(change);
      this.add(change.after.revision, keyItem(change.namespace, change.key, change.after));
    });
    registry.onChange((change) => {
      const emptied = !change.instance && registry.service(change).summary(change.service).fit === 0;
      this.add(change.revision, instanceItem(change, emptied));
    });
    store.listen({
      committed: () => {},
      reset: () => {
        this.ring.reset(store.revision);
        this.listener?.reset();
      },
    });
  }

  get revision(): Zxid {
    return this.store.revision;
  }

  /** Nobody can sign in before there is one. */
  get clusterId(): string {
    return clusterIdOf(this.store.tree)!;
  }

  listen(listener: FeedListener): void {
    this.listener = listener;
  }

  /** The present state. Release it once it is sent or given up. */
  snapshot(interest: Interest): Snapshot {
    const snapshot = new Snapshot(interest, this.config, this.registry, this.encoder);
    this.snapshots.add(snapshot);
    return snapshot;
  }

  release(snapshot: Snapshot): void {
    this.snapshots.delete(snapshot);
  }

  /** The changes from a revision up to the present one; null if history cannot give them all. */
  async fromHistory(interest: Interest, after: Zxid): Promise<RevisionChanges[] | null> {
    const { namespace, keyRanges, layers, services } = interest;
    if (services === 'all' || services.length > 0) return null;
    const prefixes = [...keyRanges.map(({ name }) => name), ...layers];
    try {
      const versions = await this.history.configChanges({ namespace, prefixes, after, upTo: this.revision });
      return Array.isArray(versions) ? byRevision(namespace, versions) : null;
    } catch (error) {
      if (!(error instanceof Problem)) this.logger.error('History could not resume a stream', (error as Error).stack);
      return null;
    }
  }

  private add(revision: Zxid, item: Item): void {
    const position = this.ring.add(revision, item);
    this.listener?.added(position, item);
  }
}
