import { existsSync, renameSync } from 'node:fs';
import type { DataSource, EntityManager, EntitySchema } from 'typeorm';
import type { Erasure } from '../concealment.js';
import { covers, merged, type Range } from '../ranges.js';
import { hashOf, type AuditBody, type TimelineEvent } from '../records.js';
import { historyDataSource } from './data-source.js';
import { AuditEntity, ENTITIES, HoldingEntity, TimelineEntity, VersionEntity } from './entities.js';
import {
  SPAN_ENTRIES,
  type Arrival,
  type AuditRow,
  type KeyCut,
  type Rows,
  type Slice,
  type Stream,
  type StreamRanges,
} from './rows.js';
import { termsOf } from './terms.js';

const NOTHING: StreamRanges = { audit: [], timeline: [] };
const INSERT_ROWS_MAX = 25;
const DELETE_ROWS_MAX = 2000;

export interface Holding {
  readonly held: StreamRanges;
  /** Told once, when a file that could not be used was kept under another name. */
  readonly notice: string | null;
}

/** The only connection that writes. Its calls must not overlap. */
export class HistoryWriter {
  private lineage: string | null = null;
  private held = NOTHING;

  private constructor(
    private readonly source: DataSource,
    private readonly file: string,
    private notice: string | null,
  ) {}

  static async open(file: string, notice: string | null = null): Promise<HistoryWriter> {
    const source = historyDataSource(file);
    try {
      await source.initialize();
      await source.runMigrations();
      const [holding] = await source.manager.find(HoldingEntity);
      return Object.assign(new HistoryWriter(source, file, notice), holding);
    } catch (error) {
      if (source.isInitialized) await source.destroy();
      if (notice || !/^SQLITE_(NOTADB|CORRUPT)/.test((error as { code?: string }).code ?? '')) throw error;
      const aside = `${file}.damaged-${Date.now()}`;
      for (const end of ['-wal', '-shm', '']) if (existsSync(file + end)) renameSync(file + end, aside + end);
      return HistoryWriter.open(file, `${file} is damaged (${(error as Error).message}), and is kept as ${aside}`);
    }
  }

  /** Stores records from the log, but for those that it has already. Resolves once they are durable. */
  async append(lineage: string, arrivals: readonly Arrival[], events: readonly string[]): Promise<Holding> {
    await this.claim(lineage);
    const rows: Rows = { entries: [], versions: [], events: [] };
    for (const arrival of arrivals) addAuditRows(rows, arrival);
    for (const body of events) {
      const { sequence, timeMs, namespace, service } = JSON.parse(body) as TimelineEvent;
      rows.events.push({ sequence, timeMs, namespace, service, body });
    }
    const rangeOf = ({ sequence }: { sequence: number }): Range => ({ first: sequence, last: sequence });
    return this.store(rows, { audit: rows.entries.map(rangeOf), timeline: rows.events.map(rangeOf) });
  }

  /** Stores a slice from a peer, which the caller has checked. */
  adopt(slice: Slice): Promise<Holding> {
    return this.store(slice, { ...NOTHING, [slice.stream]: [slice] });
  }

  /** Deletes some of the rows up to `through`, so that new records never wait long. True once none is left. */
  async trimStream(stream: Stream, through: number): Promise<boolean> {
    const entity = stream === 'audit' ? AuditEntity : TimelineEntity;
    const oldest = await this.source.manager.minimum<{ sequence: number }>(entity, 'sequence');
    if (oldest === null || oldest > through) return true;
    const last = BigInt(Math.min(through, oldest + DELETE_ROWS_MAX));
    await this.source.transaction(async (manager) => {
      await manager.query(`DELETE FROM ${entity.options.name} WHERE sequence <= ?`, [last]);
      if (stream !== 'audit') return;
      await manager.query('DELETE FROM audit_index WHERE rowid <= ?', [last]);
      await manager.query(`DELETE FROM audit_span WHERE span < ? / ${SPAN_ENTRIES}`, [last]);
    });
    return false;
  }

  /** Like `trimStream`, for the versions of keys. */
  trimVersions(cuts: readonly KeyCut[]): Promise<boolean> {
    return this.source.transaction(async (manager) => {
      let room = DELETE_ROWS_MAX;
      for (const { namespace, key, version } of cuts) {
        const deleted = await manager.query<unknown[]>(
          'DELETE FROM config_version WHERE namespace = ? AND key = ? AND version <= ? RETURNING 1 LIMIT ?',
          [namespace, key, version, room],
        );
        room -= deleted.length;
        if (room === 0) return false;
      }
      return true;
    });
  }

