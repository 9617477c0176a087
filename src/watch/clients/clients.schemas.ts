import { z } from 'zod';
import { ClientId } from '../../config/client-query.js';
import { ReadQuery } from '../../http/common.schemas.js';

const REPORTS_MAX = 1000;
const PAGE_MAX = 1000;

const Verdict = z.enum(['took', 'rejected']);

export const Reports = z.strictObject({
  client: ClientId.describe('As in the query of its stream'),
  reports: z
    .array(
      z.strictObject({
        key: z.string(),
        version: z.int().positive(),
        outcome: Verdict,
        reason: z.string().optional().describe('Its first 500 characters are kept'),
      }),
    )
    .min(1)
    .max(REPORTS_MAX),
});
export type Reports = z.infer<typeof Reports>;

export const PageQuery = ReadQuery.extend({
  after: z.base64url().optional().describe('The `next` of the page before'),
  limit: z.coerce.number().int().min(1).max(PAGE_MAX).default(100),
});
export type PageQuery = z.infer<typeof PageQuery>;

const Outcome = z.enum(['sent', ...Verdict.options]);

export const HolderQuery = PageQuery.extend({
  outcome: Outcome.optional().describe('List only the clients with this outcome'),
  version: z.coerce.number().int().optional().describe('List only the clients at this version'),
});
export type HolderQuery = z.infer<typeof HolderQuery>;

const Watcher = z.object({
  client: z.string().nullable().describe('The id that it gave, or its ZooKeeper session'),
  account: z.string(),
  address: z.string().nullable(),
  labels: z.record(z.string(), z.string()),
  member: z.int().describe('The member that it talks to'),
  via: z.enum(['stream', 'poll', 'zookeeper', 'report']).describe('`report` if nothing else is known of it'),
  since: z.iso.datetime().nullable().describe('When its stream or its last poll began'),
});
export type Watcher = z.infer<typeof Watcher>;

const Gaps = z.object({
  unanswered: z.array(z.int()).describe('The members that did not answer. Their clients are missing.'),
  truncated: z.array(z.int()).describe('The members that had more to tell than one answer holds'),
});
export type Gaps = z.infer<typeof Gaps>;

const Page = Gaps.extend({ next: z.string().nullable() });

const Holder = Watcher.extend({
  key: z.string(),
  version: z.int().nullable().describe('The latest that it was sent or reported on; null if none is known'),
  outcome: Outcome.describe('`sent` until it reports on that version'),
  reason: z.string().nullable(),
  reportedAt: z.iso.datetime().nullable(),
});
export type Holder = z.infer<typeof Holder>;

const Tally = z.object({
  key: z.string(),
  version: z.int().nullable(),
  sent: z.int(),
  took: z.int(),
  rejected: z.int(),
});
export type Tally = z.infer<typeof Tally>;

export const HolderPage = Page.extend({
  versions: z.array(Tally).describe('Counts all clients, whatever the page and the filters'),
  clients: z.array(Holder),
});
export type HolderPage = z.infer<typeof HolderPage>;

const Subscriber = Watcher.extend({ wildcard: z.boolean().describe('It asked for all services, not for this one') });
export type Subscriber = z.infer<typeof Subscriber>;

export const SubscriberPage = Page.extend({ total: z.int(), subscribers: z.array(Subscriber) });
export type SubscriberPage = z.infer<typeof SubscriberPage>;
