import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { covers, merged, without } from './ranges.js';

const range = fc.record({ first: fc.nat(40), last: fc.nat(40) });
const NUMBERS = Array.from({ length: 42 }, (_, n) => n);

test('merging and subtracting ranges agree with doing it number by number', () => {
  fc.assert(
    fc.property(range, fc.array(range), (whole, ranges) => {
      for (const n of NUMBERS) {
        expect(covers(merged(ranges), n)).toBe(covers(ranges, n));
        expect(covers(without(whole, ranges), n)).toBe(covers([whole], n) && !covers(ranges, n));
      }
      merged(ranges).forEach(({ last }, i, all) => expect(all[i + 1]?.first ?? Infinity).toBeGreaterThan(last + 1));
    }),
    { seed: 1 },
  );
});
