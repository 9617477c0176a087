import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { ServiceNodes } from './service-nodes.js';

const change = fc.tuple(
  fc.nat(1500).map(String),
  fc.constantFrom('up', 'up', 'up', 'out-of-service', 'unreadable', 'gone'),
);

test('the encoded lists follow every change, in a service of many chunks', () => {
  const burst = fc.oneof(fc.array(change, { minLength: 600, maxLength: 700 }), fc.array(change, { maxLength: 2 }));
  fc.assert(
    fc.property(fc.array(burst, { minLength: 6 }), (bursts) => {
      const nodes = new ServiceNodes();
      const model = new Map<string, string>();
      const idsIn = (part: any) => JSON.parse(`[${Buffer.concat(nodes.json(part))}]`).map(({ id }) => id);
      const idsWith = (...statuses: string[]) =>
        [...model.keys()].filter((id) => statuses.includes(model.get(id)!)).sort();
      for (const changes of bursts) {
        for (const [id, status] of changes) {
          const node: any = status === 'unreadable' ? { instance: null, problem: 'é' } : { instance: { id, status } };
          nodes.set(id, status === 'gone' ? undefined : node);
          model.set(id, status);
        }
        const [fit, all, unreadable] = [idsWith('up'), idsWith('up', 'out-of-service'), idsWith('unreadable')];
        expect(['fit', 'all', 'unreadable'].map(idsIn)).toEqual([fit, all, unreadable]);
        expect(nodes.summary('')).toMatchObject({
          instances: all.length,
          fit: fit.length,
          unreadable: unreadable.length,
        });
      }
    }),
    { seed: 9, numRuns: 15 },
  );
});
