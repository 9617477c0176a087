import { z } from 'zod';
import { ClientQuery } from '../config/client-query.js';
import { LayerName, ResolvedQuery, ResolvedSettings } from '../config/layers/layers.schemas.js';
import { ReadQuery, Revision } from '../http/common.schemas.js';
import { InstanceFilter } from '../registry/instance-filter.js';
import { Instance } from '../registry/registry.schemas.js';

const NAMES_MAX = 100;
const WAIT_SECONDS_MAX = 300;

const Names = z.preprocess(
  (value) => (typeof value === 'string' ? [value] : value),
  z.array(z.string().max(512)).max(NAMES_MAX).default([]),
);

export const WatchQuery = ReadQuery.extend({
  key: Names.describe('A key. May be repeated.'),
  config: Names.describe('Keys that start with this text; empty for all. May be repeated.'),
  application: LayerName.optional().describe("The application's resolved settings"),
  profiles: ResolvedQuery.shape.profiles,
  service: Names.describe('A service, or `*` for all. May be repeated.'),
  ...InstanceFilter.shape,
  ...ClientQuery.shape,
  secrets: z.string().optional().describe('Send the values of the secrets that the caller may read, and audit that'),
  after: z.string().optional().describe('Resume after this id, unless there is a `Last-Event-ID`'),
});
export type WatchQuery = z.infer<typeof WatchQuery>;

export const PollQuery = WatchQuery.extend({
  wait: z.coerce.number().min(0).max(WAIT_SECONDS_MAX).default(30).describe('How many seconds to wait for an event'),
});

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
  canary: z.string().optional().describe('The canary that this version belongs to'),
  secret: z.literal(true).optional().describe('There is no value unless the caller asked for secrets and may read it'),
  erased: z.literal(true).optional().describe('The value is gone for good'),
  problem: z.string().optional().describe('Why this member cannot open a secret that the caller may read'),
});
export type WatchedKey = z.infer<typeof WatchedKey>;

const Cause = z.object({ kind: z.string(), detail: z.string() });

const WatchedApplication = z
  .union([ResolvedSettings.omit({ revision: true }), z.object({ problem: Cause })])
  .describe("All of the application's settings, or why they cannot be resolved");

const ServiceList = z.object({ name: z.string(), instances: z.array(Instance) });

export const SnapshotEvent = z
  .object({
    revision: Revision,
    reason: z.enum(['new', 'unknown-id', 'too-old', 'access-changed']).describe('Why the stream starts over'),
    config: z.array(WatchedKey),
    services: z.array(ServiceList),
    application: WatchedApplication.optional(),
  })
  .describe('The event `snapshot`: the whole present state, which replaces what the client holds');
export type SnapshotEvent = z.infer<typeof SnapshotEvent>;

export const WatchedInstance = z.object({
  service: z.string(),
  id: z.string(),
  instance: Instance.nullable().describe('Null if it is gone, unfit for traffic, or no longer passes the filter'),
});
export type WatchedInstance = z.infer<typeof WatchedInstance>;

export const ChangeEvent = z
  .object({
    revision: Revision,
    config: z.array(WatchedKey),
    instances: z.array(WatchedInstance),
    services: z.array(ServiceList).optional().describe('The empty list of each service that lost its last instance'),
    application: WatchedApplication.optional(),
  })
  .describe('The event `change`: all that one revision changed');
export type ChangeEvent = z.infer<typeof ChangeEvent>;

export const QuorumEvent = z
  .object({ present: z.boolean() })
  .describe('The event `quorum`, on a stale stream: the member has lost or regained its quorum');
export type QuorumEvent = z.infer<typeof QuorumEvent>;

export const EndEvent = Cause.describe('The event `end`: why the stream closes');
export type EndEvent = z.infer<typeof EndEvent>;

export const WatchEvent = z.union([SnapshotEvent, ChangeEvent, QuorumEvent, EndEvent]);

export const Polled = z.object({
  events: z.array(z.object({ event: z.enum(['snapshot', 'change']), data: z.union([SnapshotEvent, ChangeEvent]) })),
  id: z.string().describe('The `after` of the next request'),
});
