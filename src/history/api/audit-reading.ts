import { Readable } from 'node:stream';
import { Injectable } from '@nestjs/common';
import type { Caller } from '../../auth/index.js';
import { Problem } from '../../core/problem.js';
import { ZnodeStore, type Command } from '../../core/znode-store.js';
import { AuditRecorder } from '../audit-recorder.js';
import type { AuditEntry, AuditExportQuery, AuditFilter, AuditPage, AuditQuery } from '../audit.schemas.js';
import { HistoryQueries } from '../queries.js';
import type { Range } from '../ranges.js';
import { HISTORY_TARGET } from '../records.js';
import { exportFormat } from './audit-export.js';

const PAGE_VALUE_BYTES_MAX = 16 * 1024;
const EXPORT_PAGE_ENTRIES = 500;

interface Export {
  readonly query: AuditExportQuery;
  readonly byAdministrator: boolean;
}

const below = (before: string | null | undefined): Partial<Range> => (before ? { last: Number(before) - 1 } : {});

/** The audit history as one caller may see it. */
@Injectable()
export class AuditReading {
  private readonly recordExport: Command<Export, void>;

  constructor(
    private readonly queries: HistoryQueries,
    store: ZnodeStore,
    recorder: AuditRecorder,
  ) {
    this.recordExport = store.command(
      'history.export',
      (transaction, { query }, origin) =>
        recorder.record(transaction, origin, {
          action: 'audit.export',
          target: HISTORY_TARGET,
          detail: JSON.stringify(query),
        }),
      // Saving the history comes before trimming it to free room.
      { essential: ({ byAdministrator }) => byAdministrator },
    );
  }

  page(caller: Caller, { before, limit, ...filter }: AuditQuery): Promise<AuditPage> {
    return this.search(caller, filter, below(before), limit, PAGE_VALUE_BYTES_MAX);
  }

  async entry(caller: Caller, sequence: number): Promise<AuditEntry> {
    const [entry] = (await this.search(caller, {}, { first: sequence, last: sequence }, 1)).entries;
    if (!entry) throw new Problem('not-found', `Audit entry ${sequence} does not exist, or is outside your grants`);
    return entry;
  }

  /** The first page is read before anything is sent, so that a failure there is a proper error. */
  async export(caller: Caller, query: AuditExportQuery): Promise<{ contentType: string; body: Readable }> {
    const { format: name, ...filter } = query;
    const format = await exportFormat(name);
    const read = (before?: string): Promise<AuditPage> =>
      this.search(caller, filter, below(before), EXPORT_PAGE_ENTRIES);
    let page = await read();
    // With a key, a repeat would get the entries again and leave no record.
    const origin = { ...caller.origin, idempotencyKey: undefined };
    await this.recordExport({ query, byAdministrator: caller.may('access:manage') }, origin);
    async function* chunks(): AsyncGenerator<string> {
      yield format.start + format.lines(page.entries);
      while (page.next !== null) {
        page = await read(page.next);
        yield format.lines(page.entries);
      }
    }
    return { contentType: format.contentType, body: Readable.from(chunks(), { objectMode: false }) };
  }

  /** Grants are read for each page, so that an export breaks off when they are revoked. */
  private search(
    caller: Caller,
    filter: AuditFilter,
    among: Partial<Range>,
    limit: number,
    valueBytesMax = Infinity,
  ): Promise<AuditPage> {
    caller.require('audit:read', { partly: true });
    return this.queries.searchAudit({ filter, scopes: caller.auditScopes(), limit, valueBytesMax }, among);
  }
}
