import { expect, test } from '@jest/globals';
import { parseMasterKeys } from './master-key-file.js';

const key = Buffer.alloc(32, 0xfb);

test.each(['base64', 'base64url', 'hex'] as const)('a key in %s is read from a file as people save it', (encoding) => {
  const keys = parseMasterKeys(`\ufeff# old\r\n${'0'.repeat(64)}\r\n\r\n  ${key.toString(encoding)}  `);
  expect(keys.map(({ bytes }) => bytes)).toEqual([Buffer.alloc(32), key]);
});

test('a bad file is refused by line, and is not quoted', () => {
  expect(() => parseMasterKeys('# nothing\n')).toThrow('it holds no key');
  expect(() => parseMasterKeys('\nmy passphrase\n')).toThrow(/^line 2 is not 32 bytes(?!.*passphrase)/);
  expect(() => parseMasterKeys(key.toString('base64').slice(2))).toThrow('line 1');
});
