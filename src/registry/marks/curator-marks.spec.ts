import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { decodeInstance } from '../curator-format.js';
import { withMarks, withoutMarks } from './curator-marks.js';

const marked = (text: string, marks = {}) => `${withMarks(Buffer.from(text), { drained: true, ...marks })}`;

test('marks change only their own fields, and come off again', () => {
  const extra = fc.dictionary(fc.string({ unit: 'binary' }), fc.jsonValue({ stringUnit: 'binary' }));
  const said = fc.record({ instance_status: fc.constantFrom('UP', 'DOWN'), weight: fc.string() }, { requiredKeys: [] });
  const marks = fc.record({ drained: fc.constant(true), weight: fc.option(fc.nat(100), { nil: undefined }) });
  fc.assert(
    fc.property(extra, extra, said, marks, fc.nat(2), (top, entries, said, marks, indent) => {
      const own = { ...top, address: 'host', port: 80, payload: { ...top, metadata: { ...entries, ...said } } };
      const text = JSON.stringify(own, null, indent);
      const data = withMarks(Buffer.from(text), marks);
      const expected = JSON.parse(text);
      expected.enabled = false;
      Object.assign(expected.payload.metadata, {
        instance_status: 'OUT_OF_SERVICE',
        'zabra.replaced': expect.any(String),
        ...(marks.weight !== undefined && { weight: `${marks.weight}` }),
      });
      expect(JSON.parse(`${data}`)).toEqual(expected);
      expect(JSON.parse(`${withoutMarks(data)}`)).toEqual(JSON.parse(text));
    }),
    { seed: 6, numRuns: 200 },
  );
});

test('numbers, deep nests and long escapes keep their text', () => {
  const kept = [
    '"id":9223372036854775807',
    '"ratio":1.10',
    `"deep":${'['.repeat(20_000)}${']'.repeat(20_000)}`,
    `"quotes":"${'\\"'.repeat(10_000)}"`,
  ].join();
  const text = marked(`\uFEFF {"address":"h","port":1,${kept},"payload":{"serial":-9007199254740993,"metadata":null}}`);
  expect(text).toContain(kept);
  expect(text).toContain('"serial":-9007199254740993');
  expect(decodeInstance(Buffer.from(text))).toMatchObject({ metadata: { instance_status: 'OUT_OF_SERVICE' } });
});

test.each(['null', '"text"', '{"@class":"com.example.Details"}'])('the payload %s gains no field', (payload) => {
  const own = `{"address":"h","port":1,"payload":${payload}`;
  expect(marked(`${own}}`, { weight: 2 })).toBe(`${own},"enabled":false}`);
});

test('a client that writes back what it read keeps its own edits, and no mark', () => {
  const own = '{"address":"h","port":1,"payload":{"metadata":{"weight":"3"}}}';
  const edited = marked(own, { weight: 9 }).replace('"instance_status":"OUT_OF_SERVICE"', '"instance_status":"DOWN"');
  expect(JSON.parse(`${withoutMarks(Buffer.from(edited))}`)).toEqual({
    ...JSON.parse(own),
    payload: { metadata: { weight: '3', instance_status: 'DOWN' } },
  });
});

test('no made-up record of what was replaced throws, which on the leader would stop it', () => {
  const entry = fc.oneof(fc.string(), fc.json(), fc.jsonValue(), fc.constant('{"weight":{"by":"1","was":2}}'));
  fc.assert(
    fc.property(entry, (entry) => {
      const node = { address: 'h', port: 1, payload: { metadata: { weight: '1', 'zabra.replaced': entry } } };
      expect(decodeInstance(withoutMarks(Buffer.from(JSON.stringify(node))))).toMatchObject({ address: 'h' });
    }),
    { seed: 7, numRuns: 200 },
  );
  expect(`${withoutMarks(Buffer.from('zabra.replaced'))}`).toBe('zabra.replaced');
});
