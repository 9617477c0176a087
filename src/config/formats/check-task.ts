import type { Content } from './documents.js';
import { parseDocuments } from './parse.js';

export function checkValue(content: Content): void {
  parseDocuments(content);
}
