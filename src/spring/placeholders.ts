import { DEPTH_MAX, EXPANDED_CHARS_MAX } from '../config/formats/limits.js';
import { textOf, type Scalar, type Value } from '../config/formats/value.js';
import { Problem } from '../core/problem.js';

/** The first `wanted` character from `start` on that lies within no further braces; -1 if there is none. */
function findOutsideBraces(text: string, wanted: string, start: number): number {
  for (let [at, open] = [start, 0]; at < text.length; at++) {
    if (open === 0 && text[at] === wanted) return at;
    if (text[at] === '{') open++;
    else if (text[at] === '}') open--;
  }
  return -1;
}

const refusal = (reason: string): Problem =>
  new Problem('unprocessable', `The placeholders ${reason}; ?resolvePlaceholders=false leaves them as they are`);

/** Fills in Spring's `${name}` and `${name:default}`. One with no value stays, for the client to fill in. */
export class Placeholders {
  private readonly expanded = new Map<string, string>();
  private chars = 0;

  constructor(private readonly settings: ReadonlyMap<string, Scalar>) {}

  fillAll(value: Value): Value {
    if (typeof value === 'string') return this.fill(value);
    if (Array.isArray(value)) return value.map((item) => this.fillAll(item));
    return value instanceof Map ? new Map(Array.from(value, ([name, member]) => [name, this.fillAll(member)])) : value;
  }

  fill(text: string, depth = 0): string {
    if (depth > DEPTH_MAX) throw refusal(`form a circle, or a chain longer than the limit of ${DEPTH_MAX}`);
    let [filled, from] = ['', 0];
    for (let start = text.indexOf('${'); start >= 0; start = text.indexOf('${', from)) {
      if (text[start - 1] === '\\') {
        filled += `${text.slice(from, start - 1)}\${`;
        from = start + 2;
        continue;
      }
      const end = findOutsideBraces(text, '}', start + 2);
      if (end < 0) break;
      const value = this.valueOf(text.slice(start + 2, end), depth + 1) ?? text.slice(start, end + 1);
      this.chars += value.length;
      if (this.chars > EXPANDED_CHARS_MAX) throw refusal(`expand past the limit of ${EXPANDED_CHARS_MAX} characters`);
      filled += text.slice(from, start) + value;
      from = end + 1;
    }
    return filled + text.slice(from);
  }

  private valueOf(placeholder: string, depth: number): string | undefined {
    const colon = findOutsideBraces(placeholder, ':', 0);
    const name = this.fill(colon < 0 ? placeholder : placeholder.slice(0, colon), depth);
    const value = this.settings.get(name);
    if (value === undefined) return colon < 0 ? undefined : this.fill(placeholder.slice(colon + 1), depth);
    if (!this.expanded.has(name)) this.expanded.set(name, this.fill(textOf(value), depth));
    return this.expanded.get(name);
  }
}
