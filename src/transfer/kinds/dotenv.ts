import { parse } from 'dotenv';
import { readDocuments, type Content } from '../../config/formats/documents.js';
import { FormatError, LimitError, positionAt } from '../../config/formats/format-error.js';
import type { Value, ValueMap } from '../../config/formats/value.js';
import { Problem } from '../../core/problem.js';

const NAME = /^[\w.-]+$/;
/** A blank line, a comment, or a name with a quoted or bare value and perhaps a comment. */
const STATEMENT =
  /[ \t]*(?:(?:export[ \t]+)?([\w.-]+)[ \t]*=[ \t]*('(?:\\'|[^'])*'|"(?:\\"|[^"])*"|`[^`]*`|(?!['"`\s])[^#\n]*|))?[ \t]*(#.*)?(?:\n|$)/y;

const valueOf = (written: string): string | undefined => parse(`name=${written}`).name;

/** The library passes over what it cannot read, which would lose a setting unnoticed; so each statement is found first. */
function parseStatements(source: string): Value[] {
  const text = source.replace(/\r\n?/g, '\n');
  const settings: ValueMap = new Map();
  for (let at = 0; at < text.length; at = STATEMENT.lastIndex) {
    STATEMENT.lastIndex = at;
    const [statement, name, written = '', comment] = STATEMENT.exec(text) ?? [];
    if (statement === undefined)
      throw new FormatError('expected NAME=value, with any quote closed', positionAt(text, at));
    if (name === undefined) continue;
    if (comment !== undefined && /^[^'"`]*[^\s'"`]$|^$/.test(written) && statement.includes(`=${written}#`)) {
      throw new LimitError(
        'a # right after a value is a comment to some tools only; quote the value',
        positionAt(text, at),
      );
    }
    settings.set(name, valueOf(written) ?? '');
  }
  return [settings];
}

export const parseDotenv = (content: Omit<Content, 'format'>): Value[] =>
  readDocuments({ ...content, format: 'text' }, parseStatements);

export function toDotenv(settings: ReadonlyMap<string, string>): string {
  const lines = Array.from(settings, ([name, value]) => {
    const written = [`'${value}'`, `"${value}"`, `\`${value}\``].find(
      (quoted) => !value.includes(quoted[0]!) && !value.endsWith('\\') && valueOf(quoted) === value,
    );
    if (NAME.test(name) && written !== undefined) return `${name}=${written}\n`;
    throw new Problem('unprocessable', `A .env file cannot hold the name or the value of "${name}"; export a zip`);
  });
  return lines.join('');
}
