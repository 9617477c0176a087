/** A number as JSON text, so that no digit is lost on the way from one format to another. */
export class Numeral {
  constructor(readonly text: string) {}
}

export type Scalar = null | boolean | string | Numeral;

/** What every format parses into. A Map keeps its order, and has no name that means something, as `__proto__` does. */
export type Value = Scalar | Value[] | ValueMap;
export type ValueMap = Map<string, Value>;

export const isScalar = (value: Value): value is Scalar => !(value instanceof Map || Array.isArray(value));

/** JSON has no infinity and no NaN, so they become the text that Java and JavaScript read them from. */
export function floatOf(number: number): Scalar {
  const text = String(number);
  return Number.isFinite(number) ? new Numeral(/^-?\d+$/.test(text) ? `${text}.0` : text) : text;
}

export const textOf = (value: Scalar): string => (value instanceof Numeral ? value.text : String(value ?? ''));

export function toJson(value: Value): string {
  if (value instanceof Numeral) return value.text;
  if (Array.isArray(value)) return `[${value.map(toJson).join()}]`;
  if (!(value instanceof Map)) return JSON.stringify(value);
  return `{${Array.from(value, ([name, member]) => `${JSON.stringify(name)}:${toJson(member)}`).join()}}`;
}
