import { z } from 'zod';
import { ReadQuery, Revision, WriteQuery, Written } from '../http/common.schemas.js';
import { InstanceFilter } from './instance-filter.js';

export const DEFAULT_WEIGHT = 1;
export const DEFAULT_TTL_MS = 15_000;
export const Port = z.int().min(1).max(65_535);
export const Weight = z.number().min(0).max(10_000);

const METADATA_ENTRIES_MAX = 128;
const TAGS_MAX = 64;
export const ADDRESS_LENGTH_MAX = 255;
export const REGISTRATION_BYTES_MAX = 16 * 1024;

export const ServicePath = z.object({ namespace: z.string(), service: z.string() });
export type ServicePath = z.infer<typeof ServicePath>;

export const InstancePath = ServicePath.extend({ id: z.string().describe('Unique within the service') });
export type InstancePath = z.infer<typeof InstancePath>;

export const Address = z
  .string()
  .max(ADDRESS_LENGTH_MAX)
  .regex(
    /^(?:[\w.-]+|[\da-f.]*:[\da-f.]*:[\da-f:.]*(?:%[\w.-]+)?)$/i,
    'must be a host name or an IP address, with no scheme, port or brackets',
  );

export const Ttl = z.int().min(2000).max(3_600_000);
export const SessionName = z.string().regex(/^[1-9]\d{0,15}$/, 'must be the id of a session, as a string');

const probeTiming = {
  port: Port.optional().describe("Another port of the instance's address"),
  intervalMs: z.int().min(500).max(3_600_000).default(10_000),
  timeoutMs: z.int().min(100).max(10_000).default(2000),
  rise: z.int().min(1).max(100).default(2).describe('Passes in a row that bring a failing instance back'),
  fall: z.int().min(1).max(100).default(3).describe('Failures in a row that make an instance failing'),
};

export const Probe = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('tcp'), ...probeTiming }),
  z.strictObject({
    type: z.enum(['http', 'https']),
    path: z
      .string()
      .max(1024)
      .regex(/^\/[!-~]*$/, 'must start with a slash, and be percent-encoded')
      .default('/'),
    ...probeTiming,
  }),
]);
export type Probe = z.infer<typeof Probe>;

const ReportedStatus = z.enum(['up', 'starting', 'down', 'out-of-service']);
export type ReportedStatus = z.infer<typeof ReportedStatus>;

const Label = z.string().min(1).max(255);
const Tag = Label.regex(/^[^\s,]*$/, 'must hold no space or comma');

/** Metadata names that start like this are Zabra's own. */
export const RESERVED_PREFIX = 'zabra.';

/** The metadata entry in which Spring and other ZooKeeper clients find each of these fields. */
export const ENTRY_OF_FIELD = { zone: 'zone', version: 'version', tags: 'tags', status: 'instance_status' } as const;
export const OPTIONAL_FIELDS = Object.keys(ENTRY_OF_FIELD) as (keyof typeof ENTRY_OF_FIELD)[];

/** In a metadata entry, whichever door it came through. */
export const LISTED_TAGS_MAX = 256;

/** It stops a little past the most that there may be. */
export function tagsIn(metadata: Record<string, string>): string[] | undefined {
  const text = metadata.tags ?? metadata['dubbo.tag'];
  return text?.split(/[\s,]+/, LISTED_TAGS_MAX + 2).filter(Boolean);
}

export const listsTooManyTags = (metadata: Record<string, string>): boolean =>
  (tagsIn(metadata)?.length ?? 0) > LISTED_TAGS_MAX;

const DescriptionFields = z.strictObject({
  address: Address,
  port: Port,
  secure: z.boolean().default(false).describe('The port speaks TLS'),
  weight: Weight.default(DEFAULT_WEIGHT),
  tags: z.array(Tag).max(TAGS_MAX).optional(),
  zone: Label.optional(),
  version: Label.optional(),
  status: ReportedStatus.optional().describe('Only `up`, the default, is fit for traffic'),
  probe: Probe.optional().describe("In place of the service's"),
  metadata: z.record(z.string(), z.string()).default({}),
});

/** What an instance says of itself. */
export type Description = z.infer<typeof DescriptionFields>;

function checkMetadata(description: Description, context: z.RefinementCtx): void {
  const refuse = (message: string): void => context.addIssue({ code: 'custom', path: ['metadata'], message });
  const names = Object.keys(description.metadata);
  if (names.length > METADATA_ENTRIES_MAX) refuse(`must have at most ${METADATA_ENTRIES_MAX} entries`);
  if (listsTooManyTags(description.metadata)) refuse(`must list at most ${LISTED_TAGS_MAX} tags`);
  if (names.includes('weight')) refuse('must not hold "weight"; use the field of that name');
  if (names.some((name) => name.startsWith(RESERVED_PREFIX))) refuse(`no name may start with "${RESERVED_PREFIX}"`);
  for (const field of OPTIONAL_FIELDS) {
    if (description[field] === undefined || !names.includes(ENTRY_OF_FIELD[field])) continue;
    refuse(`must not hold "${ENTRY_OF_FIELD[field]}" when the field "${field}" is set`);
  }
}

