import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import type { Caller } from '../../auth/index.js';
import { ConfigIndex } from '../../config/config-index.js';
import { noSuchKey, requireKeyName, type KeyRef } from '../../config/key-names.js';
import { latestVersion } from '../../config/key-records.js';
import { Problem } from '../../core/problem.js';
import { ZnodeStore } from '../../core/znode-store.js';
import { keySubject } from '../items.js';
import type { Reports } from './clients.schemas.js';

const BOOK_BYTES_MAX = 64 * 1024 * 1024;
/** About what a report takes in memory, its text aside. */
const REPORT_BYTES = 300;
const REASON_LENGTH_MAX = 500;

export type Verdict = readonly [version: number, outcome: 'took' | 'rejected', reason: string | null, timeMs: number];

export interface Report {
  readonly subject: string;
  readonly client: string;
  readonly account: string;
  readonly address: string | null;
  readonly verdict: Verdict;
}

/** A copy, because a slice of a string keeps all of it alive. */
const clip = (reason: string): string => Buffer.from(reason.slice(0, REASON_LENGTH_MAX)).toString();

/** What clients have told this member: each one's latest word on each key. It is only in memory; the oldest go first. */
@Injectable()
export class ReportBook {
  private readonly bySubject = new Map<string, Set<Report>>();
  private readonly reports = new LRUCache<string, Report>({
    maxSize: BOOK_BYTES_MAX,
    sizeCalculation: ({ verdict: [, , reason] }, name) => REPORT_BYTES + 2 * (name.length + (reason?.length ?? 0)),
    dispose: (report) => {
      const reports = this.bySubject.get(report.subject)!;
      reports.delete(report);
      if (reports.size === 0) this.bySubject.delete(report.subject);
    },
  });

  constructor(
    private readonly store: ZnodeStore,
    private readonly index: ConfigIndex,
  ) {}

  /** All of them or none. A client is known by its account too, so none can speak for another account's. */
  async file(namespace: string, { client, reports }: Reports, caller: Caller): Promise<void> {
    for (const { key } of reports) {
      requireKeyName(key);
      caller.require('config:read', { namespace, name: key });
    }
    const findUnknown = (): Reports['reports'][number] | undefined =>
      reports.find(({ key, version }) => version > this.latestVersion({ namespace, key }));
    if (findUnknown()) {
      // The client may have had the version from a member that is ahead of this one.
      await this.store.confirm();
      const unknown = findUnknown();
      if (unknown) throw this.noSuchVersion({ namespace, key: unknown.key }, unknown.version);
    }
    const { actor: account, address } = caller.origin;
    for (const { key, version, outcome, reason } of reports) {
      const verdict: Verdict = [version, outcome, reason === undefined ? null : clip(reason), Date.now()];
      this.keep({ subject: keySubject(namespace, key), client, account, address, verdict });
    }
  }

  /** A live set. */
  about({ namespace, key }: KeyRef): Iterable<Report> {
    return this.bySubject.get(keySubject(namespace, key)) ?? [];
  }

  private keep(report: Report): void {
    const { subject, account, client, verdict } = report;
    const name = `${subject}${account}\0${client}`;
    // Requests can overtake each other.
    if ((this.reports.peek(name)?.verdict[0] ?? 0) > verdict[0]) return;
    this.reports.set(name, report);
    this.bySubject.set(subject, (this.bySubject.get(subject) ?? new Set<Report>()).add(report));
  }

  private latestVersion(ref: KeyRef): number {
    const record = this.index.record(ref);
    return (record?.canary ?? record)?.version ?? latestVersion(this.store.tree, ref);
  }

  private noSuchVersion(ref: KeyRef, version: number): Problem {
    const latest = this.latestVersion(ref);
    if (latest === 0) return noSuchKey(ref);
    return new Problem('not-found', `Version ${version} of "${ref.key}" does not exist; the latest is ${latest}`);
  }
}
