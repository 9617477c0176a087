import { z } from 'zod';
import { ReadQuery, Revision } from '../../http/common.schemas.js';
import { ConfigFormat, Limit, ReleaseTime } from '../config.schemas.js';
import { CanaryRule } from './canaries.schemas.js';
import { KeyEdits } from './changes.schemas.js';

export const ReleaseStatus = z.enum(['draft', 'scheduled', 'published', 'failed', 'rejected', 'cancelled']);
export type ReleaseStatus = z.infer<typeof ReleaseStatus>;

export const ReleasePath = z.object({ namespace: z.string(), id: z.string() });
export type ReleasePath = z.infer<typeof ReleasePath>;

export const ReleaseKeyPath = ReleasePath.extend({ path: z.string().describe('One of its keys') });

const Edition = z.int().min(1).describe('The edition that the caller has seen; 412 if there is a later one');

export const Approval = z.strictObject({ edition: Edition });
export type Approval = z.infer<typeof Approval>;

export const ReleaseEdit = z.strictObject({
  edition: Edition,
  edits: KeyEdits.optional().describe('These replace all of its edits'),
  canary: CanaryRule.nullable().optional().describe('Null releases it to everyone'),
  at: ReleaseTime.nullable().optional().describe('Null releases it as soon as it may be'),
});
export type ReleaseEdit = z.infer<typeof ReleaseEdit>;

export const ReleaseSummary = z.object({
  id: z.string(),
  status: ReleaseStatus,
  edition: z.int(),
  operation: z.string().nullable().describe('Set if it changes something other than values'),
  keys: z.array(z.string()).describe('In a list, only the first ten'),
  keyCount: z.int(),
  author: z.string().describe('Who last edited it'),
  persons: z.array(z.string()).describe('Those who had a hand in it, and so cannot approve it'),
  reason: z.string().nullable(),
  createdAt: z.iso.datetime(),
  at: z.iso.datetime().nullable().describe('It is not released before this time'),
  approval: z.object({ by: z.string(), time: z.iso.datetime() }).nullable(),
  ending: z
    .object({
      by: z.string(),
      time: z.iso.datetime(),
      revision: Revision.describe('If it was published, this names the change set or the canary'),
      cause: z.string().nullable().describe('Why it failed, or the reason that was given'),
    })
    .nullable(),
});
export type ReleaseSummary = z.infer<typeof ReleaseSummary>;

const ProposedEdit = z.object({
  key: z.string(),
  baseVersion: z.int().describe('0 if the key never existed'),
  latestVersion: z.int().describe('If this is not the base, the release will fail'),
  delete: z.boolean(),
  format: ConfigFormat,
  description: z.string().nullable().describe('Null leaves it as it is'),
  size: z.int(),
  secret: z.boolean().describe('Whether the key will be secret'),
  wasSecret: z.boolean(),
});

/** What it proposes is kept only until it ends. */
export const Release = ReleaseSummary.extend({
  edits: z.array(ProposedEdit).optional(),
  canary: CanaryRule.optional(),
  via: z.string().optional().describe('How it came about, such as a rollback'),
  input: z.unknown().optional().describe("The operation's"),
});
export type Release = z.infer<typeof Release>;

export const ReleaseListQuery = ReadQuery.extend({
  status: ReleaseStatus.optional(),
  after: z.string().optional().describe('Only those older than this one'),
  limit: Limit,
});
export type ReleaseListQuery = z.infer<typeof ReleaseListQuery>;

export const ReleasePage = z.object({
  releases: z.array(ReleaseSummary).describe('Newest first'),
  next: z.string().nullable().describe('Pass it as `after` to get the next page'),
});
export type ReleasePage = z.infer<typeof ReleasePage>;
