import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { parse as parseWithYaml } from 'yaml';
import { parseDocuments } from './parse.js';
import { Numeral, toJson, type Value } from './value.js';
import { flatten, toProperties, toYaml } from './write.js';

const SEEDED = { seed: 20270104, numRuns: 150 };

const parse = (format: any, text: string | Buffer, secret = false) =>
  parseDocuments({ key: 'k', format, value: Buffer.from(text), secret });
const view = (format: string, text: string) => toJson(parse(format, text)).slice(1, -1);

function refusal(format: string, text: string | Buffer, secret = false): any {
  try {
    parse(format, text, secret);
  } catch (error: any) {
    expect(error.kind).toBe('unprocessable');
    return { detail: error.message, ...error.extra };
  }
  throw new Error('It was accepted');
}

describe('a parsed view', () => {
  test.each([
    ['yaml', 'a: 000\nb: 0123\nc: no\nd: 1.10', '{"a":0,"b":123,"c":"no","d":1.10}'],
    ['yaml', '%YAML 1.1\n---\n[no, 0123, 1:30, 2001-01-01]', '["no",123,"1:30","2001-01-01"]'],
    ['yaml', '[0x7fffffffffffffff, 0o17, +1, .5, 1., -.inf, ~]', '[9223372036854775807,15,1,0.5,1.0,"-Infinity",null]'],
    ['yaml', '1.10: a\ntrue: b\n"<<": c\nd: !Ref e', '{"1.10":"a","true":"b","<<":"c","d":"e"}'],
    ['yaml', 'a: &a {x: 1, y: 1}\nb: {x: 2, <<: [*a, {y: 3, z: 3}]}', '{"a":{"x":1,"y":1},"b":{"x":2,"y":1,"z":3}}'],
    ['yaml', 'a: 1\n---\n# nothing\n---\n- b\n...\n', '{"a":1},null,["b"]'],
    ['yaml', '', 'null'],
    ['yaml', '# old\ra: 1\r', '{"a":1}'],
    ['json', '[127525757991925097, -9007199254740993, "A2019"]', '[127525757991925097,-9007199254740993,"A2019"]'],
    ['json', '[0.12345678901234567890123, 1E400]', '[0.12345678901234567890123,1E400]'],
    ['toml', 'a = 9223372036854775807\nb = 2.0\nc = nan', '{"a":9223372036854775807,"b":2.0,"c":"NaN"}'],
    ['toml', '[[t]]\nat = 1979-05-27T07:32:00-08:00', '{"t":[{"at":"1979-05-27T07:32:00-08:00"}]}'],
    ['properties', 'dir=C:\\new\na = 1\\\n  2\nb 007\nb:\\u4e2d', '{"dir":"C:\\new","a":"12","b":"中"}'],
    ['properties', '#---\na=1\n#---\na=2\n#----\nb=3', '{"a":"1"},{"a":"2","b":"3"}'],
  ])('of %s %j is exact', (format, text, json) => expect(view(format, text)).toBe(json));

  const SAMPLES = {
    json: '{\n"__proto__": {\n"名": "😀"}}\n',
    yaml: '# 注释\n__proto__:\n  名: >-\n    😀\n',
    toml: '# 注释\n[__proto__]\n"名" = """\n😀"""\n',
    properties: '__proto__=\\\n  😀\n# 注释\n',
  };

  test.each(Object.entries(SAMPLES))(
    'of %s ignores a byte order mark and CRLF, and __proto__ is a name',
    (format, text) => {
      const expected = format === 'properties' ? '{"__proto__":"😀"}' : '{"__proto__":{"名":"😀"}}';
      expect(view(format, text)).toBe(expected);
      expect(view(format, `\uFEFF${text.replaceAll('\n', '\r\n')}`)).toBe(expected);
    },
  );
});

