import { Injectable } from '@nestjs/common';
import type { Change, Transaction } from '#tree';
import { ZnodeStore, type Origin } from '../core/znode-store.js';
import { AuditRecorder } from '../history/audit-recorder.js';
import type { InstanceEvent } from '../history/records.js';
import { decodeInstance } from './curator-format.js';
import { instanceAt, isInstancePath } from './instance-paths.js';
import type { InstancePath } from './registry.schemas.js';

type Endpoint = InstanceEvent['endpoint'];
type Cause = 'registered' | 'updated' | 'taken-over' | 'deregistered' | 'session-expired' | 'unreadable';

function endpointIn(data: Buffer | null): Endpoint {
  const announced = data && decodeInstance(data);
  return typeof announced === 'string' ? null : announced;
}

/** Writes who joined, changed and left, and why, into the transaction that does it. */
@Injectable()
export class Timeline {
  constructor(
    store: ZnodeStore,
    private readonly recorder: AuditRecorder,
  ) {
    store.hook({ covers: isInstancePath, amend: this.recordRawChanges.bind(this) });
  }

  /** A node that describes no instance counts as none. */
  record(
    transaction: Transaction,
    origin: Origin,
    { namespace, service, id }: InstancePath,
    { before, after, cause }: { before: Endpoint; after: Endpoint; cause: Cause },
  ): void {
    const latest = after ?? before;
    if (!latest) return;
    const event = before && after ? 'changed' : after ? 'joined' : 'left';
    const endpoint = { address: latest.address, port: latest.port };
    this.recorder.recordInstanceEvent(transaction, origin, {
      namespace,
      service,
      instance: id,
      event,
      cause,
      endpoint,
    });
  }

  /** What ZooKeeper clients write, and what the leader removes. */
  private recordRawChanges(transaction: Transaction, changes: readonly Change[], origin: Origin): void {
    for (const change of changes) {
      const ref = instanceAt(change.path);
      if (!ref || change.kind === 'acl') continue;
      const [before, after] = [endpointIn(change.before), endpointIn(change.after)];
      let cause: Cause;
      if (after) cause = before ? 'updated' : 'registered';
      else if (change.after) cause = 'unreadable';
      else cause = origin.door === 'system' ? 'session-expired' : 'deregistered';
      this.record(transaction, origin, ref, { before, after, cause });
    }
  }
}
