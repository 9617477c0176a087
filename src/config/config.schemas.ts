import { z } from 'zod';
import { ReadQuery, Revision, WriteHeaders, WriteQuery } from '../http/common.schemas.js';
import { Description } from './namespaces.schemas.js';

export const VALUE_BYTES_MAX = 1024 * 1024;

export const ConfigFormat = z.enum(['text', 'json', 'yaml', 'toml', 'properties', 'binary']);
export type ConfigFormat = z.infer<typeof ConfigFormat>;

const Version = z.coerce.number('must be a version number').int().min(1);
const Limit = z.coerce.number().int().min(1).max(1000).default(100);

/** OpenAPI calls a route's wildcard `path`. */
export const KeyPath = z.object({
  namespace: z.string(),
  path: z.string().describe('The key, with its slashes as they are, such as `orders/db.url`'),
});

export const ValueQuery = ReadQuery.extend({ version: Version.optional().describe('An earlier version') });

export const ValueHeaders = z.object({
  'If-None-Match': z.string().optional().describe('A version in quotes; if it is the one asked for, the answer is 304'),
});

export const PublishQuery = WriteQuery.extend({
  format: ConfigFormat.optional().describe("By default the extension's; failing that the key's present one, or `text`"),
  description: Description.optional().describe('If left out, it stays as it is'),
});

export const ConditionHeaders = WriteHeaders.extend({
  'If-Match': z.string().optional().describe('Only if this version, in quotes, is the live one'),
  'If-None-Match': z.string().optional().describe('`*`: only if the key does not exist'),
});

export const Published = z.object({ version: z.int(), revision: Revision });
export type Published = z.infer<typeof Published>;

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
  size: z.int().describe('In bytes'),
});

export const KeySummary = VersionFacts.extend({ key: z.string(), updatedAt: z.iso.datetime(), updatedBy: z.string() });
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
});
export type VersionSummary = z.infer<typeof VersionSummary>;

export const VersionPage = z.object({
  versions: z.array(VersionSummary).describe('Newest first'),
  next: z.int().nullable().describe('Pass it as `before` to get the next page'),
});
export type VersionPage = z.infer<typeof VersionPage>;
