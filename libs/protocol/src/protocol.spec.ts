import { expect, test } from '@jest/globals';
import { digestIdentity } from './acl.js';
import { isWithin, parentOf, pathProblem } from './paths.js';

test.each(['/', '/a', '/a/b', '/...', '/.a/a.', '/a b', '/é/名', '/\u00a0\uf900\uffef'])(
  '%j is a legal path',
  (path) => {
    expect(pathProblem(path)).toBeNull();
  },
);

test.each([
  ['', 'start with /'],
  ['a/b', 'start with /'],
  ['/a/', 'end with /'],
  ['/a//b', 'empty name'],
  ['/.', '. or ..'],
  ['/a/../b', '. or ..'],
  ['/a\0', 'U+0000'],
  ['/\u009f', 'U+009F'],
  ['/😀', 'U+1F600'],
  ['/\uf8ff', 'U+F8FF'],
  ['/\ufff0', 'U+FFF0'],
])('%j is refused with the reason', (path, reason) => {
  expect(pathProblem(path)).toContain(reason);
});

test('paths relate by whole segments', () => {
  expect(['/a', '/a/b', '/ab', '/'].map((path) => isWithin(path, '/a'))).toEqual([true, true, false, false]);
  expect(isWithin('/a', '/')).toBe(true);
  expect(['/a', '/a/b'].map(parentOf)).toEqual(['/', '/a']);
});

test('a digest identity is the user and the SHA-1 of the whole credential', () => {
  expect(digestIdentity(Buffer.from('super:test'))).toBe('super:D/InIHSb7yEEbrWz8b9l71RjZJU=');
});
