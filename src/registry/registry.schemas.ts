import { z } from 'zod';
import { ReadQuery, Revision, Written } from '../http/common.schemas.js';

export const DEFAULT_WEIGHT = 1;
export const Port = z.int().min(1).max(65_535);
export const Weight = z.number().min(0).max(10_000);

const METADATA_ENTRIES_MAX = 128;
export const REGISTRATION_BYTES_MAX = 16 * 1024;

export const ServicePath = z.object({ namespace: z.string(), service: z.string() });
export type ServicePath = z.infer<typeof ServicePath>;

export const InstancePath = ServicePath.extend({ id: z.string().describe('Unique within the service') });
export type InstancePath = z.infer<typeof InstancePath>;

export const Registration = z.strictObject({
  address: z
    .string()
    .max(255)
    .regex(
      /^(?:[\w.-]+|[\da-f.]*:[\da-f.]*:[\da-f:.]*(?:%[\w.-]+)?)$/i,
      'must be a host name or an IP address, with no scheme, port or brackets',
    ),
  port: Port,
  ttlMs: z
    .int()
    .min(2000)
    .max(3_600_000)
    .default(15_000)
    .describe('The instance is removed after this long without a repeat'),
  weight: Weight.default(DEFAULT_WEIGHT),
  metadata: z
    .record(z.string(), z.string())
    .refine(
      (metadata) => Object.keys(metadata).length <= METADATA_ENTRIES_MAX,
      `must have at most ${METADATA_ENTRIES_MAX} entries`,
    )
    .refine((metadata) => !Object.hasOwn(metadata, 'weight'), 'must not hold "weight"; use the field of that name')
    .default({}),
});
export type Registration = z.infer<typeof Registration>;

export const Registered = Written.extend({
  outcome: z.enum(['registered', 'updated', 'renewed']).describe('`renewed` is a heartbeat, which writes nothing'),
  ttlMs: z.int(),
});
export type Registered = z.infer<typeof Registered>;

export const Instance = z.object({
  id: z.string(),
  address: z.string(),
  port: z.int(),
  secure: z.boolean().describe('The port speaks TLS'),
  weight: z.number(),
  metadata: z.record(z.string(), z.string()),
  status: z.enum(['up', 'out-of-service']),
  source: z.enum(['http', 'zookeeper']),
  registeredAt: z.iso.datetime(),
  ttlMs: z.int().nullable().describe("Its session's timeout; null for an instance that lives by no session"),
});
export type Instance = z.infer<typeof Instance>;

export const InstanceQuery = ReadQuery.extend({
  all: z.string().optional().describe('Also list the instances that are not fit for traffic'),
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
});
export type ServiceSummary = z.infer<typeof ServiceSummary>;

export const ServiceList = z.object({
  revision: Revision,
  services: z.array(ServiceSummary).describe('In name order'),
});
export type ServiceList = z.infer<typeof ServiceList>;
