/** The ensemble broke one of its guarantees. */
export class Violation extends Error {
  override readonly name = 'Violation';

  constructor(
    readonly rule: string,
    detail: string,
  ) {
    super(`${rule} (${detail})`);
  }
}

export function check(holds: unknown, rule: string, detail: string | (() => string)): asserts holds {
  if (!holds) throw new Violation(rule, typeof detail === 'string' ? detail : detail());
}
