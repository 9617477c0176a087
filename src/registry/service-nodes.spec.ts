import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { ServiceNodes } from './service-nodes.js';

const change = fc.tuple(
  fc.nat(1500).map(String),
  fc.constantFrom('up', 'up', 'failing', 'out-of-service', 'unreadable', 'gone'),
);

test('the encoded lists follow every change, in a service of many chunks', () => {
  const burst = fc.oneof(fc.array(change, { minLength: 600, maxLength: 700 }), fc.array(change, { maxLength: 2 }));
  fc.assert(
    fc.property(fc.array(burst, { minLength: 6 }), fc.constantFrom(0, 0.67, 1), (bursts, protectionThreshold) => {
      const nodes = new ServiceNodes({ probe: null, protectionThreshold });
      const isOdd = (id: string) => Number(id) % 2 === 1;
      const model = new Map<string, string>();
      const idsIn = (part: any, matches?) =>
        JSON.parse(`[${Buffer.concat(nodes.json(part, matches))}]`).map(({ id }) => id);
      const idsWith = (...statuses: string[]) =>
        [...model.keys()].filter((id) => statuses.includes(model.get(id)!)).sort();
      for (const changes of bursts) {
        for (const [id, status] of changes) {
          const node: any =
            status === 'unreadable'
              ? { instance: null, problem: 'é' }
              : { instance: { id, status, zone: '上海' }, marks: {} };
          nodes.set(id, status === 'gone' ? undefined : node);
          model.set(id, status);
        }
        const [up, willing] = [idsWith('up'), idsWith('up', 'failing')];
        const fit = up.length / willing.length < protectionThreshold ? willing : up;
        const [all, unreadable] = [idsWith('up', 'failing', 'out-of-service'), idsWith('unreadable')];
        expect([idsIn('fit'), idsIn('all'), idsIn('unreadable')]).toEqual([fit, all, unreadable]);
        expect(idsIn('fit', ({ id }) => isOdd(id))).toEqual(fit.filter(isOdd));
        expect(nodes.fit(({ id }) => isOdd(id)).map(({ id }) => id)).toEqual(fit.filter(isOdd));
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
