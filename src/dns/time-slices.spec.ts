import { afterEach, expect, jest, test } from '@jest/globals';
import { TimeSlices } from './time-slices.js';

afterEach(() => void jest.restoreAllMocks());

test('a burst is done in order, and other work runs in the middle of it', async () => {
  let nowMs = 0;
  jest.spyOn(performance, 'now').mockImplementation(() => nowMs);
  const slices = new TimeSlices();
  const done: string[] = [];
  setImmediate(() => done.push('other'));
  await Promise.all([...'abcde'].map((name) => slices.run(() => [done.push(name), (nowMs += 3)])));
  expect(done).toEqual(['a', 'b', 'other', 'c', 'd', 'e']);
});
