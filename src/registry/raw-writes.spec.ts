import { expect, test } from '@jest/globals';
import { RawWrites } from './raw-writes.js';

const nodeAt = (address: string) => Buffer.from(JSON.stringify({ address, port: 80 }));

test("a deleted instance's endpoint comes from the index, unless a write in flight has changed it", () => {
  const store: any = { hook: () => {}, tree: { get: () => ({ data: nodeAt('committed') }) } };
  const index: any = { service: () => new Map([['known', { instance: { address: 'indexed', port: 80 } }]]) };
  const left: string[] = [];
  const timeline: any = { record: (_transaction, _origin, _place, { before }) => left.push(before.address) };
  const deletion = (id: string, address: string) =>
    ({ kind: 'deleted', path: `/services/orders/${id}`, before: nodeAt(address), after: null }) as const;
  new RawWrites(store, index, { forget: () => {} } as any, timeline).amend(
    { has: () => false } as any,
    [deletion('known', 'committed'), deletion('known', 'moved'), deletion('new', 'created')],
    { door: 'system' } as any,
  );
  expect(left).toEqual(['indexed', 'moved', 'created']);
});
