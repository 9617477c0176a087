import { z } from 'zod';
import { ReadQuery, Revision } from '../../http/common.schemas.js';
import { ConfigFormat, KeyPage, KeyQuery, ReleaseQuery, Version, VersionSummary } from '../config.schemas.js';
import { CHANGE_BYTES_MAX, EDITS_MAX } from '../edits.js';
import { Description, NamespacePath } from '../namespaces.schemas.js';
import { CanaryRule } from './canaries.schemas.js';

/** Room for the largest change, in base64 and with its names. */
export const CHANGE_BODY_BYTES_MAX = CHANGE_BYTES_MAX * 2;

const Namespace = NamespacePath.shape.namespace;
const IfVersion = z
  .int()
  .min(0)
  .optional()
  .describe('Only if this is the live version; 0 for a key that does not exist');

/** Counts before it looks inside, so that a huge list is refused quickly. */
const listOf = <Item extends z.ZodType>(item: Item): z.ZodPreprocess<z.ZodArray<Item>> =>
  z.preprocess((list, context) => {
    if (Array.isArray(list) && list.length > EDITS_MAX) {
      context.addIssue(`one change holds at most ${EDITS_MAX} keys, and this one has ${list.length}`);
    }
    return list;
  }, z.array(item).min(1).max(EDITS_MAX));

const KeyEdit = z
  .strictObject({
    key: z.string(),
    text: z
      .string()
      .refine((text) => !/\p{Surrogate}/u.test(text), 'holds half of a surrogate pair, which UTF-8 cannot store')
      .optional()
      .describe('The value, stored as UTF-8'),
    base64: z.base64().optional().describe('The value, as any bytes'),
    delete: z.literal(true).optional(),
    format: ConfigFormat.optional(),
    description: Description.optional(),
    secret: z.boolean().optional().describe('Marks the key secret, or clears the mark'),
    ifVersion: IfVersion,
  })
  .refine(
    (edit) => [edit.text, edit.base64, edit.delete].filter((content) => content !== undefined).length === 1,
    'must have exactly one of text, base64 and delete',
  );
export type KeyEdit = z.infer<typeof KeyEdit>;

export const KeyEdits = listOf(KeyEdit);

const Canary = CanaryRule.optional().describe('Release the values only to the clients that this selects');

export const ChangeSet = z.strictObject({ edits: KeyEdits, canary: Canary });
export type ChangeSet = z.infer<typeof ChangeSet>;

export const ChangePath = z.object({
  namespace: z.string(),
  revision: z.coerce.number('must be a revision').int().min(1),
});
export type ChangePath = z.infer<typeof ChangePath>;

export const ChangeView = z.object({
  revision: Revision,
  versions: z.array(
    VersionSummary.extend({
      key: z.string(),
      replaces: z.int().nullable().describe('The version that was live until then'),
    }),
  ),
});
export type ChangeView = z.infer<typeof ChangeView>;

export const RollbackQuery = ReleaseQuery.extend({ version: Version.describe('The version to go back to') });

export const ChangeRollbackQuery = ReleaseQuery.extend({
  force: z.string().optional().describe('Also overwrite the keys that have changed again since'),
});
export type ChangeRollbackQuery = z.infer<typeof ChangeRollbackQuery>;

export const Promotion = z.strictObject({
  from: Namespace.describe('The namespace to copy from'),
  keys: listOf(
    z.strictObject({
      key: z.string(),
      version: z.int().min(1).optional().describe('The version to copy; by default the live one'),
      ifVersion: IfVersion,
    }),
  ),
  canary: Canary,
});
export type Promotion = z.infer<typeof Promotion>;

export const ProposalDiffQuery = ReadQuery.extend({
  secrets: z.string().optional().describe('Compare secrets too, which takes `secrets:read` and is audited'),
});
export type ProposalDiffQuery = z.infer<typeof ProposalDiffQuery>;

export const DiffQuery = ProposalDiffQuery.extend({
  from: Version.optional().describe('By default the version before `to`, or the latest in `fromNamespace`'),
  to: Version.optional().describe("By default the latest, which may be a canary's or a deletion"),
  fromNamespace: Namespace.optional().describe('Compare with the same key in this namespace'),
});
export type DiffQuery = z.infer<typeof DiffQuery>;

const DiffSide = z
  .object({ version: z.int().nullable().describe('Null in a draft'), format: z.string() })
  .nullable()
  .describe('Null where there is no value');

export const Diff = z.object({
  from: DiffSide,
  to: DiffSide,
  patch: z.string().nullable().describe('A unified diff; empty if the bytes are the same'),
  omitted: z.enum(['secret', 'binary', 'too-different']).optional().describe('Why there is no patch'),
});
export type Diff = z.infer<typeof Diff>;

const KeyRange = KeyQuery.pick({ stale: true, prefix: true, after: true, limit: true });

export const SearchQuery = KeyRange.extend({
  text: z.string().min(1).max(200).describe('Plain text to find in values, in any case'),
});
export type SearchQuery = z.infer<typeof SearchQuery>;

export const SearchPage = z.object({
  matches: z.array(
    z.object({
      key: z.string(),
      version: z.int(),
      line: z.int().describe('Of the first match, from 1'),
      excerpt: z.string().describe('That line, or the part of it around the match'),
    }),
  ),
  next: KeyPage.shape.next,
});
export type SearchPage = z.infer<typeof SearchPage>;

export const CompareQuery = KeyRange.extend({
  from: Namespace.describe('The other namespace'),
  all: z.string().optional().describe('List the keys that are the same too'),
});
export type CompareQuery = z.infer<typeof CompareQuery>;

export const Difference = z.object({
  key: z.string(),
  status: z
    .enum(['same', 'different', 'only-from', 'only-here', 'secret'])
    .describe('By bytes and format. `secret` is in both, and is not compared'),
  version: z.int().nullable(),
  fromVersion: z.int().nullable(),
});
export type Difference = z.infer<typeof Difference>;

export const ComparePage = z.object({ keys: z.array(Difference), next: KeyPage.shape.next });
export type ComparePage = z.infer<typeof ComparePage>;
