import { z } from 'zod';

export const Door = z.enum(['http', 'console', 'cli', 'zookeeper', 'system']);
export const Outcome = z.enum(['done', 'refused']);
export const TargetKind = z.enum(['config', 'service', 'namespace', 'znode', 'account', 'cluster']);

export const AuditTarget = z.object({
  kind: TargetKind,
  namespace: z.string().nullable().describe('Set for a config key, a service and a namespace'),
  name: z.string().describe('A key, `service/instance`, a znode path, an account or a cluster-wide object'),
});
export type AuditTarget = z.infer<typeof AuditTarget>;

export const AuditValue = z.object({
  version: z.int().optional().describe('For a config key, the version that holds this value'),
  size: z.int().optional().describe('In bytes'),
  text: z.string().optional().describe('The value, if it is UTF-8'),
  base64: z.string().optional().describe('The value, if it is not UTF-8'),
  absent: z
    .enum(['too-large', 'trimmed', 'secret', 'erased'])
    .optional()
    .describe(
      'Why there are no bytes: too large for a page or to keep at all, removed by retention, masked, or erased',
    ),
});
export type AuditValue = z.infer<typeof AuditValue>;

export const AuditEntry = z.object({
  sequence: z.string(),
  revision: z.string(),
  time: z.iso.datetime(),
  actor: z.string(),
  token: z.string().nullable().describe('The name of the API token that the actor used'),
  door: Door,
  address: z.string().nullable(),
  action: z.string(),
  outcome: Outcome,
  target: AuditTarget,
  before: AuditValue.nullable(),
  after: AuditValue.nullable(),
  version: z.int().nullable().describe('The config version that the entry made, which may be a deletion'),
  reason: z.string().nullable().describe('Why, in the words of the actor'),
  detail: z.string().nullable().describe('What the server adds, such as the cause of a refusal'),
  count: z.int().describe('How many equal attempts this entry stands for'),
  hash: z.string(),
});
export type AuditEntry = z.infer<typeof AuditEntry>;

export const AuditPage = z.object({
  entries: z.array(AuditEntry),
  next: z.string().nullable().describe('Pass it as `before` to get the next page'),
});
export type AuditPage = z.infer<typeof AuditPage>;

export const Decimal = z.string().regex(/^\d{1,15}$|^[1-8]\d{15}$/, 'must be a whole number');
const Text = z.string().min(1).max(1024);
const Time = z.union([z.iso.datetime({ offset: true }), z.iso.date()], 'must be an ISO 8601 date or time with a zone');

export const AuditFilter = z.strictObject({
  actor: Text.optional(),
  door: Door.optional(),
  address: Text.optional(),
  action: Text.optional().describe('An action such as `config.publish`, or its family, such as `config`'),
  outcome: Outcome.optional(),
  kind: TargetKind.optional(),
  namespace: Text.optional(),
  target: Text.optional().describe('A name, and all beneath it by whole path segments'),
  revision: Decimal.optional(),
  from: Time.optional().describe('Inclusive'),
  to: Time.optional().describe('Exclusive'),
  search: z.string().max(200).optional().describe('Words; each must begin a word of the entry, values aside'),
});
export type AuditFilter = z.infer<typeof AuditFilter>;

const Filtered = AuditFilter.extend({ stale: z.string().optional().describe('Answer without asking the leader') });

export const AuditQuery = Filtered.extend({
  before: Decimal.optional().describe('Only entries with a lower sequence number'),
  limit: z.coerce.number().int().min(1).max(1000).default(50),
});
export type AuditQuery = z.infer<typeof AuditQuery>;

export const AuditExportQuery = Filtered.extend({ format: z.enum(['csv', 'jsonl']).default('jsonl') });
export type AuditExportQuery = z.infer<typeof AuditExportQuery>;
