import { Injectable } from '@nestjs/common';
import type { Transaction } from '#tree';
import { ZnodeStore, type Command, type Origin } from '../core/znode-store.js';
import { AuditRecorder } from '../history/audit-recorder.js';
import { requireCondition, type Condition } from './conditions.js';
import type { ConfigFormat } from './config.schemas.js';
import { formatByExtension } from './formats.js';
import { noSuchKey, requireKeyName, type KeyRef } from './key-names.js';
import {
  buryKey,
  liveRecord,
  removeTombstone,
  requireFreeName,
  tombstone,
  valuePathOf,
  writeKey,
  type KeyRecord,
} from './key-records.js';
import { requireNamespace } from './namespace-records.js';

export type KeyEdit = KeyRef & Condition;

export interface Publication extends KeyEdit {
  readonly value: Buffer;
  readonly format?: ConfigFormat | undefined;
  readonly description?: string | undefined;
}

/** The commands that change config. Each answers with the version that it made. */
@Injectable()
export class ConfigWriter {
  readonly publish: Command<Publication, number>;
  readonly delete: Command<KeyEdit, number>;

  constructor(
    store: ZnodeStore,
    private readonly recorder: AuditRecorder,
  ) {
    this.publish = store.command('config.publish', this.planPublish.bind(this));
    this.delete = store.command('config.delete', this.planDelete.bind(this));
  }

  private planPublish(transaction: Transaction, edit: Publication, origin: Origin): number {
    const live = checkedRecord(transaction, edit);
    if (!live) requireFreeName(transaction, edit);
    const previous = live ?? tombstone(transaction, edit);
    const record: KeyRecord = {
      layout: 1,
      version: (previous?.version ?? 0) + 1,
      revision: transaction.zxid,
      timeMs: transaction.timeMs,
      actor: origin.actor,
      format: edit.format ?? formatByExtension(edit.key) ?? live?.format ?? 'text',
      description: edit.description ?? live?.description ?? '',
      size: edit.value.length,
    };
    if (previous !== live) removeTombstone(transaction, edit);
    writeKey(transaction, edit, record, edit.value);
    return this.recordVersion(transaction, origin, edit, record, live, valuePathOf(edit));
  }

  private planDelete(transaction: Transaction, edit: KeyEdit, origin: Origin): number {
    const live = checkedRecord(transaction, edit);
    if (!live) throw noSuchKey(edit);
    const { zxid: revision, timeMs } = transaction;
    const record = { ...live, version: live.version + 1, revision, timeMs, actor: origin.actor, size: 0 };
    buryKey(transaction, edit, record);
    return this.recordVersion(transaction, origin, edit, record, live, null);
  }

  private recordVersion(
    transaction: Transaction,
    origin: Origin,
    { namespace, key }: KeyRef,
    { version, format, description }: KeyRecord,
    replaced: KeyRecord | undefined,
    valuePath: string | null,
  ): number {
    const action = valuePath === null ? 'config.delete' : 'config.publish';
    const replaces = replaced?.version ?? null;
    const draft = { action, namespace, key, version, replaces, format, description, valuePath };
    this.recorder.recordConfigVersion(transaction, origin, draft);
    return version;
  }
}

/** The live record, if any, of a key that the edit may change. */
function checkedRecord(transaction: Transaction, edit: KeyEdit): KeyRecord | undefined {
  requireNamespace(transaction, edit.namespace);
  requireKeyName(edit.key);
  const live = liveRecord(transaction, edit);
  requireCondition(edit, edit.key, live?.version);
  return live;
}
