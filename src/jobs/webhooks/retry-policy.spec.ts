import { expect, test } from '@jest/globals';
import { judge } from './retry-policy.js';
import { NewWebhook } from './webhooks.schemas.js';

const HOUR_MS = 3_600_000;
const { maxAttempts } = NewWebhook.parse({ url: 'http://127.0.0.1/' });
const answer = (status, retryAfterMs = 0) => ({ status, retryAfterMs });

/** Fails one delivery until the policy stops retrying. */
function failUntilVerdict(failingSince) {
  for (let attempts = 1, nowMs = 0; ; attempts++) {
    const verdict = judge({ maxAttempts, failingSinceMs: failingSince(nowMs) }, attempts, answer(500), nowMs);
    if (verdict.next !== 'retry') return { ...verdict, hours: nowMs / HOUR_MS };
    nowMs += verdict.waitMs;
  }
}

test.each([
  [200, 'delivered'],
  [204, 'delivered'],
  [301, 'retry'],
  [404, 'retry'],
  [410, 'pause'],
  [null, 'retry'],
])('the status %s leads to: %s', (status, next) => {
  expect(judge({ maxAttempts, failingSinceMs: null }, 1, answer(status), 0).next).toBe(next);
});

test('waits double from a second to ten minutes, and Retry-After lengthens them within that', () => {
  const waitAfter = (attempts, retryAfterMs) =>
    judge({ maxAttempts, failingSinceMs: null }, attempts, answer(503, retryAfterMs), 0).waitMs;
  for (const [attempts, fullMs] of [
    [1, 1000],
    [2, 2000],
    [5, 16_000],
    [199, 600_000],
  ]) {
    expect(waitAfter(attempts, 0)).toBeGreaterThanOrEqual(fullMs * 0.8);
    expect(waitAfter(attempts, 0)).toBeLessThanOrEqual(fullMs);
  }
  expect([waitAfter(1, 30_000), waitAfter(1, HOUR_MS)]).toEqual([30_000, 600_000]);
});

test('by default a dead endpoint is paused after a day, before any event is given up', () => {
  const { next, hours } = failUntilVerdict(() => 0);
  expect([next, Math.floor(hours)]).toEqual(['pause', 24]);
});

test('an event that a working endpoint keeps refusing is given up', () => {
  expect(failUntilVerdict(() => null).next).toBe('failed');
});

test('one failure long ago does not pause a webhook at its next one', () => {
  expect(judge({ maxAttempts, failingSinceMs: 0 }, 1, answer(500), 100 * HOUR_MS).next).toBe('retry');
});
