import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { clusterIdOf } from '../auth/index.js';
import { Problem } from '../core/problem.js';
import { ZnodeStore } from '../core/znode-store.js';
import { isErased, isMasked } from '../history/concealment.js';
import { Secrets } from '../secrets/secrets.js';
import type { RevisionChanges } from './change-ring.js';
import { changeFrame, eventId, type Frame } from './frames.js';
import type { Interest } from './interest.js';
import { valueField, type KeyItem } from './items.js';
import type { WatchedInstance, WatchedKey } from './watch.schemas.js';

const CACHE_BYTES_MAX = 16 * 1024 * 1024;
const CACHE_ENTRIES_MAX = 2048;

/** Turns changes into what one client may see of them. */
@Injectable()
export class EventEncoder {
  private readonly frames = new LRUCache<string, Frame>({
    max: CACHE_ENTRIES_MAX,
    maxSize: CACHE_BYTES_MAX,
    sizeCalculation: ({ event }) => event.length,
  });

  constructor(
    private readonly store: ZnodeStore,
    private readonly secrets: Secrets,
  ) {
    secrets.onConcealed(() => this.frames.clear());
    store.listen({ committed: () => {}, reset: () => this.frames.clear() });
  }

  /**
   * The client's part of a revision in the ring, if it has one. All who get the same part get the same bytes, unless
   * it holds a secret's value: each such read is audited, and none is kept.
   */
  sharedFrame(changes: RevisionChanges, interest: Interest): Frame | null {
    const { revision, items } = changes;
    let selection = '';
    for (let index = 0; index < items.length; index++) {
      const item = items[index]!;
      const part = interest.partOf(item);
      if (!part) continue;
      if (item.kind === 'config' && this.reveals(item, interest)) return this.frame(changes, interest);
      selection += (part === 'whole' ? '+' : '-') + index;
    }
    if (selection === '') return null;
    let frame = this.frames.get(revision + selection);
    if (!frame) this.frames.set(revision + selection, (frame = this.frame(changes, interest)!));
    return frame;
  }

  /** The client's part of any revision, if it has one. */
  frame({ revision, items }: RevisionChanges, interest: Interest): Frame | null {
    const config: WatchedKey[] = [];
    const instances: WatchedInstance[] = [];
    const emptied = new Set<string>();
    for (const item of items) {
      const part = interest.partOf(item);
      if (!part) continue;
      if (item.kind === 'config') {
        config.push(this.earlierKey(item, interest));
      } else {
        instances.push({ service: item.name, id: item.id, instance: part === 'whole' ? item.instance : null });
        if (item.emptied) emptied.add(item.name);
      }
    }
    if (config.length + instances.length === 0) return null;
    const services = emptied.size > 0 ? [...emptied].map((name) => ({ name, instances: [] })) : undefined;
    const json = JSON.stringify({ revision: String(revision), config, instances, services });
    return changeFrame(eventId(clusterIdOf(this.store.tree)!, revision), json);
  }

  /** A version that is in force. */
  presentKey(item: KeyItem, interest: Interest): WatchedKey {
    const { name: key, body, sealed: value } = item;
    if (!this.reveals(item, interest)) return body;
    const ref = { namespace: interest.namespace, key };
    try {
      const plain = this.secrets.reveal(interest.caller, ref, { version: body.version, value, secret: true });
      return { ...body, ...valueField(plain) };
    } catch (error) {
      // One secret that this member cannot open must not keep the client from all else.
      if (error instanceof Problem) return { ...body, problem: error.message };
      throw error;
    }
  }

  /** A version that may since have been erased, or masked because its key was marked secret. */
  earlierKey(item: KeyItem, interest: Interest): WatchedKey {
    const { key, version, revision, format, canary, secret, deleted } = item.body;
    const ref = { namespace: interest.namespace, key };
    if (deleted) return item.body;
    const bare = { key, version, revision, format, canary };
    if (isErased(this.store.tree, ref, version)) return { ...bare, erased: true };
    if (!secret && isMasked(this.store.tree, ref, version)) return { ...bare, secret: true };
    return this.presentKey(item, interest);
  }

  private reveals({ name: key, sealed }: KeyItem, { asksForSecrets, caller, namespace }: Interest): boolean {
    return sealed !== null && asksForSecrets && this.secrets.mayRead(caller, { namespace, key });
  }
}
