import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { ChangeRing } from './change-ring.js';

const step = fc.record({
  gap: fc.nat(2),
  bytes: fc.integer({ min: 1, max: 60 }),
  reset: fc.nat(15).map((n) => n === 7),
});

test('the ring gives every change after a revision or says that it cannot, and keeps to its size', () => {
  fc.assert(
    fc.property(fc.array(step, { maxLength: 60, size: 'max' }), (steps) => {
      const ring = new ChangeRing(100);
      const readFrom = (position: number) =>
        Array.from({ length: ring.end - position }, (_, index) => ring.at(position + index)!.items).flat() as any[];
      const all: any[] = [];
      let revision = 1;
      for (const { gap, bytes, reset } of steps) {
        if (reset) {
          const { end } = ring;
          all.push({ revision: ++revision, skipped: true });
          ring.reset(revision++);
          expect(ring.start).toBeGreaterThan(end);
        }
        revision += gap;
        all.push({ revision, bytes });
        ring.add(revision, all.at(-1));
        const held = readFrom(ring.start);
        if (ring.end - ring.start > 1) expect(held.reduce((sum, item) => sum + item.bytes, 0)).toBeLessThanOrEqual(100);
        for (let after = Math.max(0, revision - 12); after <= revision; after++) {
          const wanted = all.filter((item) => item.revision > after);
          const position = ring.positionAfter(after);
          expect(position === null ? null : readFrom(position)).toEqual(wanted.length <= held.length ? wanted : null);
        }
      }
    }),
    { seed: 3, numRuns: 50 },
  );
});
