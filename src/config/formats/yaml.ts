import {
  Composer,
  isAlias,
  isMap,
  isSeq,
  Lexer,
  Parser,
  type CST,
  type ParsedNode,
  type Scalar,
  type YAMLMap,
} from 'yaml';
import { FormatError, positionAt } from './format-error.js';
import { DEPTH_MAX, tooDeep, tooMany, VALUES_MAX } from './limits.js';
import { floatOf, Numeral, type Value, type ValueMap } from './value.js';

const OPTIONS = {
  // Also under a %YAML 1.1 directive.
  schema: 'core',
  resolveKnownTags: false,
  intAsBigInt: true,
  stringKeys: true,
  // The library's check takes quadratic time, as does its way to resolve aliases. `Converter` does both.
  uniqueKeys: false,
} as const;

const JSON_FLOAT = /^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$/;
const REASON_CHARS_MAX = 200;

/** Each stands for a value of its own. */
const ITEM_MARKS = new Set([',', '-', '---']);

/** Stops at a limit or a stray token as it reads, since composing recurses and takes most of the time. */
function* tokensOf(text: string): Generator<CST.Token> {
  const parser = new Parser();
  let items = 0;
  for (const lexeme of new Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) {
      yield token;
      if (token.type === 'error') return;
    }
    // Beside the collections, the stack holds the document and one scalar.
    if (parser.stack.length > DEPTH_MAX + 2) throw tooDeep(positionAt(text, parser.offset));
    if (ITEM_MARKS.has(lexeme) && ++items > VALUES_MAX) throw tooMany(positionAt(text, parser.offset));
  }
  yield* parser.end();
}

function scalarOf({ value, source }: Scalar.Parsed): Value {
  if (typeof value === 'bigint') return new Numeral(String(value));
  if (typeof value === 'number') return JSON_FLOAT.test(source) ? new Numeral(source) : floatOf(value);
  return value as Value;
}

class Converter {
  /** Undefined while the anchor's own node is being read. */
  private readonly anchors = new Map<string, Value | undefined>();
  private merged = 0;

  constructor(private readonly text: string) {}

  document(contents: ParsedNode | null): Value {
    this.anchors.clear();
    return this.value(contents);
  }

  private value(node: ParsedNode | null): Value {
    if (!node) return null;
    if (isAlias(node)) {
      const value = this.anchors.get(node.source);
      if (value !== undefined) return value;
      throw this.errorAt(node, 'the alias has no complete anchor before it; text that starts with * needs quotes');
    }
    if (node.anchor) this.anchors.set(node.anchor, undefined);
    const value = isMap(node)
      ? this.map(node)
      : isSeq(node)
        ? node.items.map((item) => this.value(item))
        : scalarOf(node);
    if (node.anchor) this.anchors.set(node.anchor, value);
    return value;
  }

  private map({ items }: YAMLMap.Parsed): ValueMap {
    const map: ValueMap = new Map();
    const written = new Set<string>();
    for (const { key, value } of items) {
      const name = this.value(key) as string;
      if (name === '<<' && (key as Scalar).type === 'PLAIN') {
        this.merge(map, this.value(value), key);
      } else {
        if (written.has(name)) throw this.errorAt(key, 'the name is repeated');
        written.add(name);
        map.set(name, this.value(value));
      }
    }
    return map;
  }

  private merge(map: ValueMap, sources: Value, key: ParsedNode): void {
    for (const source of Array.isArray(sources) ? sources : [sources]) {
      if (!(source instanceof Map)) throw this.errorAt(key, '<< takes a map or a list of maps');
      this.merged += source.size + 1;
      if (this.merged > VALUES_MAX) throw tooMany(positionAt(this.text, key.range[0]));
      for (const [name, value] of source) if (!map.has(name)) map.set(name, value);
    }
  }

  private errorAt(node: ParsedNode, reason: string): FormatError {
    return new FormatError(reason, positionAt(this.text, node.range[0]));
  }
}

export function parseYaml(source: string): Value[] {
  // YAML ends a line at a lone CR too, and the library does not.
  const text = source.replace(/\r(?!\n)/g, '\n');
  const converter = new Converter(text);
  const documents: Value[] = [];
  for (const { errors, contents } of new Composer(OPTIONS).compose(tokensOf(text), true, text.length)) {
    const [error] = errors;
    if (error) {
      const reason =
        error.code === 'NON_STRING_KEY' ? 'a name must be text, not a list, a map or an alias' : error.message;
      throw new FormatError(reason.slice(0, REASON_CHARS_MAX), positionAt(text, error.pos[0]));
    }
    documents.push(converter.document(contents));
  }
  return documents;
}
