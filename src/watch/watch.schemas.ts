import { z } from 'zod';
import { ReadQuery, Revision } from '../http/common.schemas.js';
import { Instance } from '../registry/registry.schemas.js';

const FILTERS_MAX = 100;

const Names = z.preprocess(
  (value) => (typeof value === 'string' ? [value] : value),
  z.array(z.string().max(512)).max(FILTERS_MAX).default([]),
);

export const WatchQuery = ReadQuery.extend({
  config: Names.describe('Keys that start with this text; empty for all. May be repeated.'),
  service: Names.describe('A service, or `*` for all. May be repeated.'),
});
export type WatchQuery = z.infer<typeof WatchQuery>;

export const WatchHeaders = z.object({
  'Last-Event-ID': z.string().optional().describe('Resume after the event with this id'),
});

export const WatchedKey = z.object({
  key: z.string(),
  version: z.int(),
  revision: Revision,
  deleted: z.literal(true).optional(),
  format: z.string().optional(),
  value: z.string().optional().describe('The value, if it is UTF-8'),
  valueBase64: z.string().optional().describe('The value, if it is not UTF-8'),
});
export type WatchedKey = z.infer<typeof WatchedKey>;

export const SnapshotEvent = z
  .object({
    revision: Revision,
    reason: z.enum(['new', 'unknown-id', 'too-old', 'access-changed']).describe('Why the stream starts over'),
    config: z.array(WatchedKey),
    services: z.array(z.object({ name: z.string(), instances: z.array(Instance) })),
  })
  .describe('The event `snapshot`: the whole present state, which replaces what the client holds');
export type SnapshotEvent = z.infer<typeof SnapshotEvent>;

export const WatchedInstance = z.object({
  service: z.string(),
  id: z.string(),
  instance: Instance.nullable().describe('Null if it is gone, or not fit for traffic'),
});
export type WatchedInstance = z.infer<typeof WatchedInstance>;

export const ChangeEvent = z
  .object({ revision: Revision, config: z.array(WatchedKey), instances: z.array(WatchedInstance) })
  .describe('The event `change`: all that one revision changed');
export type ChangeEvent = z.infer<typeof ChangeEvent>;

export const QuorumEvent = z
  .object({ present: z.boolean() })
  .describe('The event `quorum`, on a stale stream: the member has lost or regained its quorum');
export type QuorumEvent = z.infer<typeof QuorumEvent>;

export const EndEvent = z
  .object({ kind: z.string(), detail: z.string() })
  .describe('The event `end`: why the stream closes');
export type EndEvent = z.infer<typeof EndEvent>;

export const WatchEvent = z.union([SnapshotEvent, ChangeEvent, QuorumEvent, EndEvent]);
