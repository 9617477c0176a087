import { expect, test } from '@jest/globals';
import { RandomRequests } from '../../../test/support/random-requests.js';
import { NO_SLOT, PathIndex } from './path-index.js';

test('it agrees with a Map while it grows, and uses freed slots again', () => {
  const random = new RandomRequests(1);
  const [index, model] = [new PathIndex(), new Map<string, number>()];
  let largest = 0;
  for (let step = 0; step < 50_000; step++) {
    const path = `/n${random.below(5000)}`;
    if (index.find(path) !== (model.get(path) ?? NO_SLOT)) throw new Error(`${path} is misplaced at step ${step}`);
    if (random.chance(60)) {
      model.set(path, index.findOrAdd(path));
    } else if (model.has(path)) {
      index.remove(model.get(path)!);
      model.delete(path);
    }
    largest = Math.max(largest, model.size);
  }
  expect([...model.values()].map((slot) => index.pathAt(slot))).toEqual([...model.keys()]);
  expect([index.size, index.end]).toEqual([model.size, largest]);
});

test('ancestors are whole segments above the path', () => {
  const index = new PathIndex();
  for (const path of ['', '/', '/a', '/a/b', '/a/bc', '/a/bc/d']) index.findOrAdd(path);
  expect(index.ancestors('/a/bc/d').map((slot) => index.pathAt(slot))).toEqual(['/a', '/a/bc']);
});
