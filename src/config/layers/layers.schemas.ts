import { z } from 'zod';
import { ReadQuery, Revision } from '../../http/common.schemas.js';
import { ClientQuery } from '../client-query.js';

const NAMES_MAX = 16;

export const LayerName = z
  .string()
  .max(255)
  .regex(/^[^/,]+$/, 'must be a name with no slash and no comma');

/** Names separated by commas. */
export const LayerNames = z
  .string()
  .transform((text) => text.split(',').flatMap((name) => name.trim() || []))
  .pipe(z.array(LayerName).max(NAMES_MAX));

export const ApplicationPath = z.object({ namespace: z.string(), application: LayerName });

export const ResolvedQuery = ReadQuery.extend({
  ...ClientQuery.shape,
  profiles: LayerNames.default([]).describe('Separated by commas; later ones win'),
});

export const ResolvedHeaders = z.object({
  'If-None-Match': z.string().optional().describe('An earlier `ETag`; if nothing has changed, the answer is 304'),
});

const KeyVersion = z.object({ key: z.string(), version: z.int() });

export const ResolvedSettings = z.object({
  revision: Revision,
  settings: z.record(z.string(), z.unknown()).describe('Nested. Numbers have all their digits'),
  flat: z.record(z.string(), z.unknown()).describe('The same values by names such as `db.hosts[0]`'),
  origins: z.record(z.string(), KeyVersion).describe('Where each value in `flat` comes from'),
  keys: z.array(KeyVersion).describe('All that were merged, lowest first'),
});
