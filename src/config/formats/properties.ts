import { Properties } from 'properties-file/parser';
import { FormatError, positionAt } from './format-error.js';
import type { Value, ValueMap } from './value.js';

/** Spring Boot's, between the documents of one file. */
const SEPARATOR = /^[#!]---\s*$/;
/** A comment, a logical line up to a bad `\u`, or any other line. */
const LINES = /[ \t\f]*[#!].*|(?:[^\\\r\n]|\\(?:\r\n|[^u]|u[\da-fA-F]{4}))*(\\u)?/g;

/** A bad `\u` is the only fault that the format has, and the library does not say where. */
function badEscapeIn(text: string): FormatError {
  const reason = '\\u must be followed by four hexadecimal digits; a backslash is written \\\\';
  for (const match of text.matchAll(LINES)) {
    if (match[1]) return new FormatError(reason, positionAt(text, match.index + match[0].length - 2));
  }
  return new FormatError(reason);
}

export function parseProperties(text: string): Value[] {
  let properties: Properties;
  try {
    properties = new Properties(text);
  } catch {
    throw badEscapeIn(text);
  }
  const documents: ValueMap[] = [new Map<string, Value>()];
  for (const node of properties.nodes) {
    if (node.type === 'property') documents.at(-1)!.set(node.key, node.value);
    else if (SEPARATOR.test(node.rawLine) && documents.at(-1)!.size > 0) documents.push(new Map());
  }
  return documents;
}
