import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { formatByExtension } from '../formats.js';
import { layersOf } from './layer-names.js';
import { matchesProfiles } from './profile-match.js';
import { resolveSettings } from './settings-task.js';

function resolve(layers: Record<string, string>[], profiles: string[] = []) {
  const keysOf = (values: Record<string, string>, layer: number) =>
    Object.entries(values).map(([name, text]) => ({
      key: `${layer}/${name}`,
      version: 1,
      format: formatByExtension(name) ?? 'text',
      value: Buffer.from(text),
    }));
  const layered = {
    profiles,
    layers: layers.map((values, layer) => ({ name: `${layer}`, keys: keysOf(values, layer) })),
  };
  return JSON.parse(resolveSettings(layered).toString());
}

test('layers run from the shared one to the last profile of the application', () => {
  expect(layersOf({ applications: ['orders'], profiles: ['prod', 'eu'] }).join(' ')).toBe(
    'application application,prod application,eu orders orders,prod orders,eu',
  );
  expect(layersOf({ applications: ['application'], profiles: ['a', 'b', 'a'] }).join(' ')).toBe(
    'application application,b application,a',
  );
});

test.each<[string, Record<string, string>[], object]>([
  ['maps merge', [{ 'a.yml': 'db: {url: u, pool: 1}' }, { 'a.toml': '[db]\npool = 2' }], { db: { url: 'u', pool: 2 } }],
  ['lists are replaced', [{ 'a.yml': 'l: [{a: 1}, 2]' }, { 'a.json': '{"l": [{"b": 1}]}' }], { l: [{ b: 1 }] }],
  ['by indexed names too', [{ 'a.yml': 'l: [1, 2, 3]' }, { 'l[10]': 'c', 'l[2].x': 'b' }], { l: [{ x: 'b' }, 'c'] }],
  ['and by nothing', [{ 'a.yml': 'l: [1]' }, { 'a.yml': 'l: []' }], { l: [] }],
  ['single keys beat documents', [{ 'a/b': 'single', 'z.yml': 'a: {b: document}' }], { a: { b: 'single' } }],
  ['but not a higher layer', [{ 'a.b': 'single' }, { 'a.properties': 'a.b=higher' }], { a: { b: 'higher' } }],
  ['a value replaces a map', [{ 'a.yml': 'tls: {cert: c}' }, { 'a.yml': 'tls: false' }], { tls: false }],
  ['a map replaces a value', [{ 'a.yml': 'tls: false' }, { 'a.yml': 'tls: {cert: c}' }], { tls: { cert: 'c' } }],
  [
    'an empty heading wipes no map',
    [{ 'a.yml': 'db: {a: 1}\nb: 1' }, { 'a.yml': 'db:\nb:' }],
    { db: { a: 1 }, b: null },
  ],
  [
    'a name has a value and members',
    [{ 'log.com.shop': 'debug' }, { 'log.com': 'info' }],
    { log: { com: 'info', 'com.shop': 'debug' } },
  ],
  ['a dotted name stays whole', [{ 'a.json': '{"h": {"a.com": 1}}' }, { 'h.a.com': '2' }], { h: { 'a.com': '2' } }],
  ['odd names are one step', [{ 'a.json': '{"": 1, "a..b": 2, "[0]": 3}' }], { '': 1, 'a..b': 2, '[0]': 3 }],
  ['a document that is no map is named by its key', [{ 'db/ids.json': '[1]', 'empty.yml': '' }], { db: { ids: [1] } }],
])('%s', (_, layers, settings) => expect(resolve(layers).settings).toEqual(settings));

test('every flat value names its origin', () => {
  const { flat, origins } = resolve([{ 'a.yml': 'a: {b: [1, {}], c: []}\n__proto__: 1' }, { 'a.d': 'x' }]);
  expect(JSON.stringify(flat)).toBe('{"a.b[0]":1,"a.b[1]":{},"a.c":[],"a.d":"x","__proto__":1}');
  expect(Object.values<any>(origins).map(({ key }) => key)).toEqual([
    '0/a.yml',
    '0/a.yml',
    '0/a.yml',
    '1/a.d',
    '0/a.yml',
  ]);
});

test('a document for other profiles is left out', () => {
  const layer = {
    'a.yml': 'a: base\n---\nspring: {config: {activate: {on-profile: [dev, prod & !eu]}}}\na: chosen',
    'b.properties': 'b=base\n#---\nspring.profiles=default\nb=chosen',
  };
  expect(resolve([layer]).flat).toMatchObject({ a: 'base', b: 'chosen' });
  expect(resolve([layer], ['prod']).flat).toMatchObject({ a: 'chosen', b: 'base' });
  expect(resolve([layer], ['prod', 'eu']).flat).toEqual({ a: 'base', b: 'base' });
  expect(() => resolve([{ 'a.yml': 'spring.config.activate.on-profile: a &' }])).toThrow('"0/a.yml" has a malformed');
});

test("profile expressions follow Spring's grammar", () => {
  const results = ['a', '!a', 'a & b', 'b | a', '!(b | c) & a', 'a & b | c', '(a', 'a)', 'a b', '&'];
  expect(results.map((expression) => matchesProfiles(expression, ['a']))).toEqual([
    ...[true, false, false, true, true],
    ...Array(5).fill(undefined),
  ]);
});

test('any JSON layers resolve as a plain recursive merge does', () => {
  const isMap = (value: unknown) => typeof value === 'object' && !Array.isArray(value);
  const merge = (low: any, high: any): any =>
    isMap(low) && isMap(high)
      ? { ...low, ...Object.fromEntries(Object.entries(high).map(([name, value]) => [name, merge(low[name], value)])) }
      : high;
  const { map } = fc.letrec((tie) => ({
    map: fc.dictionary(fc.constantFrom('a', 'b', 'c'), tie('value'), { maxKeys: 3, noNullPrototype: true }),
    value: fc.oneof({ maxDepth: 3 }, fc.nat(9), fc.array(tie('value'), { maxLength: 2 }), tie('map')),
  }));
  fc.assert(
    fc.property(fc.array(map, { minLength: 1, maxLength: 4 }), (documents) => {
      const { settings, flat, origins } = resolve(
        documents.map((document) => ({ 'a.json': JSON.stringify(document) })),
      );
      expect(settings).toEqual(documents.reduce(merge));
      for (const [name, value] of Object.entries(flat)) {
        const pick = (root: any) => name.match(/\w/g)!.reduce((node, step) => node[step], root);
        expect(pick(settings)).toEqual(value);
        expect(pick(documents[parseInt(origins[name].key)])).toEqual(value);
      }
    }),
    { seed: 20270104, numRuns: 300 },
  );
});
