import type { TimelineQuery } from '../history.js';
import type { TimelineEvent } from '../records.js';
import type { Range } from '../ranges.js';
import type { ReadConnection } from './connection.js';
import type { Slice, Stream, TimelineRow } from './rows.js';

const SLICE_ROWS_MAX = 1000;
const SLICE_BYTES_MAX = 2 * 2 ** 20;

const TABLES = { audit: 'audit_entry', timeline: 'timeline_event' } as const;
const WITHIN = 'WHERE sequence BETWEEN :first AND :last';

const SIZES = {
  audit: `SELECT sequence, octet_length(body) + ifnull(length(beforeValue), 0) + ifnull(length(afterValue), 0) AS bytes
    FROM audit_entry ${WITHIN}
    UNION ALL SELECT sequence, octet_length(body) + ifnull(length(value), 0) FROM config_version ${WITHIN}`,
  timeline: `SELECT sequence, octet_length(body) AS bytes FROM timeline_event ${WITHIN}`,
} as const;

/** As much of the newest end of `range` as fits one message. */
export function readSlice(db: ReadConnection, stream: Stream, range: Range): Slice {
  const { last } = range;
  let { first } = range;
  let [rows, total] = [0, 0];
  for (const row of db.iterate<{ sequence: number; bytes: number }>(`${SIZES[stream]} ORDER BY 1 DESC`, range)) {
    total += row.bytes;
    if (++rows < SLICE_ROWS_MAX && total < SLICE_BYTES_MAX) continue;
    first = row.sequence;
    break;
  }
  const rowsOf = <Row>(table: string, owner: Stream): Row[] =>
    owner === stream ? db.all(`SELECT * FROM ${table} ${WITHIN} ORDER BY sequence`, { first, last }) : [];
  return {
    stream,
    first,
    last,
    entries: rowsOf('audit_entry', 'audit'),
    versions: rowsOf('config_version', 'audit'),
    events: rowsOf('timeline_event', 'timeline'),
  };
}

export function timelineWithin(db: ReadConnection, range: Range, limit: number): TimelineEvent[] {
  return db
    .all<TimelineRow>(`SELECT body FROM timeline_event ${WITHIN} ORDER BY sequence LIMIT :limit`, { ...range, limit })
    .map(({ body }) => JSON.parse(body) as TimelineEvent);
}

/** Newest first. */
export function timelineOf(db: ReadConnection, range: Range, query: TimelineQuery): TimelineEvent[] {
  const { namespace, service, instance = null, limit } = query;
  const sql = `SELECT body FROM timeline_event ${WITHIN} AND namespace = :namespace AND service = :service
    AND (:instance IS NULL OR body ->> 'instance' = :instance) ORDER BY sequence DESC LIMIT :limit`;
  return db
    .all<TimelineRow>(sql, { ...range, namespace, service, instance, limit })
    .map(({ body }) => JSON.parse(body) as TimelineEvent);
}

/** The first record in `range` that is not older than `timeMs`, or one past the range. */
export function firstSince(db: ReadConnection, stream: Stream, range: Range, timeMs: number): number {
  const sql = `SELECT sequence FROM ${TABLES[stream]} ${WITHIN} AND timeMs >= :timeMs ORDER BY sequence`;
  return db.get<{ sequence: number }>(sql, { ...range, timeMs })?.sequence ?? range.last + 1;
}

/** The hash that an entry names for the one before it. */
export function hashBefore(db: ReadConnection, sequence: number): string | null {
  const sql = `SELECT body ->> 'previous' AS previous FROM audit_entry WHERE sequence = ?`;
  return db.get<{ previous: string }>(sql, sequence)?.previous ?? null;
}
