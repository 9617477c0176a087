import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { ByteReader, ByteWriter, decodeBatch, encodeBatch, MalformedInput, Queue } from '#base';

const bytes = fc.uint8Array({ maxLength: 300, size: 'max' }).map((array) => Buffer.from(array));
const SEEDED = { seed: 1, numRuns: 300 };

test('what a writer appends, a reader returns', () => {
  const text = fc.option(fc.oneof(fc.string({ size: 'medium' }), fc.string({ unit: 'grapheme' })));
  const row = fc.tuple(fc.integer(), fc.maxSafeInteger(), text, fc.option(bytes));
  const roundTrip = fc.property(fc.array(row), (rows) => {
    const out = new ByteWriter(1);
    for (const [int, long, text, data] of rows) {
      out.int(int).long(long).text(text).bytes(data);
      out.binary(data && data.toString('latin1'));
    }
    const input = new ByteReader(out.take());
    for (const row of rows) {
      expect([input.int(), input.long(), input.text(), input.bytes()]).toEqual(row);
      expect(input.bytes()).toEqual(row[3]);
    }
    expect(input.remaining).toBe(0);
  });
  fc.assert(roundTrip, SEEDED);
});

test('a batch with any one bit flipped is refused', () => {
  const flipped = fc.property(bytes, bytes, fc.nat(), (membership, payload, bit) => {
    const batch = encodeBatch(2 ** 32 + 1, 2 ** 33 + 5, membership, payload);
    expect(decodeBatch(new ByteReader(batch.bytes))).toEqual(batch);
    batch.bytes[(bit >> 3) % batch.bytes.length] ^= 1 << (bit & 7);
    expect(() => decodeBatch(new ByteReader(batch.bytes))).toThrow(MalformedInput);
  });
  fc.assert(flipped, SEEDED);
});

test('a queue keeps its order as it wraps and grows', () => {
  const likeAnArray = fc.property(fc.array(fc.option(fc.nat(), { freq: 3 }), { size: 'medium' }), (steps) => {
    const queue = new Queue();
    const model = [];
    for (const step of steps) {
      if (step === null) expect(queue.shift()).toBe(model.shift());
      else for (const list of [queue, model]) list.push(step);
    }
    expect([...queue]).toEqual(model);
  });
  fc.assert(likeAnArray, SEEDED);
});
