import type { z } from 'zod';
import type { Content } from '../../config/formats/documents.js';
import { parseDocuments } from '../../config/formats/parse.js';
import { toJson } from '../../config/formats/value.js';
import { Problem } from '../../core/problem.js';

/** A JSON or YAML file that describes config, rather than being config. */
export function readDocument<Shape>(content: Content, schema: z.ZodType<Shape>, what: string): Shape {
  const parsed = schema.safeParse(JSON.parse(toJson(parseDocuments(content)[0]!)));
  if (parsed.success) return parsed.data;
  const { path, message } = parsed.error.issues[0]!;
  throw new Problem('unprocessable', `"${content.key}" is not ${what}: ${path.join('.') || 'its top'}: ${message}`);
}
