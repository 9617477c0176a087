/** A member's name, or a place in a list. */
export type Step = string | number;

const STEPS_MAX = 32;
const DOTTED_NAME = /^(?:[^.[\]]+|\[[^[\]]+\])(?:\.[^.[\]]+|\[[^[\]]+\])*$/;
const STEP = /[^.[\]]+|\[[^[\]]+\]/g;
const INDEX = /^\[(0|[1-9]\d{0,8})\]$/;

/** `a.b[0]` is `a`, `b` and 0. As in Spring, `[x.y]` is one name. So is whatever does not follow that grammar. */
export function stepsOf(name: string): Step[] {
  const steps = name.match(STEP) ?? [];
  if (steps.length < 2 || steps.length > STEPS_MAX || !DOTTED_NAME.test(name)) return [name];
  return steps.map((step, place) => (place > 0 && INDEX.test(step) ? Number(step.slice(1, -1)) : step));
}

export function joinName(parent: string | undefined, step: Step): string {
  if (typeof step === 'number') return `${parent ?? ''}[${step}]`;
  return parent === undefined || step.startsWith('[') ? (parent ?? '') + step : `${parent}.${step}`;
}
