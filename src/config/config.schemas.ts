import { z } from 'zod';
import { ReadQuery, Revision, WriteHeaders, WriteQuery } from '../http/common.schemas.js';
import { Description } from './namespaces.schemas.js';

export const VALUE_BYTES_MAX = 1024 * 1024;

export const ConfigFormat = z.enum(['text', 'json', 'yaml', 'toml', 'properties', 'binary']);
export type ConfigFormat = z.infer<typeof ConfigFormat>;

export const Version = z.coerce.number('must be a version number').int().min(1);
export const Limit = z.coerce.number().int().min(1).max(1000).default(100);

/** OpenAPI calls a route's wildcard `path`. */
export const KeyPath = z.object({
  namespace: z.string(),
  path: z.string().describe('The key, with its slashes as they are, such as `orders/db.url`'),
});

export const ValueQuery = ReadQuery.extend({ version: Version.optional().describe('An earlier version') });

export const ValueHeaders = z.object({
  'If-None-Match': z.string().optional().describe('A version in quotes; if it is the one asked for, the answer is 304'),
});

export const ReleaseTime = z.iso.datetime({
  offset: true,
  error: 'must be an ISO 8601 time with seconds and a zone; in a URL, write + as %2B',
});

export const ReleaseQuery = WriteQuery.extend({
  dryRun: z.string().optional().describe('Check everything, and change nothing'),
  draft: z.string().optional().describe('Wait for approval, even if the namespace is not protected'),
  at: ReleaseTime.optional().describe('Release it at this time'),
});
export type ReleaseQuery = z.infer<typeof ReleaseQuery>;

export const PublishQuery = ReleaseQuery.extend({
  format: ConfigFormat.optional().describe("By default the extension's; failing that the key's present one, or `text`"),
  description: Description.optional().describe('If left out, it stays as it is'),
  secret: z.enum(['', 'true', 'false']).optional().describe('Marks the key secret, or with `false` clears the mark'),
});

export const ConditionHeaders = WriteHeaders.extend({
  'If-Match': z.string().optional().describe('Only if this version, in quotes, is the live one'),
  'If-None-Match': z.string().optional().describe('`*`: only if the key does not exist'),
});

export const Published = z.object({ version: z.int(), revision: Revision });
export type Published = z.infer<typeof Published>;

export const Outcome = z.object({
  status: z
    .enum(['published', 'canary', 'draft', 'scheduled', 'checked'])
    .describe('Clients see nothing yet of a `draft` or a `scheduled` change; `checked` answers a dry run'),
  revision: Revision.describe('It also names the change set, to roll it back'),
  versions: z.array(z.object({ key: z.string(), version: z.int() })).describe('Those made, in the order of the edits'),
  release: z.string().optional().describe('The id of the draft or scheduled release'),
  canary: z.string().optional().describe('The id of the canary'),
  needsApproval: z.boolean().optional().describe('For a dry run: whether the change would become a draft'),
});
export type Outcome = z.infer<typeof Outcome>;

export const KeyQuery = ReadQuery.extend({
  prefix: z.string().default('').describe('Only keys that start with this text'),
  search: z.string().default('').describe('Only keys that hold this text, in any case'),
  after: z.string().optional().describe('Only keys that come after this one'),
  limit: Limit,
});
export type KeyQuery = z.infer<typeof KeyQuery>;

const VersionFacts = Published.extend({
  format: ConfigFormat,
  description: z.string(),
  size: z.int().describe('In bytes; for a secret, of its padded and sealed form'),
  secret: z.literal(true).optional().describe('Reading the value takes `secrets:read`'),
});

export const KeySummary = VersionFacts.extend({
  key: z.string(),
  updatedAt: z.iso.datetime(),
  updatedBy: z.string(),
  canary: z.string().optional().describe('The id of the canary that the key is in'),
});
export type KeySummary = z.infer<typeof KeySummary>;

export const KeyPage = z.object({
  revision: Revision,
  keys: z.array(KeySummary).describe('In name order'),
  next: z.string().nullable().describe('Pass it as `after` to get the next page'),
});
export type KeyPage = z.infer<typeof KeyPage>;

export const VersionQuery = ReadQuery.extend({
  before: Version.optional().describe('Only versions below this one'),
  limit: Limit,
});
export type VersionQuery = z.infer<typeof VersionQuery>;

export const VersionSummary = VersionFacts.extend({
  time: z.iso.datetime(),
  actor: z.string(),
  reason: z.string().nullable(),
  deleted: z.boolean(),
  canary: z.string().optional().describe('Set if only the clients of this canary got the version'),
  erased: z.literal(true).optional().describe('An administrator has erased the value'),
});
export type VersionSummary = z.infer<typeof VersionSummary>;

export const VersionPage = z.object({
  versions: z.array(VersionSummary).describe('Newest first'),
  next: z.int().nullable().describe('Pass it as `before` to get the next page'),
});
export type VersionPage = z.infer<typeof VersionPage>;
