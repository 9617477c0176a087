import { afterAll, expect, test } from '@jest/globals';
import { WAITING_MAX, WorkerPool } from './worker-pool.js';

const pool = new WorkerPool();
afterAll(() => pool.onModuleDestroy());

const contentOf = (text: string) => ({ key: 'k', format: 'json' as const, value: Buffer.from(text) });
const view = async (text: string) => `${await pool.run('viewValue', contentOf(text), { subject: 'Parsing' })}`;

function backtrack(deadlineMs: number) {
  const check = {
    key: 'k',
    schema: Buffer.from('{"pattern":"^(a+)+$"}'),
    contents: [contentOf(`"${'a'.repeat(64)}!"`)],
  };
  return pool.run('checkSchema', check, { subject: 'Checking', deadlineMs });
}

test("gives a task's result or its refusal", async () => {
  expect(await view('1')).toBe('[1]');
  await expect(view('{')).rejects.toMatchObject({ kind: 'unprocessable', extra: { line: 1, column: 2 } });
});

test('ends tasks at their deadline, and goes on with those that waited', async () => {
  const outcomes = await Promise.allSettled([backtrack(100), backtrack(100), view('2')]);
  const overdue = { reason: { kind: 'unprocessable', message: 'Checking takes longer than the limit of 0.1 s' } };
  expect(outcomes).toMatchObject([overdue, overdue, { value: '[2]' }]);
});

test('refuses what its queue cannot hold, and gives each of the rest its own answer', async () => {
  const outcomes = await Promise.allSettled(Array.from({ length: WAITING_MAX + 3 }, (_, i) => view(`${i}`)));
  expect(outcomes.pop()).toMatchObject({ reason: { kind: 'throttled' } });
  expect(outcomes).toEqual(outcomes.map((_, i) => ({ status: 'fulfilled', value: `[${i}]` })));
});
