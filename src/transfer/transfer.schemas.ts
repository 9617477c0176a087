import { z } from 'zod';
import { Outcome, ReleaseQuery } from '../config/config.schemas.js';
import { ReadQuery } from '../http/common.schemas.js';

export const IMPORT_BYTES_MAX = 16 * 1024 * 1024;

export const FileKind = z.enum(['zip', 'properties', 'env', 'yaml', 'json']);
export type FileKind = z.infer<typeof FileKind>;

export const ImportKind = z.enum([...FileKind.options, 'nacos', 'consul']);
export type ImportKind = z.infer<typeof ImportKind>;

/** A folder, so that `orders` cannot run into the names put behind it. */
const Folder = z
  .string()
  .default('')
  .transform((folder) => (folder === '' || folder.endsWith('/') ? folder : `${folder}/`));

export const ImportQuery = ReleaseQuery.extend({
  from: ImportKind.describe('What the body is'),
  into: Folder.describe('The folder that the keys go into, such as `orders`'),
  strip: z.coerce.number().int().min(0).max(32).default(0).describe('Leading folders to drop from names in a zip'),
  only: z.string().default('').describe('Only the keys that start with this text'),
  onConflict: z
    .enum(['abort', 'skip', 'overwrite'])
    .default('abort')
    .describe('For keys that exist with another value; `abort` imports nothing'),
  secret: z.string().optional().describe('Mark every imported key secret'),
});
export type ImportQuery = z.infer<typeof ImportQuery>;

export const Skipped = z.object({ name: z.string(), reason: z.string() });
export type Skipped = z.infer<typeof Skipped>;

export const ImportReport = Outcome.extend({
  status: z.enum([...Outcome.shape.status.options, 'unchanged']),
  created: z.array(z.string()),
  overwritten: z.array(z.string()),
  unchanged: z.array(z.string()),
  conflicts: z.array(z.string()).describe('Keys that exist with another value, and were left as they are'),
  skipped: z.array(Skipped).describe('Entries of the file that are no config'),
});
export type ImportReport = z.infer<typeof ImportReport>;

export const ExportQuery = ReadQuery.extend({
  as: FileKind.default('zip'),
  folder: Folder.describe('Only the keys in this folder, named from there'),
  secrets: z.string().optional().describe('Include secrets, each of which is an audited read'),
});
export type ExportQuery = z.infer<typeof ExportQuery>;
