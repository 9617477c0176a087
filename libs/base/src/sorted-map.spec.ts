import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { SortedMap } from './sorted-map.js';

const key = fc.string({ unit: fc.constantFrom(...'ab/é'), minLength: 1, maxLength: 7, size: 'max' });
const keys = fc.array(key, { maxLength: 2500, size: 'max' });

test('a sorted map agrees with a plain map that is sorted for each question', () => {
  fc.assert(
    fc.property(keys, key, keys, fc.array(fc.tuple(key, key)), (first, cleared, second, questions) => {
      const map = new SortedMap<number>();
      const model = new Map<string, number>();
      for (const either of [map, model]) {
        first.forEach((name, index) => either.set(name, index));
        // Deleting a whole range empties chunks.
        for (const name of [...first, ...second]) if (name < cleared) either.delete(name);
        second.forEach((name, index) => (index % 3 ? either.set(name, -index) : either.delete(name)));
      }
      const sorted = [...model].sort(([a], [b]) => (a < b ? -1 : 1));
      expect(map.size).toBe(model.size);
      expect([...map.entries()].join()).toBe(sorted.join());
      for (const [name, after] of questions) {
        const prefix = name.slice(0, 2);
        expect(map.get(name)).toBe(model.get(name));
        expect([...map.entries(prefix, after)].join()).toBe(
          sorted.filter(([candidate]) => candidate.startsWith(prefix) && candidate > after).join(),
        );
      }
    }),
    { seed: 1, numRuns: 30 },
  );
});
