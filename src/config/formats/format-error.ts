export interface Position {
  /** Both count from 1. */
  readonly line: number;
  readonly column: number;
}

/** The text breaks its format's rules. The message may quote it. */
export class FormatError extends Error {
  constructor(
    message: string,
    readonly position?: Position,
  ) {
    super(message);
  }
}

/** The text is refused whatever its syntax. The message quotes none of it. */
export class LimitError extends FormatError {}

export function positionAt(text: string, offset: number): Position {
  const lines = text.slice(0, offset).split(/\r\n?|\n/);
  return { line: lines.length, column: [...lines.at(-1)!].length + 1 };
}
