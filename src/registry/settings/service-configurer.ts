import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import type { Transaction } from '#tree';
import { ZnodeStore, type Command, type Origin } from '../../core/znode-store.js';
import { AuditRecorder } from '../../history/audit-recorder.js';
import { requireServicePath } from '../instance-paths.js';
import type { ServicePath } from '../registry.schemas.js';
import { readSettings, writeSettings } from './settings-records.js';
import type { ServiceSettings } from './settings.schemas.js';

interface Input {
  readonly ref: ServicePath;
  readonly settings: ServiceSettings;
}

/** What an operator sets for a whole service, which need not have an instance yet. */
@Injectable()
export class ServiceConfigurer {
  readonly put: Command<Input, void>;

  constructor(
    private readonly store: ZnodeStore,
    private readonly recorder: AuditRecorder,
  ) {
    this.put = store.command('service.configure', this.planPut.bind(this));
  }

  get(ref: ServicePath): ServiceSettings {
    requireServicePath(this.store.tree, ref);
    return readSettings(this.store.tree, ref);
  }

  private planPut(transaction: Transaction, { ref, settings: after }: Input, origin: Origin): void {
    requireServicePath(transaction, ref);
    const before = readSettings(transaction, ref);
    if (isDeepStrictEqual(before, after)) return;
    writeSettings(transaction, ref, after);
    const target = { kind: 'service', namespace: ref.namespace, name: ref.service } as const;
    this.recorder.record(transaction, origin, { action: 'service.configure', target, before, after });
  }
}
