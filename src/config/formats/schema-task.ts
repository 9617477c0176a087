import type { Content } from './documents.js';
import { requireSchemaFit, validatorOf } from './json-schema.js';
import { parseDocuments } from './parse.js';

export interface SchemaCheck {
  readonly key: string;
  readonly schema: Buffer;
  /** With none, only the schema itself is checked. */
  readonly contents: readonly Content[];
}

export function checkSchema({ key, schema, contents }: SchemaCheck): void {
  if (contents.length === 0) validatorOf(key, schema);
  for (const content of contents) requireSchemaFit(content, parseDocuments(content), schema);
}
