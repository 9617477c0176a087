import { expect, test } from '@jest/globals';
import { AttemptMerger, FIRST_WINDOW_MS, NEW_TALLY_INTERVAL_MS, TALLIES_MAX } from './attempt-merger.js';

const HOUR_MS = 3_600_000;
const origin = (address = '192.0.2.1') => ({ actor: 'editor', door: 'console', address }) as const;
const signIn = (outcome: 'done' | 'refused') =>
  ({ action: 'auth.sign-in', outcome, target: { kind: 'account', namespace: null, name: 'editor' } }) as const;
const total = (entries) => entries.reduce((sum, { count }) => sum + count, 0);

function write(merger: AttemptMerger, nowMs: number) {
  const due = merger.due(nowMs);
  merger.written(due, nowMs);
  return due;
}

test('the first attempt is due at once, and its repeats as one entry after the window', () => {
  const merger = new AttemptMerger();
  merger.add(origin(), signIn('refused'), 0);
  expect(write(merger, 0)).toMatchObject([{ count: 1 }]);
  for (let i = 0; i < 50; i++) merger.add(origin(), signIn('refused'), 10);
  expect(write(merger, FIRST_WINDOW_MS - 1)).toEqual([]);
  expect(write(merger, FIRST_WINDOW_MS)).toMatchObject([{ count: 50, origin: origin() }]);
  expect(write(merger, HOUR_MS)).toEqual([]);
});

test('attempts are kept when a write fails, and when they come while one is under way', () => {
  const merger = new AttemptMerger();
  merger.add(origin(), signIn('refused'), 0);
  merger.due(0);
  const due = merger.due(1);
  merger.add(origin(), signIn('refused'), 2);
  merger.written(due, 3);
  expect(total([...due, ...write(merger, HOUR_MS)])).toBe(2);
});

test('an hour of refusals from ever new addresses makes few entries, counts all, and hides no sign-in', () => {
  const merger = new AttemptMerger();
  const entries = [];
  let sent = 0;
  for (let nowMs = 0; nowMs < HOUR_MS; nowMs += 1000) {
    for (let i = 0; i < 20; i++) merger.add(origin(`2001:db8::${sent++}`), signIn('refused'), nowMs);
    if (nowMs === HOUR_MS / 2) merger.add(origin(), signIn('done'), nowMs);
    entries.push(...write(merger, nowMs));
  }
  entries.push(...write(merger, 2 * HOUR_MS));
  expect(entries.length).toBeLessThan(TALLIES_MAX + HOUR_MS / NEW_TALLY_INTERVAL_MS);
  expect(total(entries)).toBe(sent + 1);
  expect(new Set(entries.map(({ origin }) => origin.actor))).toEqual(new Set(['editor']));
  expect(entries.filter(({ attempt }) => attempt.outcome === 'done')).toMatchObject([{ origin: origin() }]);
});

test.each([
  ['account', () => origin()],
  ['address', (kind: number) => ({ ...origin(), actor: `account${kind}` })],
])("one %s that keeps up many refusals hides neither itself nor another's", (_what, originOf) => {
  const merger = new AttemptMerger();
  const entries = [];
  for (let nowMs = 0; nowMs < HOUR_MS; nowMs += 30_000) {
    for (let kind = 0; kind < 2 * TALLIES_MAX; kind++) {
      merger.add(originOf(kind), { ...signIn('refused'), detail: `${kind}` }, nowMs);
    }
    entries.push(...write(merger, nowMs));
  }
  const other = { ...origin('192.0.2.2'), actor: 'viewer' };
  merger.add(other, signIn('refused'), HOUR_MS);
  expect(write(merger, HOUR_MS)).toContainEqual(expect.objectContaining({ origin: other, attempt: signIn('refused') }));
  const overflows = entries.filter(({ attempt }) => attempt.action === 'audit.overflow');
  expect(overflows[0].attempt.detail).toContain('auth.sign-in');
  for (const { origin } of overflows) {
    expect(origin).toMatchObject({ actor: expect.stringMatching(/^(editor|account)/), address: '192.0.2.1' });
  }
});

test('long texts are cut short', () => {
  const merger = new AttemptMerger();
  const long = 'x'.repeat(100_000);
  const target = { kind: 'config', namespace: long, name: long } as const;
  merger.add({ ...origin(), actor: long, reason: long }, { ...signIn('refused'), target, detail: long }, 0);
  expect(JSON.stringify(merger.due(0)).length).toBeLessThan(3000);
});