export const Registration = DescriptionFields.extend({
  ttlMs: Ttl.optional().describe(`It is removed after this long without a repeat; ${DEFAULT_TTL_MS} by default`),
  session: SessionName.optional().describe('It lives by this session'),
  persistent: z.boolean().optional().describe('It stays until it is deregistered'),
})
  .superRefine(checkMetadata)
  .refine(
    ({ ttlMs, session, persistent }) => [ttlMs, session, persistent].filter(Boolean).length <= 1,
    'must have only one of "ttlMs", "session" and "persistent"',
  );
export type Registration = z.infer<typeof Registration>;

/** For a request that registers several. */
export const NamedDescription = DescriptionFields.extend(InstancePath.shape)
  .superRefine(checkMetadata)
  .refine(
    ({ metadata }) => new TextEncoder().encode(JSON.stringify(metadata)).length <= REGISTRATION_BYTES_MAX,
    `must have at most ${REGISTRATION_BYTES_MAX} bytes of metadata`,
  );
export type NamedDescription = z.infer<typeof NamedDescription>;

export const Registered = Written.extend({
  outcome: z.enum(['registered', 'updated', 'renewed']).describe('`renewed` is a heartbeat, which writes nothing'),
  ttlMs: z.int().nullable().describe('Null for a persistent instance'),
});
export type Registered = z.infer<typeof Registered>;

export const DeregisterQuery = WriteQuery.extend({
  session: SessionName.optional().describe('Only if it still lives by this session'),
});
export type DeregisterQuery = z.infer<typeof DeregisterQuery>;

export const Instance = z.object({
  id: z.string(),
  address: z.string(),
  port: z.int(),
  secure: z.boolean().describe('The port speaks TLS'),
  weight: z.number().describe("An operator's, or else its own"),
  tags: z.array(z.string()),
  zone: z.string().nullable(),
  version: z.string().nullable(),
  metadata: z.record(z.string(), z.string()),
  status: z
    .enum([...ReportedStatus.options, 'failing'])
    .describe('`up` is fit for traffic, and so is `failing` while the service is protected'),
  drained: z.boolean().describe('An operator has taken it out of service'),
  source: z.enum(['http', 'zookeeper', 'dubbo']),
  registeredAt: z.iso.datetime(),
  ttlMs: z.int().nullable().describe("Its session's timeout; null for an instance that lives by no session"),
  probe: Probe.optional().describe('Its own, if it has one'),
});
export type Instance = z.infer<typeof Instance>;
export type Endpoint = Pick<Instance, 'address' | 'port'>;

export const InstanceQuery = ReadQuery.extend({
  all: z.string().optional().describe('Also list the instances that are not fit for traffic'),
  ...InstanceFilter.shape,
});

export const InstanceList = z.object({
  revision: Revision,
  instances: z.array(Instance).describe('In order of id'),
  unreadable: z.array(z.object({ id: z.string(), problem: z.string() })).describe('Znodes that describe no instance'),
});
export type InstanceList = z.infer<typeof InstanceList>;

export const ServiceSummary = z.object({
  name: z.string(),
  instances: z.int(),
  fit: z.int().describe('How many of the instances are fit for traffic'),
  unreadable: z.int(),
  protected: z.boolean().describe('So few pass their probes that the failing ones count as fit'),
});
export type ServiceSummary = z.infer<typeof ServiceSummary>;

export const ServiceList = z.object({
  revision: Revision,
  services: z.array(ServiceSummary).describe('In name order'),
});
export type ServiceList = z.infer<typeof ServiceList>;

export const ConsumerList = z.object({
  revision: Revision,
  consumers: z.array(z.object({ application: z.string().nullable(), address: z.string() })),
});
export type ConsumerList = z.infer<typeof ConsumerList>;

export const TimelineQuery = ReadQuery.extend({
  instance: z.string().optional().describe('Only the events of the instance with this id'),
  before: z.coerce.number().int().positive().optional().describe('The `next` of the page before'),
  limit: z.coerce.number().int().min(1).max(1000).default(100),
});
export type TimelineQuery = z.infer<typeof TimelineQuery>;

export const TimelinePage = z.object({
  events: z
    .array(
      z.object({
        sequence: z.string(),
        revision: Revision,
        time: z.iso.datetime(),
        instance: z.string(),
        address: z.string().nullable(),
        port: z.int().nullable(),
        event: z.enum(['joined', 'changed', 'left']),
        cause: z.string(),
        actor: z.string(),
        door: z.string(),
      }),
    )
    .describe('Newest first'),
  next: z.string().nullable(),
});
export type TimelinePage = z.infer<typeof TimelinePage>;
