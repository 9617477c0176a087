import { expect, test } from '@jest/globals';
import { batched } from './batched.js';

test('each caller gets its own result, batches keep to their size, and a failed one spoils no other', async () => {
  const batches = [];
  const double = batched(2, async (items) => {
    batches.push([...items]);
    if (items.includes(3)) throw new Error('refused');
    return items.map((item) => item * 2);
  });
  const results = await Promise.all([1, 2, 3, 4, 5].map((item) => double(item).catch(({ message }) => message)));
  expect(results).toEqual([2, 4, 'refused', 'refused', 10]);
  expect(await double(6)).toBe(12);
  expect(batches).toEqual([[1, 2], [3, 4], [5], [6]]);
});
