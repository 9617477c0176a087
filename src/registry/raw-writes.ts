import { Injectable } from '@nestjs/common';
import type { Change, Transaction } from '#tree';
import { ZnodeStore, type LeaderHook, type Origin } from '../core/znode-store.js';
import { announcementAt } from './instance-node.js';
import { isInstancePath, placeAt, type Place } from './instance-paths.js';
import { withoutMarks } from './marks/curator-marks.js';
import { Marker } from './marks/marker.js';
import { RegistryIndex } from './registry-index.js';
import type { Endpoint } from './registry.schemas.js';
import { Timeline, type Cause } from './timeline.js';

function endpointIn(place: Place, data: Buffer | null): Endpoint | null {
  const announced = data && announcementAt(place, data);
  return typeof announced === 'string' ? null : announced;
}

/** Marks, and puts on the timeline, what ZooKeeper clients write and what the leader removes. */
@Injectable()
export class RawWrites implements LeaderHook {
  readonly covers = isInstancePath;

  constructor(
    private readonly store: ZnodeStore,
    private readonly index: RegistryIndex,
    private readonly marker: Marker,
    private readonly timeline: Timeline,
  ) {
    store.hook(this);
  }

  rewrite(transaction: Transaction, path: string, sent: Buffer): Buffer | null {
    const data = this.marker.merge(transaction, placeAt(path)!, withoutMarks(sent));
    return data === sent ? null : data;
  }

  amend(transaction: Transaction, changes: readonly Change[], origin: Origin): void {
    for (const change of changes) {
      if (change.kind === 'acl') continue;
      const place = placeAt(change.path)!;
      if (!transaction.has(place.path)) this.marker.forget(transaction, place);
      const [before, after] = [this.endpointBefore(place, change.before), endpointIn(place, change.after)];
      let cause: Cause;
      if (after) cause = before ? 'updated' : 'registered';
      else if (change.after) cause = 'unreadable';
      else cause = origin.door === 'system' ? 'session-expired' : 'deregistered';
      this.timeline.record(transaction, origin, place, { before, after, cause });
    }
  }

  /** A session's end deletes all its nodes in one turn. The index has decoded each, unless a write is in flight. */
  private endpointBefore(place: Place, data: Buffer | null): Endpoint | null {
    const indexed = data && this.index.service(place).get(place.id);
    return indexed && this.store.tree.get(place.path)?.data.equals(data) ? indexed.instance : endpointIn(place, data);
  }
}
