import { z } from 'zod';

const RULE_CHARACTERS_MAX = 4096;

const Labels = z
  .record(z.string().min(1), z.string())
  .refine((labels) => Object.keys(labels).length > 0, 'must name at least one label');

const Address = z.union([z.ipv4(), z.ipv6(), z.cidrv4(), z.cidrv6()], 'must be an IP address or a CIDR network');

/** A client is selected if any one part selects it. */
export const CanaryRule = z
  .strictObject({
    labels: z.array(Labels).default([]).describe('Clients that have all the labels of any one of these'),
    addresses: z.array(Address).default([]).describe('Clients at these addresses, or in these networks'),
    percent: z.number().min(0).max(100).default(0).describe('This share of all clients, by a hash of their ids'),
  })
  .refine(
    ({ labels, addresses, percent }) => labels.length + addresses.length + percent > 0,
    'must select some clients, by labels, addresses or percent',
  )
  .refine(
    (rule) => JSON.stringify(rule).length <= RULE_CHARACTERS_MAX,
    `must be at most ${RULE_CHARACTERS_MAX} characters of JSON`,
  );
export type CanaryRule = z.infer<typeof CanaryRule>;

export const CanaryPath = z.object({ namespace: z.string(), id: z.string() });
export type CanaryPath = z.infer<typeof CanaryPath>;

export const Canary = z.object({
  id: z.string(),
  rule: CanaryRule,
  keys: z.array(z.object({ key: z.string(), version: z.int(), stableVersion: z.int() })),
  startedBy: z.string(),
  startedAt: z.iso.datetime(),
});
export type Canary = z.infer<typeof Canary>;

export const CanaryList = z.object({ canaries: z.array(Canary).describe('Oldest first') });
export type CanaryList = z.infer<typeof CanaryList>;
