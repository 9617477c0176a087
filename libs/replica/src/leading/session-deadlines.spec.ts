import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { TICK_MS } from '../options.js';
import { SessionDeadlines } from './session-deadlines.js';

test('a session runs out in the first tick after a whole timeout without renewal, and only once', () => {
  const step = fc.tuple(fc.constantFrom('start', 'renew', 'forget', 'tick', 'tick'), fc.nat(3), fc.nat(4));
  const likeAScan = fc.property(fc.array(step, { maxLength: 200, size: 'max' }), (steps) => {
    const deadlines = new SessionDeadlines();
    const model = new Map();
    for (const [action, id, timeoutTicks] of steps) {
      deadlines[action](id, timeoutTicks * TICK_MS);
      if (action === 'start') model.set(id, { timeoutTicks, silent: 0 });
      if (action === 'renew' && model.has(id)) model.get(id).silent = 0;
      if (action === 'forget') model.delete(id);
      if (action !== 'tick') continue;
      const expected = [...model].filter(([, session]) => ++session.silent > session.timeoutTicks).map(([id]) => id);
      const overdue = [];
      for (let id; (id = deadlines.nextOverdue()) !== undefined;) overdue.push(id);
      expect(overdue.sort()).toEqual(expected.sort());
      for (const id of expected) model.delete(id);
    }
  });
  fc.assert(likeAScan, { seed: 1, numRuns: 300 });
});
