import { parse, TomlDate, TomlError, type TomlValue } from 'smol-toml';
import { FormatError } from './format-error.js';
import { DEPTH_MAX, tooDeep } from './limits.js';
import { floatOf, Numeral, type Value } from './value.js';

function valueOf(value: TomlValue, depth: number): Value {
  if (typeof value === 'bigint') return new Numeral(String(value));
  if (typeof value === 'number') return floatOf(value);
  if (typeof value !== 'object') return value;
  if (value instanceof TomlDate) return value.toISOString().replace('.000', '');
  if (depth === DEPTH_MAX) throw tooDeep();
  if (Array.isArray(value)) return value.map((item) => valueOf(item, depth + 1));
  return new Map(Object.entries(value).map(([name, member]) => [name, valueOf(member, depth + 1)]));
}

export function parseToml(text: string): Value[] {
  try {
    return [valueOf(parse(text, { integersAsBigInt: true, maxDepth: DEPTH_MAX }), 0)];
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    const position = { line: error.line, column: error.column };
    const reason = error.message.split('\n')[0]!.replace('Invalid TOML document: ', '');
    throw reason.includes('excessively nested') ? tooDeep(position) : new FormatError(reason, position);
  }
}