describe('a refusal', () => {
  test.each([
    ['json', '{\r\n  "a": 1,\r\n}', 3, 1, 'comma'],
    ['json', '\uFEFF{"😀" 1}', 1, 6, 'colon'],
    ['json', '{"a": 1} // why', 1, 10, 'no comments'],
    ['json', '{"a": 1,\n "a": 2}', 2, 2, 'repeated'],
    ['json', '', 1, 1, 'value is expected'],
    ['yaml', 'a: 1\n---\nb:\n\tc: 1', 4, 1, 'Tabs'],
    ['yaml', 'a: 1\nb: 2\na: 3', 3, 1, 'repeated'],
    ['yaml', 'a: 1\n]\nb: 2', 2, 1, 'Unexpected'],
    ['yaml', 'include: *.txt', 1, 10, 'quotes'],
    ['yaml', 'a: &a [*a]', 1, 8, 'anchor'],
    ['yaml', 'a: &a 1\n---\nb: *a', 3, 4, 'anchor'],
    ['yaml', 'a: {{ template }}', 1, 5, 'must be text'],
    ['toml', 'a = 1\na = 2', 2, 1, 'redefine'],
    ['properties', '# C:\\users\na=\\\\users\\\r\n  \\u4e2d\nb=C:\\users', 4, 5, 'hexadecimal'],
    ['properties', Buffer.from('a=1\nb=caf\xe9s', 'latin1'), 2, 6, 'UTF-8'],
    ['yaml', Buffer.from('\uFEFFa: 1', 'utf16le'), 1, 1, 'UTF-8'],
  ])('of %s %j names the place and the cause', (format, text, line, column, cause) => {
    expect(refusal(format, text)).toEqual({ key: 'k', line, column, detail: expect.stringContaining(cause) });
  });

  test('of a secret quotes none of it', () => {
    const text = 'password: |hunter2';
    expect(refusal('yaml', text).detail).toContain('hunter2');
    expect(refusal('yaml', text, true).detail).toBe('"k" is not valid YAML at line 1, column 12');
  });

  const times = (count: number, line: (index: number) => string) =>
    Array.from({ length: count }, (_, i) => line(i)).join('\n');
  const laughs = `a0: &a0 [x]\n${times(30, (i) => `a${i + 1}: &a${i + 1} [*a${i}, *a${i}, *a${i}]`)}`;
  const merges = `a: &a\n${times(1000, (i) => `  k${i}: 1`)}\n${times(1000, (i) => `b${i}: {<<: *a}`)}`;

  test.each([
    ['an alias bomb', 'yaml', laughs, '200000 values'],
    ['a merge bomb', 'yaml', merges, '200000 values'],
    [
      'a long text with many aliases',
      'yaml',
      `- &a ${'x'.repeat(100_000)}\n${'- *a\n'.repeat(200)}`,
      '16777216 characters',
    ],
    [
      'a long name over many values',
      'json',
      `{"${'x'.repeat(100_000)}": [${'1,'.repeat(200)}1]}`,
      '16777216 characters',
    ],
    ['nesting by aliases', 'yaml', `- &a0 x\n${times(70, (i) => `- &a${i + 1} [*a${i}]`)}`, '64 levels'],
    ['deep JSON', 'json', '['.repeat(1_000_000), '64 levels'],
    ['deep flow YAML', 'yaml', '['.repeat(1_000_000), '64 levels'],
    ['deep block YAML', 'yaml', '- '.repeat(500_000), '64 levels'],
    ['deep TOML arrays', 'toml', `a = ${'['.repeat(1_000_000)}`, '64 levels'],
    ['deep TOML tables', 'toml', `[${'a.'.repeat(20_000)}a]`, '64 levels'],
  ])('of %s names the limit', (_, format, text, limit) => {
    expect(refusal(format, text, true).detail).toContain(`limit of ${limit}`);
  });

  test.each(['json', 'yaml'])('of %s begins just past the depth limit', (format) => {
    const nested = (depth: number) => `${'['.repeat(depth)}1${']'.repeat(depth)}`;
    expect(view(format, nested(64))).toBe(nested(64));
    expect(refusal(format, nested(65)).detail).toContain('64 levels');
  });
});

describe('for any value', () => {
  const text = fc.oneof(
    fc.string({ unit: 'grapheme', maxLength: 6 }),
    fc.string({ unit: fc.constantFrom(...' \n\t#:=-\\"\'a1'), maxLength: 6 }),
    fc.constantFrom('__proto__', '<<', 'no', '0123', '1e3', '~', '---', '1:30'),
  );
  const integer = fc.bigInt({ min: -(2n ** 63n), max: 2n ** 64n }).map((digits) => new Numeral(`${digits}`));
  const { value } = fc.letrec<{ value: Value }>((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(text, integer, fc.constantFrom(null, true, false, new Numeral('1.10'))),
      fc.array(tie('value'), { maxLength: 4 }),
      fc.array(fc.tuple(text, tie('value')), { maxLength: 4 }).map((entries) => new Map(entries)),
    ),
  }));

  test('JSON and YAML read back what was written, and YAML 1.1 reads the same', () => {
    fc.assert(
      fc.property(value, (written) => {
        const json = toJson(written);
        expect(view('json', json)).toBe(json);
        expect(view('yaml', json)).toBe(json);
        expect(view('yaml', toYaml(written))).toBe(json);
        expect(JSON.stringify(parseWithYaml(toYaml(written), { version: '1.1' }))).toBe(
          JSON.stringify(JSON.parse(json)),
        );
      }),
      SEEDED,
    );
  });

  test('properties read back what was written', () => {
    fc.assert(
      fc.property(fc.array(fc.tuple(text, text)), (entries) => {
        const written = new Map(entries);
        expect(view('properties', toProperties(flatten(written)))).toBe(toJson(written));
      }),
      SEEDED,
    );
  });

  test('damaged text is parsed or refused with a place, and JSON.parse agrees', () => {
    const damage = fc.string({ unit: fc.constantFrom(...'{}[]",:\\u0-.e \n*&|=\0\u00a0'), maxLength: 3 });
    fc.assert(
      fc.property(value, fc.nat(), damage, (written, place, inserted) => {
        const characters = [...toJson(written)];
        const damaged = characters.toSpliced(place % characters.length, 1, inserted).join('');
        for (const format of ['json', 'yaml', 'toml', 'properties']) {
          try {
            parse(format, damaged);
          } catch (error: any) {
            expect(error.extra).toMatchObject({ line: expect.any(Number), column: expect.any(Number) });
            if (format === 'json' && !error.message.includes('repeated')) expect(() => JSON.parse(damaged)).toThrow();
            continue;
          }
          if (format === 'json') expect(JSON.parse(view(format, damaged))).toEqual(JSON.parse(damaged));
        }
      }),
      { ...SEEDED, numRuns: 400 },
    );
  });
});
