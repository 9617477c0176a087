import { Injectable } from '@nestjs/common';
import { Queue, type Zxid } from '#base';
import type { Transaction } from '#tree';
import { ZnodeStore } from '../../core/znode-store.js';
import { announcementAt, isSameEndpoint, readInstanceNode, type ReadableNode } from '../instance-node.js';
import { placeAt, type Place } from '../instance-paths.js';
import { readOverride, touchOverride } from '../overrides/override-records.js';
import { RegistryIndex } from '../registry-index.js';
import type { Endpoint, ServicePath } from '../registry.schemas.js';
import { withMarks } from './curator-marks.js';
import { ownDataOf, readMarkRecord, writeMarkRecord, type Marks } from './mark-records.js';

/**
 * Runs on the leader. Every write of an instance's znode passes through here and takes on what operators and probes
 * say of it, so no reader, through any door, sees the instance without that.
 */
@Injectable()
export class Marker {
  /** Writes that may be planned but not yet committed, which the index therefore lacks. */
  private readonly inFlight = new Queue<{ readonly zxid: Zxid; readonly place: Place }>();

  constructor(
    private readonly store: ZnodeStore,
    private readonly index: RegistryIndex,
  ) {}

  /** Returns the data to store for an instance that says `own`. Without a `verdict`, its probe's last one holds. */
  merge(transaction: Transaction, place: Place, own: Buffer, verdict?: Pick<Marks, 'failing'>): Buffer {
    this.noteInFlight(transaction.zxid, place);
    const announced = announcementAt(place, own);
    if (typeof announced === 'string') {
      this.forget(transaction, place);
      return own;
    }
    const { address, port } = announced;
    const previous = readMarkRecord(transaction, place.path);
    const hasStayed = previous !== undefined && isSameEndpoint(previous, announced);
    const { drained, weight = null } = readOverride(transaction, place, announced) ?? {};
    const { failing } = verdict ?? (hasStayed ? previous.marks : {});
    const isMarked = drained || weight !== null || failing !== undefined;
    if (previous && !(hasStayed && isMarked)) this.forget(transaction, place);
    if (!isMarked) return own;
    const marks = { drained, weight: weight ?? undefined, failing };
    writeMarkRecord(transaction, place.path, { address, port, marks, own: own.toString('latin1') });
    return place.provider ? own : withMarks(own, marks);
  }

  /** Marks an existing node anew. It keeps its owner and its ACL. */
  refresh(transaction: Transaction, place: Place, verdict?: Pick<Marks, 'failing'>): void {
    const stored = transaction.get(place.path)!.data;
    const data = this.merge(transaction, place, ownDataOf(readMarkRecord(transaction, place.path), stored), verdict);
    if (!data.equals(stored)) transaction.put(place.path, data);
  }

  /** The instance has left its endpoint, so the days after which an override lapses start now. */
  forget(transaction: Transaction, place: Place): void {
    const record = readMarkRecord(transaction, place.path);
    if (!record) return;
    touchOverride(transaction, place, record);
    writeMarkRecord(transaction, place.path, undefined);
  }

  /** The service's instances at this endpoint, as the transaction sees them. */
  instancesAt(transaction: Transaction, { namespace, service }: ServicePath, endpoint: Endpoint): ReadableNode[] {
    const isThere = (node: { instance: Endpoint | null } | undefined): node is ReadableNode =>
      !!node?.instance && isSameEndpoint(node.instance, endpoint);
    const committed = this.index.service({ namespace, service }).nodes().filter(isThere);
    const paths = new Set(committed.map(({ path }) => path));
    for (const { place } of this.inFlight) {
      if (place.service === service && place.namespace === namespace) paths.add(place.path);
    }
    return [...paths].map((path) => readInstanceNode(transaction, placeAt(path)!)).filter(isThere);
  }

  private noteInFlight(zxid: Zxid, place: Place): void {
    const { inFlight } = this;
    while ((inFlight.at(0)?.zxid ?? Infinity) <= this.store.revision) inFlight.shift();
    inFlight.push({ zxid, place });
  }
}
