import { isUtf8 } from 'node:buffer';
import { Problem } from '../../core/problem.js';
import type { ConfigFormat } from '../config.schemas.js';
import { FormatError, LimitError, positionAt } from './format-error.js';
import { requireWithinLimits } from './limits.js';
import type { Value } from './value.js';

/** A value to parse, with what an error needs to know of it. */
export interface Content {
  /** The key, or the file, that an error names. */
  readonly key: string;
  readonly format: ConfigFormat;
  readonly value: Buffer;
  /** An error then gives the place, and nothing that could come from the value. */
  readonly secret?: boolean | undefined;
}

export type Parse = (text: string) => Value[];

const NAMES: Partial<Record<ConfigFormat, string>> = { json: 'JSON', yaml: 'YAML', toml: 'TOML' };

// It drops a byte order mark.
const utf8 = new TextDecoder();

export const isStructured = (format: ConfigFormat): boolean => format !== 'text' && format !== 'binary';

function decode(bytes: Buffer): string {
  if (isUtf8(bytes)) return utf8.decode(bytes);
  const mended = Buffer.from(bytes.toString());
  const before = utf8.decode(
    bytes.subarray(
      0,
      mended.findIndex((byte, index) => byte !== bytes[index]),
    ),
  );
  throw new LimitError('it is not in UTF-8', positionAt(before, before.length));
}

function problemOf(error: FormatError, { key, format, secret }: Content): Problem {
  const { message, position } = error;
  const isLimit = error instanceof LimitError;
  const verdict = isLimit ? 'is refused' : `is not valid ${NAMES[format] ?? format}`;
  const place = position ? ` at line ${position.line}, column ${position.column}` : '';
  const reason = secret && !isLimit ? '' : `: ${message}`;
  return new Problem('unprocessable', `"${key}" ${verdict}${place}${reason}`, { key, ...position });
}

/** Throws `unprocessable`, with `key` and, where there is a place, `line` and `column`. */
export function readDocuments(content: Content, parse: Parse): Value[] {
  try {
    const documents = parse(decode(content.value));
    requireWithinLimits(documents);
    return documents;
  } catch (error) {
    throw error instanceof FormatError ? problemOf(error, content) : error;
  }
}
