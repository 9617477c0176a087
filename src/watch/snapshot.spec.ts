import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { SortedMap } from '#base';
import { Interest } from './interest.js';
import { Snapshot } from './snapshot.js';

const key = fc.string({ unit: fc.constantFrom(...'abc'), minLength: 1, maxLength: 3 });
const edits = fc.array(fc.tuple(key, fc.boolean()), { maxLength: 6 });
// Two values fill a slice.
const value = Buffer.alloc(33_000, 'x');

test('a snapshot shows the moment it was taken, whatever changes between its slices', () => {
  const prefixes = fc.array(fc.constantFrom('', 'a', 'ab', 'b', 'ca'), { minLength: 1, maxLength: 3 });
  fc.assert(
    fc.property(fc.array(key, { maxLength: 30, size: 'max' }), prefixes, fc.array(edits), (initial, config, rounds) => {
      const keys = new SortedMap<any>();
      for (const name of initial) keys.set(name, { version: 1, revision: 1, format: 'text', value });
      const caller: any = { may: (_permission, { name }) => !name.endsWith('cc') };
      const index = {
        entries: (_namespace, prefix, after) => keys.entries(prefix, after),
        state: (_ref, state) => state,
      };
      const snapshot = new Snapshot(new Interest('default', { config, service: [] }, caller), index, {} as any);

      let text = '';
      for (const slice of snapshot.slices('{')) {
        text += slice;
        for (const [name, deletes] of rounds.pop() ?? []) {
          const before = keys.get(name) ?? null;
          const after = { version: 2, revision: 2, format: 'text', value };
          if (deletes) keys.delete(name);
          else keys.set(name, after);
          snapshot.changed({ namespace: 'default', key: name, before, after });
        }
      }
      const wanted = [...new Set(initial)].filter(
        (name) => !name.endsWith('cc') && config.some((prefix) => name.startsWith(prefix)),
      );
      const shown = JSON.parse(text).config.map(({ key, version }) => `${key}@${version}`);
      expect(shown.sort()).toEqual(wanted.map((name) => `${name}@1`).sort());
    }),
    { seed: 11, numRuns: 200 },
  );
});
