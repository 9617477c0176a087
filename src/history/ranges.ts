/** Sequence numbers from `first` to `last`, both included. */
export interface Range {
  readonly first: number;
  readonly last: number;
}

/** The same numbers as the fewest ranges, in rising order. */
export function merged(ranges: readonly Range[]): Range[] {
  const result: Range[] = [];
  for (const { first, last } of ranges.toSorted((a, b) => a.first - b.first)) {
    if (first > last) continue;
    const before = result.at(-1);
    if (!before || first > before.last + 1) result.push({ first, last });
    else result[result.length - 1] = { first: before.first, last: Math.max(before.last, last) };
  }
  return result;
}

/** The parts of `whole` that are in none of `ranges`, in rising order. */
export function without(whole: Range, ranges: readonly Range[]): Range[] {
  const gaps: Range[] = [];
  let next = whole.first;
  for (const { first, last } of merged(ranges)) {
    gaps.push({ first: next, last: Math.min(first - 1, whole.last) });
    next = Math.max(next, last + 1);
  }
  return merged([...gaps, { first: next, last: whole.last }]);
}

export const covers = (ranges: readonly Range[], sequence: number): boolean =>
  ranges.some(({ first, last }) => first <= sequence && sequence <= last);

export const showRanges = (ranges: readonly Range[]): string =>
  ranges.map(({ first, last }) => (first === last ? `${first}` : `${first} to ${last}`)).join(', ');
