import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { decodeText, fromEditable, invisibleTraits, toEditable } from './text-file.js';

const edit = (stored, from, to) => fromEditable(toEditable(stored).replace(from, to), stored);

test('any text comes back from the editor byte for byte', () => {
  const text = fc.string({ unit: fc.constantFrom('a', 'b', ' ', '\r', '\n', '\r\n', '\uFEFF', '\u2028', '中', '🦓') });
  fc.assert(
    fc.property(text, (original) => {
      const stored = decodeText(Buffer.from(original));
      expect(fromEditable(toEditable(stored), stored)).toBe(original);
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test('changing one line changes no byte outside it, whatever the line endings', () => {
  const lines = fc.array(fc.constantFrom('\n', '\r\n'), { minLength: 1 });
  fc.assert(
    fc.property(lines, fc.nat(), fc.constantFrom('', '\uFEFF'), (endings, pick, mark) => {
      const stored = mark + endings.map((ending, index) => `key${index}=old${ending}`).join('');
      const key = `key${pick % endings.length}`;
      expect(edit(stored, `${key}=old`, `${key}=new`)).toBe(stored.replace(`${key}=old`, `${key}=new`));
    }),
    { seed: 2 },
  );
});

test.each([
  ['a new line in a CRLF file gets CRLF', 'a\r\nb', 'a', 'a\nnew', 'a\r\nnew\r\nb'],
  ['a new line in a mixed file gets the usual ending', 'a\r\nb\r\nc\n', 'c', 'new\nc', 'a\r\nb\r\nnew\r\nc\n'],
  ['lines after a deleted one keep their endings', 'a\nb\r\nc\nd\r\n', 'a\n', '', 'b\r\nc\nd\r\n'],
  ['no newline is added at the end', 'a\r\nb\nc', 'c', 'd', 'a\r\nb\nd'],
  ['text typed at the very start follows the byte order mark', '\uFEFFa', 'a', '#a', '\uFEFF#a'],
])('%s', (_, stored, from, to, expected) => {
  expect(edit(stored, from, to)).toBe(expected);
});

test.each([
  ['Latin-1', Buffer.from('café', 'latin1')],
  ['UTF-16', Buffer.from('port=80', 'utf16le')],
  ['a cut UTF-8 sequence', Buffer.from('中').subarray(0, 2)],
])('%s is not opened as text', (_, bytes) => {
  expect(decodeText(bytes)).toBeNull();
});

test('what the editor hides is named', () => {
  expect(invisibleTraits('a\nb\n')).toEqual([]);
  expect(invisibleTraits('\uFEFFa\r\n')).toEqual(['byte order mark', 'CRLF line endings']);
  expect(invisibleTraits('a\r\nb\n')).toEqual(['mixed line endings']);
});
