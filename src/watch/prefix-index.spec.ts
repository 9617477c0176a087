import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { PrefixIndex } from './prefix-index.js';

const text = fc.string({ unit: fc.constantFrom('a', 'b'), maxLength: 4 });

test('the index finds exactly the members whose prefix a name has', () => {
  fc.assert(
    fc.property(fc.array(fc.tuple(text, fc.boolean())), text, (members, name) => {
      const index = new PrefixIndex<number>();
      members.forEach(([prefix], member) => index.add(prefix, member));
      members.forEach(([prefix, leaves], member) => leaves && index.delete(prefix, member));
      const found = [...index.groupsFor(name)].flatMap((group) => [...group]);
      const wanted = members.flatMap(([prefix, leaves], member) =>
        !leaves && name.startsWith(prefix) ? [member] : [],
      );
      expect(found.sort()).toEqual(wanted.sort());
    }),
    { seed: 5, numRuns: 500 },
  );
});
