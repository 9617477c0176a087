import { LimitError, type Position } from './format-error.js';
import { isScalar, textOf, type Value } from './value.js';

export const DEPTH_MAX = 64;
export const VALUES_MAX = 200_000;
/** Of all values and their full dotted names, which is what a flat view holds. */
export const EXPANDED_CHARS_MAX = 16 * 1024 * 1024;

export const tooDeep = (position?: Position): LimitError =>
  new LimitError(`it is nested deeper than the limit of ${DEPTH_MAX} levels`, position);

export const tooMany = (position?: Position): LimitError =>
  new LimitError(`it holds more than the limit of ${VALUES_MAX} values, counting all that aliases repeat`, position);

/** An alias shares its anchor's value, so a bomb is small until it is walked. This walk ends at the first limit. */
export function requireWithinLimits(documents: readonly Value[]): void {
  let [values, chars] = [0, 0];
  const walk = (value: Value, depth: number, nameChars: number): void => {
    if (++values > VALUES_MAX) throw tooMany();
    chars += nameChars + (isScalar(value) ? textOf(value).length : 0);
    if (chars > EXPANDED_CHARS_MAX) {
      throw new LimitError(
        `with full names and aliases written out, it passes the limit of ${EXPANDED_CHARS_MAX} characters`,
      );
    }
    if (isScalar(value)) return;
    if (depth === DEPTH_MAX) throw tooDeep();
    for (const [name, member] of value.entries()) walk(member, depth + 1, nameChars + String(name).length + 1);
  };
  for (const document of documents) walk(document, 0, 0);
}
