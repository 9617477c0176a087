import { isUtf8 } from 'node:buffer';
import type { AuditEntry, AuditFilter, AuditPage, AuditValue } from '../audit.schemas.js';
import type { Range } from '../ranges.js';
import type { AuditBody, ValueSeal } from '../records.js';
import { asBuffer } from './bytes.js';
import type { ReadConnection } from './connection.js';
import { matchingRows } from './matching.js';
import type { AuditRow } from './rows.js';
import type { Scope } from './terms.js';

/** A page ends early once it is this large. It crosses the thread that runs consensus. */
const PAGE_BYTES_MAX = 2 ** 20;

export interface AuditSearch {
  readonly filter: AuditFilter;
  readonly scopes: readonly Scope[];
  readonly limit: number;
  /** Of a larger value, only the size is given. */
  readonly valueBytesMax: number;
}

export function searchAudit(db: ReadConnection, within: Range, search: AuditSearch): AuditPage {
  const { filter, scopes, limit, valueBytesMax } = search;
  const entries: AuditEntry[] = [];
  let bytes = 0;
  for (const row of matchingRows(db, within, filter, scopes)) {
    if (entries.length === limit || bytes > PAGE_BYTES_MAX) return { entries, next: entries.at(-1)?.sequence ?? null };
    const entry = entryOf(db, row, valueBytesMax);
    entries.push(entry);
    bytes += row.body.length + shownLength(entry.before) + shownLength(entry.after);
  }
  return { entries, next: null };
}

/** Oldest first, and without the values' bytes. */
export function auditWithin(db: ReadConnection, { first, last }: Range, limit: number): AuditEntry[] {
  const sql = 'SELECT body, hash FROM audit_entry WHERE sequence BETWEEN ? AND ? ORDER BY sequence LIMIT ?';
  return db.all<AuditRow>(sql, first, last, limit).map((row) => entryOf(db, row, -1));
}

const shownLength = (value: AuditValue | null): number => (value?.text ?? value?.base64 ?? '').length;

function entryOf(db: ReadConnection, row: AuditRow, bytesMax: number): AuditEntry {
  const body = JSON.parse(row.body) as AuditBody;
  const { actor, door, address, action, outcome, target, config } = body;
  const own = (seal: ValueSeal | undefined, bytes: Uint8Array | null): AuditValue | null =>
    seal ? valueOf(seal.size, seal.size > bytesMax ? null : bytes) : null;
  const versioned = (version: number | null): AuditValue | null =>
    version === null ? null : { version, ...versionValue(db, body, version, bytesMax) };
  return {
    sequence: String(body.sequence),
    revision: String(body.revision),
    time: new Date(body.timeMs).toISOString(),
    actor,
    token: body.token ?? null,
    door,
    address,
    action,
    outcome,
    target,
    before: config ? versioned(config.replaces) : own(body.before, row.beforeValue),
    after: config ? versioned(body.after ? config.version : null) : own(body.after, row.afterValue),
    version: config?.version ?? null,
    reason: body.reason ?? null,
    detail: body.detail ?? null,
    count: body.count ?? 1,
    hash: row.hash,
  };
}

function versionValue(db: ReadConnection, { target }: AuditBody, version: number, bytesMax: number): AuditValue {
  const row = db.get<{ size: number; value: Buffer | null }>(
    `SELECT length(value) AS size, iif(length(value) <= ?, value, NULL) AS value FROM config_version
     WHERE namespace = ? AND key = ? AND version = ?`,
    bytesMax,
    target.namespace,
    target.name,
    version,
  );
  return row ? valueOf(row.size, row.value) : { absent: 'trimmed' };
}

function valueOf(size: number, bytes: Uint8Array | null): AuditValue {
  if (!bytes) return { size, absent: 'too-large' };
  return isUtf8(bytes)
    ? { size, text: asBuffer(bytes).toString() }
    : { size, base64: asBuffer(bytes).toString('base64') };
}
