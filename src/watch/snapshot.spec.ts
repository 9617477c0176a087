import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { SortedMap } from '#base';
import { ServiceNodes } from '../registry/service-nodes.js';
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

test('a filtered service is read a little in each turn, and as it was when the snapshot was taken', () => {
  const nodes = new ServiceNodes({ probe: null, protectionThreshold: 0 });
  let looks = 0;
  const put = (id: string, zone: string) => {
    const instance = { id, status: 'up', toJSON: () => id };
    Object.defineProperty(instance, 'zone', { get: () => (looks++, zone) });
    nodes.set(id, { instance, marks: {} } as any);
  };
  const ids = Array.from({ length: 6000 }, (_, index) => String(10_000 + index));
  const wanted = ids.filter((id) => id.endsWith('99') && id > '11');
  for (const id of ids) put(id, wanted.includes(id) ? 'east' : 'west');
  const caller: any = { origin: { address: null }, may: () => true };
  const interest = new Interest('default', WatchQuery.parse({ service: ['big'], zone: 'east' }), caller);
  const snapshot = new Snapshot(interest, {} as any, { service: () => nodes } as any, {} as any);
  expect(looks).toBe(0);

  for (const id of ids.slice(0, 2000)) nodes.set(id, undefined);
  for (const id of ids.slice(2000, 4000)) put(id, 'east');
  for (const id of ids.slice(4000)) put(`${id}+`, 'east');
  let text = '';
  for (const slice of snapshot.slices()) {
    expect(looks).toBeLessThanOrEqual(2048);
    if (slice.length === 0) looks = 0;
    text += slice;
  }
  expect(JSON.parse(`{${text}}`).services).toEqual([{ name: 'big', instances: wanted }]);
});
