import { Injectable, Logger } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import type { Zxid } from '#base';
import { clusterIdOf } from '../auth/index.js';
import { ConfigIndex } from '../config/config-index.js';
import { Problem } from '../core/problem.js';
import { ZnodeStore } from '../core/znode-store.js';
import { History, type ConfigVersionWithValue } from '../history/history.js';
import { RegistryIndex } from '../registry/registry-index.js';
import { ChangeRing, type RevisionChanges } from './change-ring.js';
import { changeFrame, eventStart } from './frames.js';
import type { Interest } from './interest.js';
import { instanceItem, keyItem, type Item } from './items.js';
import { Snapshot } from './snapshot.js';
import type { SnapshotEvent } from './watch.schemas.js';

const RING_BYTES_MAX = 32 * 1024 * 1024;
const FRAME_CACHE_BYTES_MAX = 16 * 1024 * 1024;
const FRAME_CACHE_ENTRIES_MAX = 2048;

/** What brings a stream up to a place in the ring. */
export interface Backlog {
  readonly parts: Iterator<string | Buffer>;
  /** The parts are pieces of one event, between which nothing else may be sent. */
  readonly indivisible: boolean;
  /** Call it when the backlog is sent or given up. */
  readonly release?: () => void;
}

export interface FeedListener {
  added(position: number, item: Item): void;
  /** The tree was replaced, so no position or snapshot is good any more. */
  reset(): void;
}

/** Where streams get their bytes: the ring, history and the present state. */
@Injectable()
export class ChangeFeed {
  readonly ring = new ChangeRing(RING_BYTES_MAX);
  private readonly frames = new LRUCache<string, Buffer>({
    max: FRAME_CACHE_ENTRIES_MAX,
    maxSize: FRAME_CACHE_BYTES_MAX,
    sizeCalculation: (frame) => frame.length,
  });
  private readonly snapshots = new Set<Snapshot>();
  private readonly logger = new Logger('watch');
  private listener: FeedListener | undefined;

  constructor(
    private readonly store: ZnodeStore,
    private readonly config: ConfigIndex,
    private readonly registry: RegistryIndex,
    private readonly history: History,
  ) {
    config.onChange((change) => {
      for (const snapshot of this.snapshots) snapshot.changed(change);
      this.add(change.after.revision, keyItem(change.namespace, change.key, change.after));
    });
    registry.onChange((change) => this.add(change.revision, instanceItem(change)));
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

  /** The part of a revision that a stream wants, if any. All who want the same part get the same bytes. */
  frameFor({ revision, items }: RevisionChanges, interest: Interest): Buffer | null {
    let selection = '';
    for (let index = 0; index < items.length; index++) if (interest.wants(items[index]!)) selection += `,${index}`;
    if (selection === '') return null;
    const cacheKey = revision + selection;
    let frame = this.frames.get(cacheKey);
    if (!frame) {
      frame = changeFrame(
        this.clusterId,
        revision,
        items.filter((item) => interest.wants(item)),
      );
      this.frames.set(cacheKey, frame);
    }
    return frame;
  }

  /** The present state. */
  snapshot(interest: Interest, reason: SnapshotEvent['reason']): Backlog {
    const snapshot = new Snapshot(interest, this.config, this.registry);
    this.snapshots.add(snapshot);
    const { clusterId, revision } = this;
    const opening = `${eventStart('snapshot', clusterId, revision)}{"revision":"${revision}","reason":"${reason}",`;
    return { parts: snapshot.slices(opening), indivisible: true, release: () => this.snapshots.delete(snapshot) };
  }

  /** The changes from a revision up to the present one; null if history cannot give them all. */
  async fromHistory(interest: Interest, after: Zxid): Promise<Backlog | null> {
    const { namespace, keyPrefixes: prefixes, services } = interest;
    if (services === 'all' || services.length > 0) return null;
    try {
      const versions = await this.history.configChanges({ namespace, prefixes, after, upTo: this.revision });
      return Array.isArray(versions) ? { parts: this.framesOf(versions, interest), indivisible: false } : null;
    } catch (error) {
      if (!(error instanceof Problem)) this.logger.error('History could not resume a stream', (error as Error).stack);
      return null;
    }
  }

  private *framesOf(versions: readonly ConfigVersionWithValue[], interest: Interest): Generator<Buffer> {
    let items: Item[] = [];
    for (const [index, version] of versions.entries()) {
      if (interest.mayRead('config', version.key)) items.push(keyItem(interest.namespace, version.key, version));
      if (items.length === 0 || versions[index + 1]?.revision === version.revision) continue;
      yield changeFrame(this.clusterId, version.revision, items);
      items = [];
    }
  }

  private add(revision: Zxid, item: Item): void {
    const position = this.ring.add(revision, item);
    this.listener?.added(position, item);
  }
}
