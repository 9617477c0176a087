import { z } from 'zod';
import { ConfigFormat, Published } from '../config.schemas.js';

export const SCHEMA_BYTES_MAX = 256 * 1024;

export const ParsedValue = Published.extend({
  format: ConfigFormat,
  documents: z.array(z.unknown()).describe('One, unless `---` separates several. Numbers have all their digits'),
});
