import { setImmediate } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { Probe } from '../registry.schemas.js';
import { ProbeSchedule, RUNNING_MAX, STARTS_PER_TICK_MAX, Target, TICK_MS } from './probe-schedule.js';

const probe = Probe.parse({ type: 'tcp', intervalMs: 500, rise: 2, fall: 3 });
const targetOf = (port: number, onTurn = () => {}) => new Target({ address: 'unused', port }, probe, false, onTurn);

test('only enough results in a row turn a target', () => {
  let turns = 0;
  const target = targetOf(1, () => turns++);
  const states = [...'--+---+-++-'].map((result) => (target.observe(result === '+'), target.isFailing ? 'F' : '.'));
  expect([states.join(''), turns]).toEqual(['.....FFFF..', 2]);
});

test('a target is probed once an interval, and no more once it is removed', async () => {
  const ticks: number[] = [];
  let now = 0;
  const schedule = new ProbeSchedule(async () => ticks.push(now) > 0);
  const target = targetOf(1);
  schedule.add(target);
  for (now = 1; now <= 60; now++) {
    schedule.tick();
    if (ticks.length === 3) schedule.remove(target);
    await setImmediate();
  }
  const step = probe.intervalMs / TICK_MS;
  expect(ticks).toEqual([ticks[0], ticks[0] + step, ticks[0] + 2 * step]);
});

test('probes that hang are bounded, and those that waited go first', async () => {
  const started: number[] = [];
  const ends: ((passed: boolean) => void)[] = [];
  const schedule = new ProbeSchedule(({ port }) => (started.push(port), new Promise((end) => ends.push(end))));
  for (let port = 0; port < 2 * RUNNING_MAX; port++) schedule.add(targetOf(port));
  for (let round = 1; round <= 2; round++) {
    for (let tick = 0; tick < 100; tick++) {
      const before = started.length;
      schedule.tick();
      expect(started.length - before).toBeLessThanOrEqual(STARTS_PER_TICK_MAX);
    }
    expect([started.length, new Set(started).size]).toEqual([round * RUNNING_MAX, round * RUNNING_MAX]);
    for (const end of ends.splice(0)) end(true);
    await setImmediate();
  }
});
