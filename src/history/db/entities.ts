import { EntitySchema } from 'typeorm';
import type { AuditRow, StreamRanges, TimelineRow, VersionRow } from './rows.js';

const key = { type: 'integer', primary: true } as const;
const integer = { type: 'integer' } as const;
const text = { type: 'text' } as const;
const salt = { type: 'text', nullable: true } as const;
const bytes = { type: 'blob', nullable: true } as const;

export const AuditEntity = new EntitySchema<AuditRow>({
  name: 'audit_entry',
  columns: {
    sequence: key,
    revision: integer,
    timeMs: integer,
    body: text,
    hash: text,
    beforeSalt: salt,
    afterSalt: salt,
    beforeValue: bytes,
    afterValue: bytes,
  },
  indices: [{ name: 'audit_by_revision', columns: ['revision'] }],
});

/** Clocks can step back, so time need not rise with the sequence number. */
export const SpanEntity = new EntitySchema<{ span: number; earliestMs: number; latestMs: number }>({
  name: 'audit_span',
  columns: { span: key, earliestMs: integer, latestMs: integer },
});

export const VersionEntity = new EntitySchema<VersionRow>({
  name: 'config_version',
  columns: {
    sequence: key,
    revision: integer,
    timeMs: integer,
    namespace: text,
    key: text,
    version: integer,
    body: text,
    salt,
    value: bytes,
  },
  indices: [
    { name: 'version_by_key', columns: ['namespace', 'key', 'version'] },
    { name: 'version_by_revision', columns: ['namespace', 'revision', 'key'] },
  ],
});

export const TimelineEntity = new EntitySchema<TimelineRow>({
  name: 'timeline_event',
  columns: { sequence: key, timeMs: integer, namespace: text, service: text, body: text },
  indices: [{ name: 'timeline_by_service', columns: ['namespace', 'service'] }],
});

/** One row: whose history the file holds, and which ranges of it. */
export const HoldingEntity = new EntitySchema<{ lineage: string; held: StreamRanges }>({
  name: 'holding',
  columns: { lineage: { ...text, primary: true }, held: { type: 'simple-json' } },
});

export const ENTITIES = [AuditEntity, SpanEntity, VersionEntity, TimelineEntity, HoldingEntity];
