import { expect, test } from '@jest/globals';
import { Backlog, BACKLOG_BYTES_MAX } from './backlog.js';

test('a full backlog drops its oldest records, and hands out the rest in order and in bounded batches', () => {
  const backlog = new Backlog<number>();
  for (let n = 1; n <= 1000; n++) backlog.add(n, 2 ** 20);
  expect(backlog.bytes).toBeLessThanOrEqual(BACKLOG_BYTES_MAX);

  const batches = [];
  while (backlog.bytes > 0) batches.push(backlog.takeBatch());
  const kept = batches.flat();
  expect(kept).toEqual(Array.from(kept, (_, i) => 1001 - kept.length + i));
  expect(kept.length).toBeGreaterThan(100);
  expect(Math.max(...batches.map((batch) => batch.length))).toBe(2);
  expect(backlog.removed).toBe(backlog.added);
});
