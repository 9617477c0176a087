import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';

/** The work grows with the square of this. */
const CHANGED_LINES_MAX = 4000;

export interface PatchSide {
  readonly name: string;
  readonly value: Buffer;
}

/** A unified diff of two texts in UTF-8, or null if too many lines differ. */
export function patchBetween([from, to]: readonly [PatchSide, PatchSide]): string | null {
  const options = { context: 3, maxEditLength: CHANGED_LINES_MAX, headerOptions: FILE_HEADERS_ONLY };
  const [before, after] = [from.value.toString(), to.value.toString()];
  return createTwoFilesPatch(from.name, to.name, before, after, undefined, undefined, options) ?? null;
}
