import type { AuditFilter } from '../audit.schemas.js';
import type { Range } from '../ranges.js';
import type { ReadConnection } from './connection.js';
import { SPAN_ENTRIES, type AuditRow } from './rows.js';
import { conditionsOf, WINDOW_ENTRIES, windowTerm, type Scope } from './terms.js';

const IN_TIME = 'timeMs >= :fromMs AND timeMs < :toMs';
const IN_INDEX = 'audit_index MATCH :match AND audit_index.rowid BETWEEN :first AND :last';
const SCAN = `SELECT * FROM audit_entry WHERE sequence BETWEEN :first AND :last AND ${IN_TIME} ORDER BY sequence DESC`;
const MATCH = `SELECT entry.* FROM audit_index CROSS JOIN audit_entry entry ON entry.sequence = audit_index.rowid
  WHERE ${IN_INDEX} AND ${IN_TIME} ORDER BY audit_index.rowid DESC`;
const NEWEST = `SELECT rowid AS sequence FROM audit_index WHERE ${IN_INDEX} ORDER BY rowid DESC`;

/** A JavaScript number is bound as a float, and FTS5 seeks only by integers. */
const bounds = (first: number, last: number): object => ({ first: BigInt(first), last: BigInt(last) });

/** Newest first. */
export function* matchingRows(
  db: ReadConnection,
  within: Range,
  filter: AuditFilter,
  scopes: readonly Scope[],
): Generator<AuditRow> {
  const conditions = conditionsOf(filter, scopes);
  if (conditions === null) return;
  const fromMs = filter.from ? Date.parse(filter.from) : -Infinity;
  const toMs = filter.to ? Date.parse(filter.to) : Infinity;
  const ranges = [within];
  if (filter.from ?? filter.to) ranges.push(rangeOfTimes(db, fromMs, toMs));
  if (filter.revision) ranges.push(rangeOfRevision(db, Number(filter.revision)));
  const first = Math.max(...ranges.map((range) => range.first));
  let last = Math.min(...ranges.map((range) => range.last));

  const all = conditions.join(' AND ');
  let isByWindow = conditions.length > 1;
  while (last >= first) {
    const bottom = isByWindow ? Math.max(first, last - (last % WINDOW_ENTRIES)) : first;
    const match = isByWindow ? `${all} AND "${windowTerm(last)}"` : all;
    yield* db.iterate<AuditRow>(match ? MATCH : SCAN, { ...bounds(bottom, last), fromMs, toMs, match });
    last = leap(db, conditions, first, bottom - 1);
    isByWindow = bottom - last > WINDOW_ENTRIES;
  }
}

/**
 * No entry after the one returned meets all conditions. FTS5 steps through every term's list together, so many common
 * terms that seldom meet are slow. Usually two of them are to blame, and those two alone are quick to step through.
 */
function leap(db: ReadConnection, conditions: readonly string[], first: number, last: number): number {
  for (const [index, one] of conditions.entries()) {
    for (const other of conditions.slice(0, index)) {
      if (last < first) return last;
      const match = `${one} AND ${other}`;
      last = db.get<{ sequence: number }>(NEWEST, { ...bounds(first, last), match })?.sequence ?? first - 1;
    }
  }
  return last;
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