  /**
   * Drops the values, and their salts, without which a digest cannot be tested against guesses. SQLite leaves copies of
   * a row in free pages, in the gaps of pages that it has rearranged and in the WAL, so the whole file is then rewritten.
   * `user_version` holds how many erasures that was done for, so a crash cannot skip it and a restart does not repeat it.
   */
  async eraseVersions(erasures: readonly Erasure[], count: number): Promise<void> {
    const { source } = this;
    await source.transaction(async (manager) => {
      for (const { namespace, key, versions } of erasures) {
        for (const { first, last } of versions) {
          const emptied = await manager.query<unknown[]>(
            `UPDATE config_version SET value = NULL, salt = NULL
             WHERE namespace = ? AND key = ? AND version BETWEEN ? AND ? AND salt IS NOT NULL RETURNING 1`,
            [namespace, key, first, last],
          );
          if (emptied.length > 0) await manager.query('PRAGMA user_version = 0');
        }
      }
    });
    const [done] = await source.query<{ user_version: number }[]>('PRAGMA user_version');
    if (done!.user_version >= count) return;
    await source.query('VACUUM');
    const [checkpoint] = await source.query<{ busy: number }[]>('PRAGMA wal_checkpoint(TRUNCATE)');
    if (checkpoint!.busy) throw new Error('a reader keeps the WAL from being emptied');
    await source.query(`PRAGMA user_version = ${count}`);
  }

  close(): Promise<void> {
    return this.source.destroy();
  }

  /** A file left over from another cluster has the same sequence numbers, so its rows would pass for ours. */
  private async claim(lineage: string): Promise<void> {
    if (this.lineage !== null && this.lineage !== lineage) {
      const aside = `${this.file}.foreign-${Date.now()}`;
      await this.source.query('VACUUM INTO ?', [aside]);
      await this.source.transaction(async (manager) => {
        for (const entity of ENTITIES) await manager.clear(entity.options.name);
        await manager.query(`INSERT INTO audit_index (audit_index) VALUES ('delete-all')`);
      });
      this.held = NOTHING;
      this.notice = `${this.file} held the history of another cluster, which is kept as ${aside}`;
    }
    this.lineage = lineage;
  }

  private async store(rows: Rows, ranges: StreamRanges): Promise<Holding> {
    const { audit, timeline } = this.held;
    const held = { audit: merged([...audit, ...ranges.audit]), timeline: merged([...timeline, ...ranges.timeline]) };
    if (JSON.stringify(held) !== JSON.stringify(this.held)) {
      await this.source.transaction(async (manager) => {
        const entries = unheld(rows.entries, audit);
        await insert(manager, AuditEntity, entries);
        await insert(manager, VersionEntity, unheld(rows.versions, audit));
        await insert(manager, TimelineEntity, unheld(rows.events, timeline));
        await index(manager, entries);
        await manager.upsert(HoldingEntity, { lineage: this.lineage as string, held }, ['lineage']);
      });
      this.held = held;
    }
    const { notice } = this;
    this.notice = null;
    return { held, notice };
  }
}

const unheld = <Row extends { sequence: number }>(rows: Row[], held: readonly Range[]): Row[] =>
  rows.filter(({ sequence }) => !covers(held, sequence));

function addAuditRows(rows: Rows, { body, before, after }: Arrival): void {
  const { sequence, revision, timeMs, target, config } = JSON.parse(body) as AuditBody;
  const own = config ? undefined : after;
  rows.entries.push({
    sequence,
    revision,
    timeMs,
    body,
    hash: hashOf(body),
    beforeSalt: before?.salt ?? null,
    beforeValue: before?.bytes ?? null,
    afterSalt: own?.salt ?? null,
    afterValue: own?.bytes ?? null,
  });
  if (!config) return;
  rows.versions.push({
    sequence,
    revision,
    timeMs,
    body,
    namespace: target.namespace as string,
    key: target.name,
    version: config.version,
    salt: after?.salt ?? null,
    value: after?.bytes ?? null,
  });
}

/**
 * TypeORM's insert builder takes longer than SQLite does to store the rows, so the statement is made from the entity.
 * It replaces, because a row that is there although its range is not held was not put there by this writer.
 */
async function insert<Row>(manager: EntityManager, { options }: EntitySchema<Row>, rows: Row[]): Promise<void> {
  const columns = Object.keys(options.columns) as (keyof Row & string)[];
  const tuple = `(${columns.map(() => '?').join()})`;
  for (let at = 0; at < rows.length; at += INSERT_ROWS_MAX) {
    const chunk = rows.slice(at, at + INSERT_ROWS_MAX);
    const values: unknown[] = [];
    for (const row of chunk) for (const column of columns) values.push(row[column]);
    await manager.query(
      `REPLACE INTO ${options.name} (${columns.join()}) VALUES ${chunk.map(() => tuple).join()}`,
      values,
    );
  }
}

async function index(manager: EntityManager, entries: readonly AuditRow[]): Promise<void> {
  if (entries.length === 0) return;
  const items = entries.map(({ sequence, body }) => [sequence, termsOf(JSON.parse(body) as AuditBody)]);
  await manager.query('INSERT INTO audit_index (rowid, terms) SELECT value ->> 0, value ->> 1 FROM json_each(?)', [
    JSON.stringify(items),
  ]);
  await manager.query(
    `INSERT INTO audit_span (span, earliestMs, latestMs)
     SELECT sequence / ${SPAN_ENTRIES}, min(timeMs), max(timeMs) FROM audit_entry WHERE sequence BETWEEN ? AND ? GROUP BY 1
     ON CONFLICT DO UPDATE SET earliestMs = min(earliestMs, excluded.earliestMs), latestMs = max(latestMs, excluded.latestMs)`,
    [entries[0]?.sequence, entries.at(-1)?.sequence],
  );
}
