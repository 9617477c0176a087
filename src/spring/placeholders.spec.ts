import { expect, test } from '@jest/globals';
import { Placeholders } from './placeholders.js';

const fill = (text: string, settings: Record<string, string>) =>
  new Placeholders(new Map(Object.entries(settings))).fill(text);

test.each([
  ['${url}/x', 'http://db/x'],
  ['${missing}', '${missing}'],
  ['${missing:http://${host}:1}', 'http://db:1'],
  ['${missing:{"a":1}}${host:}', '{"a":1}db'],
  ['${${which}}', 'db'],
  ['\\${host} ${host', '${host} ${host'],
])('%s becomes %s', (text, filled) => {
  expect(fill(text, { host: 'db', url: 'http://${host}', which: 'host' })).toBe(filled);
});

test('circles and bombs are refused', () => {
  expect(() => fill('${a}', { a: '${b}', b: '${a}' })).toThrow('circle');
  const doubling = Array.from({ length: 50 }, (_, i) => [`a${i}`, `\${a${i + 1}}\${a${i + 1}}`]);
  expect(() => fill('${a0}', Object.fromEntries(doubling))).toThrow('limit of 16777216 characters');
});
