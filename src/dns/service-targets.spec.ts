import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import type { Instance } from '../registry/registry.schemas.js';
import { Pool } from './pool.js';
import { ServiceTargets } from './service-targets.js';

const description = fc.record({
  address: fc.constantFrom('10.0.0.1', '10.0.0.2', '::1', 'db.example'),
  port: fc.constantFrom(80, 81),
  tags: fc.subarray(['a', 'A', 'b']),
});

test('after any changes, each tag has exactly the endpoints and addresses of its instances, each once', () => {
  const changes = fc.array(fc.tuple(fc.constantFrom('1', '2', '3', '4'), fc.option(description, { freq: 3 })));
  const property = fc.property(changes, (changes) => {
    const targets = new ServiceTargets();
    const model = new Map<string, Instance | null>();
    for (const [id, described] of changes) {
      model.set(id, described && ({ id, ...described } as Instance));
      targets.set(id, model.get(id)!);
      for (const tag of [null, 'a', 'b']) {
        const tagged = [...model.values()]
          .filter((instance) => instance !== null)
          .filter(({ tags }) => tag === null || tags.some((own) => own.toLowerCase() === tag));
        const drawn = (type: 'SRV' | 'A') =>
          [...(targets.tagged(tag)?.[type]?.shuffled() ?? [])].map((t) => t.instance);
        const endpoints = (instances: Instance[]) => instances.map(({ address, port }) => `${address} ${port}`).sort();
        expect(endpoints(drawn('SRV'))).toEqual([...new Set(endpoints(tagged))]);
        expect(drawn('A')).toHaveLength(new Set(tagged.map(({ address }) => address).filter((a) => a[0] === '1')).size);
        expect(tagged).toEqual(expect.arrayContaining([...drawn('SRV'), ...drawn('A')]));
      }
    }
  });
  fc.assert(property, { seed: 53 });
});

test('a pool gives every order', () => {
  const pool = new Pool<string>();
  for (const key of 'abc') pool.add(key, key);
  expect(new Set(Array.from({ length: 300 }, () => [...pool.shuffled()].join())).size).toBe(6);
});
