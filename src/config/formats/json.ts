import { printParseErrorCode, visit } from 'jsonc-parser';
import { FormatError, positionAt } from './format-error.js';
import { DEPTH_MAX, tooDeep } from './limits.js';
import { Numeral, type Value, type ValueMap } from './value.js';

const REASONS: Partial<Record<ReturnType<typeof printParseErrorCode>, string>> = {
  InvalidSymbol: 'this is no JSON value; names and text need double quotes',
  PropertyNameExpected: 'a name in double quotes is expected, and no comma may follow the last member',
  ValueExpected: 'a value is expected',
  ColonExpected: 'a colon is expected',
  CommaExpected: 'a comma is expected',
  CloseBraceExpected: 'a closing brace is expected',
  CloseBracketExpected: 'a closing bracket is expected',
  EndOfFileExpected: 'there is more after the end of the value',
  InvalidCommentToken: 'JSON has no comments',
  UnexpectedEndOfString: 'the string is not closed on its line',
  InvalidUnicode: 'the string has a \\u without four hexadecimal digits',
  InvalidEscapeCharacter: 'the string has an unknown escape; a backslash is written \\\\',
  InvalidCharacter: 'the string has a control character that is not escaped',
};

export function parseJson(text: string): Value[] {
  const documents: Value[] = [];
  const open: (Value[] | ValueMap)[] = [documents];
  let name = '';
  const add = (value: Value): void => {
    const parent = open.at(-1)!;
    if (parent instanceof Map) parent.set(name, value);
    else parent.push(value);
  };
  const begin = (collection: Value[] | ValueMap, offset: number): void => {
    if (open.length > DEPTH_MAX) throw tooDeep(positionAt(text, offset));
    add(collection);
    open.push(collection);
  };
  visit(
    text,
    {
      onObjectBegin: (offset) => begin(new Map(), offset),
      onArrayBegin: (offset) => begin([], offset),
      onObjectEnd: () => void open.pop(),
      onArrayEnd: () => void open.pop(),
      onObjectProperty: (property, offset) => {
        name = property;
        // Parsers disagree on which of the two counts.
        if ((open.at(-1) as ValueMap).has(name))
          throw new FormatError('the name is repeated', positionAt(text, offset));
      },
      onLiteralValue: (value: string | number | boolean | null, offset, length) =>
        add(typeof value === 'number' ? new Numeral(text.slice(offset, offset + length)) : value),
      onError: (code, offset) => {
        throw new FormatError(REASONS[printParseErrorCode(code)] ?? 'it is malformed', positionAt(text, offset));
      },
    },
    { disallowComments: true },
  );
  return documents;
}
