import { isUtf8 } from 'node:buffer';
import type { AuditEntry, AuditFilter, AuditPage, AuditValue } from '../audit.schemas.js';
import type { Range } from '../ranges.js';
import type { AuditBody, ValueSeal } from '../records.js';
import { asBuffer } from './bytes.js';
import type { ReadConnection } from './connection.js';
import { SPAN_ENTRIES, type AuditRow } from './rows.js';
import { matchOf, type Scope } from './terms.js';

/** A page ends early once it is this large. It crosses the thread that runs consensus. */
const PAGE_BYTES_MAX = 2 ** 20;

export interface AuditSearch {
  readonly filter: AuditFilter;
  readonly scopes: readonly Scope[];
  readonly limit: number;
  /** Of a larger value, only the size is given. */
  readonly valueBytesMax: number;
}

const SCAN = `SELECT * FROM audit_entry
  WHERE sequence BETWEEN :first AND :last AND timeMs >= :fromMs AND timeMs < :toMs ORDER BY sequence DESC`;

const MATCH = `SELECT entry.* FROM audit_index CROSS JOIN audit_entry entry ON entry.sequence = audit_index.rowid
  WHERE audit_index MATCH :match AND audit_index.rowid BETWEEN :first AND :last
    AND timeMs >= :fromMs AND timeMs < :toMs ORDER BY audit_index.rowid DESC`;

export function searchAudit(db: ReadConnection, within: Range, search: AuditSearch): AuditPage {
  const { filter, scopes, limit, valueBytesMax } = search;
  const match = matchOf(filter, scopes);
  const fromMs = filter.from ? Date.parse(filter.from) : -Infinity;
  const toMs = filter.to ? Date.parse(filter.to) : Infinity;
  const ranges = [within];
  if (filter.from ?? filter.to) ranges.push(rangeOfTimes(db, fromMs, toMs));
  if (filter.revision) ranges.push(rangeOfRevision(db, Number(filter.revision)));
  // A JavaScript number is bound as a float, and FTS5 seeks only by integers.
  const first = BigInt(Math.max(...ranges.map((range) => range.first)));
  const last = BigInt(Math.min(...ranges.map((range) => range.last)));

  const entries: AuditEntry[] = [];
  let bytes = 0;
  if (match === null || first > last) return { entries, next: null };
  for (const row of db.iterate<AuditRow>(match ? MATCH : SCAN, { first, last, fromMs, toMs, match })) {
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

function rangeOfTimes(db: ReadConnection, fromMs: number, toMs: number): Range {
  return db.get(
    `SELECT ifnull(min(span) * ${SPAN_ENTRIES}, 1) AS first, ifnull((max(span) + 1) * ${SPAN_ENTRIES} - 1, 0) AS last
     FROM audit_span WHERE latestMs >= ? AND earliestMs < ?`,
    fromMs,
    toMs,
  ) as Range;
}

function rangeOfRevision(db: ReadConnection, revision: number): Range {
  return db.get(
    'SELECT ifnull(min(sequence), 1) AS first, ifnull(max(sequence), 0) AS last FROM audit_entry WHERE revision = ?',
    revision,
  ) as Range;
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
