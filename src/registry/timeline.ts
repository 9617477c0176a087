import { Injectable } from '@nestjs/common';
import type { Transaction } from '#tree';
import type { Origin } from '../core/znode-store.js';
import { AuditRecorder } from '../history/audit-recorder.js';
import { History } from '../history/history.js';
import type { Endpoint, InstancePath, ServicePath, TimelinePage, TimelineQuery } from './registry.schemas.js';

export type Cause =
  | 'registered'
  | 'updated'
  | 'taken-over'
  | 'deregistered'
  | 'session-expired'
  | 'unreadable'
  | 'drained'
  | 'undrained'
  | 'reweighted'
  | 'probe-failed'
  | 'probe-passed'
  | 'protected';

/** A ZooKeeper client's names can be as long as a request, and retention counts events, not their bytes. */
const clip = (name: string): string => name.slice(0, 512);

/** Writes who joined, changed and left, and why, into the transaction that does it. */
@Injectable()
export class Timeline {
  constructor(
    private readonly recorder: AuditRecorder,
    private readonly history: History,
  ) {}

  /** A node that describes no instance counts as none. */
  record(
    transaction: Transaction,
    origin: Origin,
    { namespace, service, id }: InstancePath,
    { before, after, cause }: { before: Endpoint | null; after: Endpoint | null; cause: Cause },
  ): void {
    const latest = after ?? before;
    if (!latest) return;
    const event = before && after ? 'changed' : after ? 'joined' : 'left';
    const endpoint = { address: clip(latest.address), port: latest.port };
    this.recorder.recordInstanceEvent(transaction, origin, {
      namespace,
      service: clip(service),
      instance: clip(id),
      event,
      cause,
      endpoint,
    });
  }

  async page(service: ServicePath, { instance, before, limit }: TimelineQuery): Promise<TimelinePage> {
    const { events, next } = await this.history.timelineOf({ ...service, instance, before, limit });
    return {
      events: events.map(({ sequence, revision, timeMs, instance, endpoint, event, cause, actor, door }) => ({
        sequence: String(sequence),
        revision: String(revision),
        time: new Date(timeMs).toISOString(),
        instance,
        address: endpoint?.address ?? null,
        port: endpoint?.port ?? null,
        event,
        cause,
        actor,
        door,
      })),
      next: next === null ? null : String(next),
    };
  }
}
