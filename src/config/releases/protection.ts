import { Injectable } from '@nestjs/common';
import { NO_BYTES } from '#base';
import type { Transaction } from '#tree';
import { Problem } from '../../core/problem.js';
import { ZnodeStore, type Command, type Origin } from '../../core/znode-store.js';
import { AuditRecorder } from '../../history/audit-recorder.js';
import { ConfigWriter, type Operate } from '../config-writer.js';
import { auditTargetOf } from '../key-access.js';
import { isProtected, protectionPathOf, requireNamespace } from '../namespace-records.js';

/** Protection starts at once. Lifting it is a change in a protected namespace, and so a draft. */
@Injectable()
export class Protection {
  readonly protect: Command<string, void>;
  readonly lift: Operate<null>;

  constructor(
    store: ZnodeStore,
    writer: ConfigWriter,
    private readonly recorder: AuditRecorder,
  ) {
    this.protect = store.command('namespace.protect', (transaction, namespace, origin) => {
      requireNamespace(transaction, namespace);
      if (isProtected(transaction, namespace)) return;
      transaction.put(protectionPathOf(namespace), NO_BYTES);
      this.record(transaction, origin, 'namespace.protect', namespace);
    });
    this.lift = writer.operation('namespace.unprotect', {
      keys: () => [],
      base: (tree, namespace) => tree.get(protectionPathOf(namespace))?.created ?? null,
      check(tree, namespace) {
        if (!isProtected(tree, namespace)) throw new Problem('conflict', `"${namespace}" is not protected`);
      },
      apply: (transaction, namespace, _input, origin) => {
        transaction.remove(protectionPathOf(namespace));
        this.record(transaction, origin, 'namespace.unprotect', namespace);
      },
    });
  }

  private record(transaction: Transaction, origin: Origin, action: string, namespace: string): void {
    this.recorder.record(transaction, origin, { action, target: auditTargetOf(namespace, []) });
  }
}
