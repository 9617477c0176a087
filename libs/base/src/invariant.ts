import { showZxid, type Zxid } from './zxid.js';

/** The program's own state is wrong. Nothing catches this: going on could spread the damage to other members. */
export class InvariantViolation extends Error {
  override readonly name = 'InvariantViolation';
}

export function invariant(holds: unknown, rule: string, got?: Zxid, bound?: Zxid): asserts holds {
  if (holds) return;
  const figures = got === undefined ? '' : `: got ${showZxid(got)}`;
  throw new InvariantViolation(rule + figures + (bound === undefined ? '' : `, bound ${showZxid(bound)}`));
}
