import type { Content } from './documents.js';
import { parseDocuments } from './parse.js';
import { toJson } from './value.js';

/** The documents as a JSON array. */
export const viewValue = (content: Content): Buffer => Buffer.from(toJson(parseDocuments(content)));
