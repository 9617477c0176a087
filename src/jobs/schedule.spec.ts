import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { runIdOf } from './job.js';
import { GROUP_RUNS_MAX, RUNS_MAX, Schedule } from './schedule.js';

const job = (group, number, more = {}) => ({
  kind: 'any',
  group,
  number,
  lane: `${number}`,
  dueAtMs: 0,
  runs: 0,
  payload: null,
  ...more,
});

function scheduleOf(jobs) {
  const schedule = new Schedule();
  for (const each of jobs) schedule.put(each, 0);
  return schedule;
}

test('a job that waits for a retry holds up its own lane and no other', () => {
  const schedule = scheduleOf([job('a', 1, { lane: 'x' }), job('a', 2, { lane: 'x' }), job('a', 3)]);
  expect(schedule.start(0, 100)).toEqual(['a.1.0', 'a.3.0']);
  const retry = job('a', 1, { lane: 'x', runs: 1, dueAtMs: 50 });
  schedule.put(retry, 0);
  expect(schedule.start(49, 100)).toEqual([]);
  expect(schedule.start(50, 100)).toEqual(['a.1.1']);
  schedule.remove(retry);
  expect(schedule.start(50, 100)).toEqual(['a.2.0']);
});

test('a run that is held back is no longer offered, and starts again under the same id', () => {
  const schedule = scheduleOf([job('a', 1)]);
  schedule.start(0, 100);
  schedule.put(job('a', 1, { dueAtMs: null }), 0);
  expect([...schedule.running, ...schedule.start(1e15, 100)]).toEqual([]);
  schedule.put(job('a', 1), 0);
  expect(schedule.start(0, 100)).toEqual(['a.1.0']);
});

test('groups whose runs never end cannot keep another group from running', () => {
  const stuck = Array.from({ length: 1000 }, (_, number) => job(`stuck${number % 50}`, number));
  const schedule = scheduleOf(stuck);
  expect(schedule.start(0, Infinity).length).toBeLessThan(RUNS_MAX + 50);
  schedule.put(job('healthy', 1000), 0);
  expect(schedule.start(0, Infinity)).toEqual(['healthy.1000.0']);
});

test('however runs end, every job finishes, each lane in order and each group within its limit', () => {
  const drafts = fc.array(fc.record({ group: fc.constantFrom('a', 'b'), lane: fc.nat(40).map(String) }), {
    maxLength: 120,
    size: 'max',
  });
  const property = fc.property(
    drafts,
    fc.infiniteStream(fc.nat()),
    fc.integer({ min: 1, max: 20 }),
    (given, dice, limit) => {
      let left = given.map(({ group, lane }, number) => job(group, number, { lane }));
      const schedule = scheduleOf(left);
      for (let nowMs = 0; left.length > 0; nowMs++) {
        expect(nowMs).toBeLessThan(5000);
        expect(schedule.start(nowMs, limit).length).toBeLessThanOrEqual(limit);
        const running = left.filter((each) => schedule.running.has(runIdOf(each)));
        expect(running.length).toBe(schedule.running.size);
        expect(running.filter(({ group }) => group === 'a').length).toBeLessThanOrEqual(GROUP_RUNS_MAX);
        if (running.length === 0) continue;
        const ending = running[dice.next().value % running.length];
        expect(left.find(({ group, lane }) => group === ending.group && lane === ending.lane)).toBe(ending);
        expect(ending.dueAtMs).toBeLessThanOrEqual(nowMs);
        if (ending.runs < 3 && dice.next().value % 3 === 0) {
          schedule.put(Object.assign(ending, { runs: ending.runs + 1, dueAtMs: nowMs + 5 }), nowMs);
        } else {
          schedule.remove(ending);
          left = left.filter((each) => each !== ending);
        }
      }
    },
  );
  fc.assert(property, { seed: 1, numRuns: 40 });
});
