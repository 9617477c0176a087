import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { Transaction } from '#tree';
import { Problem } from '../core/problem.js';
import type { Origin } from '../core/znode-store.js';
import type { AuditTarget } from './audit.schemas.js';
import { HistoryFeed } from './feed.js';
import {
  AUDIT_TOPIC,
  digestOf,
  encodeAuditNote,
  hashOf,
  TIMELINE_TOPIC,
  type AuditBody,
  type CarriedValue,
  type ConfigFacts,
  type InstanceEvent,
  type TimelineEvent,
  type ValueSeal,
} from './records.js';
import { auditHead, timelineHead, type Link } from './tree-state.js';

/** Of a larger value that is no config version, an entry keeps only the size and the digest. */
export const ENTRY_VALUE_BYTES_MAX = 64 * 1024;

export interface AuditDraft {
  /** `family.verb`, such as `token.create`. */
  readonly action: string;
  /** Decides who may see the entry. */
  readonly target: AuditTarget;
  /** Bytes are kept as they are and any other object as JSON. Leave out passwords, tokens and their hashes. */
  readonly before?: object | null;
  readonly after?: object | null;
  /** Keeps only the sizes and digests of `before` and `after`. */
  readonly digestsOnly?: boolean;
  readonly outcome?: AuditBody['outcome'];
  readonly detail?: string;
  readonly count?: number;
}

export interface ConfigVersionDraft extends ConfigFacts {
  readonly action: string;
  readonly namespace: string;
  readonly key: string;
  readonly detail?: string | undefined;
  /**
   * A node that holds exactly the value when the transaction ends; null for a deletion. Members take the bytes from
   * there, which spares the log another copy.
   */
  readonly valuePath: string | null;
}

interface Sealed {
  readonly seal: ValueSeal;
  readonly carried?: CarriedValue;
}

/** Finishes history records on the leader, inside the transaction that they describe. */
@Injectable()
export class AuditRecorder {
  constructor(private readonly feed: HistoryFeed) {}

  /** Throws `throttled` while the database is far behind, unless the cluster acts by itself or the command is essential. */
  record(transaction: Transaction, origin: Origin, draft: AuditDraft): void {
    const bytesMax = draft.digestsOnly ? 0 : ENTRY_VALUE_BYTES_MAX;
    const [before, after] = [sealInline(draft.before, bytesMax), sealInline(draft.after, bytesMax)];
    auditHead.write(transaction, this.append(transaction, auditHead.read(transaction), origin, draft, before, after));
  }

  /** Records config versions together with their audit entries. Call it after each value is put at its `valuePath`. */
  recordConfigVersions(transaction: Transaction, origin: Origin, drafts: readonly ConfigVersionDraft[]): void {
    let head = auditHead.read(transaction);
    for (const { action, namespace, key, detail, valuePath, ...facts } of drafts) {
      const target = { kind: 'config', namespace, name: key } as const;
      const after = valuePath === null ? undefined : sealNode(transaction, valuePath);
      head = this.append(transaction, head, origin, { action, target, detail }, undefined, after, facts);
    }
    auditHead.write(transaction, head);
  }

  recordInstanceEvent(transaction: Transaction, { actor, door }: Origin, event: InstanceEvent): void {
    const sequence = timelineHead.read(transaction) + 1;
    const { zxid: revision, timeMs } = transaction;
    const record: TimelineEvent = { format: 1, sequence, revision, timeMs, actor, door, ...event };
    timelineHead.write(transaction, sequence);
    transaction.note(TIMELINE_TOPIC, JSON.stringify(record));
  }

  /** Returns the chain's new head, for the caller to store. */
  private append(
    transaction: Transaction,
    head: Link,
    { actor, token, door, address, reason, essential }: Origin,
    { action, outcome = 'done', target, detail, count }: AuditDraft,
    before?: Sealed,
    after?: Sealed,
    config?: ConfigFacts,
  ): Link {
    if (door !== 'system' && !essential && this.feed.isBehind) {
      throw new Problem('throttled', 'the audit history is behind, so audited changes are refused until it catches up');
    }
    const sequence = head.sequence + 1;
    const body = JSON.stringify({
      format: 1,
      sequence,
      previous: head.hash,
      revision: transaction.zxid,
      timeMs: transaction.timeMs,
      actor,
      token,
      door,
      address,
      reason,
      action,
      outcome,
      target: { kind: target.kind, namespace: target.namespace, name: target.name },
      detail,
      count,
      before: before?.seal,
      after: after?.seal,
      config,
    } satisfies AuditBody);
    transaction.note(AUDIT_TOPIC, encodeAuditNote(body, { before: before?.carried, after: after?.carried }));
    return { sequence, hash: hashOf(body) };
  }
}

function sealInline(value: object | null | undefined, bytesMax: number): Sealed | undefined {
  if (!value) return undefined;
  const bytes = Buffer.isBuffer(value) ? value : Buffer.from(JSON.stringify(value));
  const salt = randomUUID();
  const seal = { size: bytes.length, digest: digestOf(salt, bytes) };
  if (bytes.length > bytesMax) return { seal: { ...seal, omitted: true } };
  return { seal, carried: { salt, base64: bytes.toString('base64') } };
}

function sealNode(transaction: Transaction, path: string): Sealed {
  const node = transaction.get(path);
  if (!node) throw new Error(`a config version names ${path} as its value, but there is no such node`);
  const salt = randomUUID();
  return { seal: { size: node.data.length, digest: digestOf(salt, node.data) }, carried: { salt, path } };
}
