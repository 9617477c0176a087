import { z } from 'zod';
import type { Instance } from './registry.schemas.js';

const CONDITIONS_MAX = 16;

const Text = z.string().max(1024);

export const repeatable = (item: z.ZodString): z.ZodOptional<z.ZodType<string[]>> =>
  z.preprocess((value) => (typeof value === 'string' ? [value] : value), z.array(item).max(CONDITIONS_MAX)).optional();

/** Query parameters. An instance must meet all that are given. */
export const InstanceFilter = z.object({
  tag: repeatable(Text).describe('Only instances with this tag. May be repeated.'),
  zone: Text.optional().describe('Only instances in this zone'),
  version: Text.optional().describe('Only instances of this version'),
  metadata: repeatable(Text.regex(/=/, 'must be name=value')).describe(
    'Only instances with this entry, as `name=value`. May be repeated.',
  ),
});
export type InstanceFilter = z.infer<typeof InstanceFilter>;

export type Matcher = (instance: Instance) => boolean;

/** Undefined if the filter lets every instance through. */
export function matcherOf({ tag: tags, zone, version, metadata }: InstanceFilter): Matcher | undefined {
  if ((tags ?? zone ?? version ?? metadata) === undefined) return undefined;
  const entries = (metadata ?? []).map((entry) => entry.split(/=(.*)/s) as [name: string, value: string]);
  return (instance) =>
    (zone === undefined || instance.zone === zone) &&
    (version === undefined || instance.version === version) &&
    (tags === undefined || tags.every((tag) => instance.tags.includes(tag))) &&
    entries.every(([name, value]) => instance.metadata[name] === value);
}
