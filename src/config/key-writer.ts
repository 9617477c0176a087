import { Injectable } from '@nestjs/common';
import type { Transaction, TreeView } from '#tree';
import { Problem } from '../core/problem.js';
import type { Origin } from '../core/znode-store.js';
import { AuditRecorder, type ConfigVersionDraft } from '../history/audit-recorder.js';
import { recordSecrecy } from '../secrets/secrecy.js';
import { requireCondition } from './conditions.js';
import { outdated, type EditsProposal, type PreparedEdit } from './edits.js';
import { noSuchKey, type KeyRef } from './key-names.js';
import {
  buryKey,
  liveRecord,
  removeTombstone,
  requireFreeName,
  tombstone,
  valuePathOf,
  writeKey,
  type KeyRecord,
  type VersionRecord,
} from './key-records.js';

/** A key's next version, checked and ready to be written. */
export interface NextVersion extends Pick<VersionRecord, 'format' | 'description' | 'size' | 'secret' | 'audience'> {
  readonly ref: KeyRef;
  readonly version: number;
  readonly value: Buffer | null;
  readonly live: KeyRecord | undefined;
}

function nextVersion(tree: TreeView, ref: KeyRef, edit: PreparedEdit): NextVersion {
  const { key, value, format, size } = edit;
  const live = liveRecord(tree, ref);
  requireCondition(edit, key, live?.version);
  if (!live && value === null) throw noSuchKey(ref);
  if (live?.canary) {
    const canary = live.canary.audience!.id;
    throw new Problem('conflict', `"${key}" is in the canary ${canary}; complete or abort that first`, { key, canary });
  }
  if (edit.inheritsFormat && format !== (live?.format ?? 'text')) throw outdated(`The format of "${key}" has changed`);
  const previous = live ?? tombstone(tree, ref);
  const version = (previous?.version ?? 0) + 1;
  const description = edit.description ?? live?.description ?? '';
  const secret = (edit.secret ?? previous?.secret) || undefined;
  return { ref, version, value, live, format, description, size, secret };
}

/** The versions that the edits would make, in their order. Throws if any one of them cannot be made. */
export function planVersions(tree: TreeView, { namespace, edits }: EditsProposal): NextVersion[] {
  const [leaving, arriving] = [new Set<string>(), new Set<string>()];
  for (const { key, value } of edits) (value === null ? leaving : arriving).add(key);
  return edits.map((edit) => {
    const next = nextVersion(tree, { namespace, key: edit.key }, edit);
    if (!next.live) requireFreeName(tree, next.ref, leaving, arriving);
    return next;
  });
}

/** Writes versions on the leader, each with its audit entry. */
@Injectable()
export class KeyWriter {
  constructor(private readonly recorder: AuditRecorder) {}

  write(transaction: Transaction, origin: Origin, versions: readonly NextVersion[], detail?: string): void {
    // Deletions go first, because they may free a name.
    const ordered = versions.toSorted((a, b) => Number(a.value !== null) - Number(b.value !== null));
    const drafts = ordered.map((next) => this.writeOne(transaction, origin, next, detail));
    this.recorder.recordConfigVersions(transaction, origin, drafts);
  }

  private writeOne(transaction: Transaction, origin: Origin, next: NextVersion, detail?: string): ConfigVersionDraft {
    const { ref, version, value, live, format, description, size, secret, audience } = next;
    const record: VersionRecord = {
      layout: 1,
      version,
      revision: transaction.zxid,
      timeMs: transaction.timeMs,
      actor: origin.actor,
      format,
      description,
      size,
      secret,
      audience,
    };
    recordSecrecy(transaction, this.recorder, origin, next);
    if (!live && version > 1) removeTombstone(transaction, ref);
    if (value === null) buryKey(transaction, ref, record, live!);
    else writeKey(transaction, ref, record, value, live);
    return {
      action: value === null ? 'config.delete' : audience ? 'config.canary' : 'config.publish',
      namespace: ref.namespace,
      key: ref.key,
      detail,
      valuePath: value === null ? null : valuePathOf(ref, record),
      version,
      replaces: live?.version ?? null,
      format,
      description,
      sealed: value === null ? undefined : secret,
      audience,
    };
  }
}
