import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { SortedMap } from '#base';
import { Interest } from './interest.js';
import { Snapshot } from './snapshot.js';
import { WatchQuery } from './watch.schemas.js';

const key = fc.string({ unit: fc.constantFrom(...'abc'), minLength: 1, maxLength: 3 });
const edits = fc.array(fc.tuple(key, fc.boolean()), { maxLength: 6 });
// Two values fill a slice.
const value = Buffer.alloc(33_000, 'x');

test('a snapshot shows the moment it was taken, whatever changes between its slices', () => {
  const queries = fc.record({
    config: fc.array(fc.constantFrom('', 'a', 'ab', 'b', 'ca'), { minLength: 1, maxLength: 3 }),
    key: fc.array(key, { maxLength: 5 }),
  });
  const audience = { id: '1', labels: [], addresses: [], percent: 100 };
  fc.assert(
    fc.property(fc.array(key, { maxLength: 30, size: 'max' }), queries, fc.array(edits), (initial, query, rounds) => {
      const keys = new SortedMap<any>();
      const first = { version: 1, revision: 1, format: 'text', value };
      const canary = { ...first, version: 2, audience };
      for (const name of initial) keys.set(name, name.endsWith('b') ? { ...first, canary } : first);
      const caller: any = { origin: { address: null }, may: (_permission, { name }) => !name.endsWith('cc') };
      const index = {
        entries: (_namespace, prefix, after) => keys.entries(prefix, after),
        record: ({ key }) => keys.get(key),
        state: (_ref, state) => state,
      };
      const encoder = { presentKey: ({ body }) => body, earlierKey: ({ body }) => body };
      const snapshot = new Snapshot(
        new Interest('default', WatchQuery.parse(query), caller),
        index,
        {} as any,
        encoder,
      );

      let text = '';
      for (const slice of snapshot.slices()) {
        text += slice;
        for (const [name, deletes] of rounds.pop() ?? []) {
          const before = keys.get(name) ?? null;
          const after = { version: 3, revision: 3, format: 'text', value };
          if (deletes) keys.delete(name);
          else keys.set(name, after);
          snapshot.changed({ namespace: 'default', key: name, before, canaryBefore: before?.canary, after });
        }
      }
      const wanted = [...new Set(initial)].filter(
        (name) =>
          !name.endsWith('cc') && (query.key.includes(name) || query.config.some((prefix) => name.startsWith(prefix))),
      );
      const shown = JSON.parse(`{${text}}`).config.map(({ key, version }) => `${key}@${version}`);
      expect(shown.sort()).toEqual(wanted.map((name) => `${name}@${name.endsWith('b') ? 2 : 1}`).sort());
    }),
    { seed: 11, numRuns: 200 },
  );
});
