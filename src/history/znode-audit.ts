import { Injectable } from '@nestjs/common';
import { CONFIG_PATH, isWithin } from '#protocol';
import type { Change, Transaction } from '#tree';
import { auditTargetOf } from '../auth/doors/znode-rules.js';
import { ZnodeStore, type Origin } from '../core/znode-store.js';
import { AuditRecorder, ENTRY_VALUE_BYTES_MAX } from './audit-recorder.js';
import { historySettings } from './tree-state.js';

const ACTIONS = { created: 'znode.create', changed: 'znode.set', deleted: 'znode.delete', acl: 'znode.set-acl' };

/** One multi can delete thousands of large nodes. Past this many bytes, its entries keep only sizes and digests. */
const TRANSACTION_VALUE_BYTES_MAX = 8 * ENTRY_VALUE_BYTES_MAX;

/** Audits what no command records: changes of membership, and ZooKeeper clients' writes under the listed paths. */
@Injectable()
export class ZnodeAudit {
  private paths: readonly string[] = [];

  constructor(
    store: ZnodeStore,
    private readonly recorder: AuditRecorder,
  ) {
    const reload = (): void => {
      this.paths = historySettings.read(store.tree).auditedPaths;
    };
    store.listen({ prefixes: [historySettings.path], committed: reload, reset: reload });
    store.hook({ covers: (path) => this.covers(path), amend: (...input) => this.amend(...input) });
  }

  private covers(path: string): boolean {
    if (path === CONFIG_PATH) return true;
    for (const audited of this.paths) if (isWithin(path, audited)) return true;
    return false;
  }

  private amend(transaction: Transaction, changes: readonly Change[], origin: Origin): void {
    let bytes = 0;
    for (const { kind, path, before, after } of changes) {
      if (!this.covers(path)) continue;
      if (path === CONFIG_PATH && kind !== 'acl') {
        const target = { kind: 'cluster', namespace: null, name: 'membership' } as const;
        this.recorder.record(transaction, origin, { action: 'cluster.reconfigure', target, before, after });
        continue;
      }
      bytes += (before?.length ?? 0) + (after?.length ?? 0);
      const target = auditTargetOf(path);
      this.recorder.record(transaction, origin, {
        action: ACTIONS[kind],
        target,
        detail: target.name === path ? undefined : path,
        before,
        after,
        digestsOnly: bytes > TRANSACTION_VALUE_BYTES_MAX,
      });
    }
  }
}
