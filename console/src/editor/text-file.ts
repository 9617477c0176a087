import { diffArrays } from 'diff';

const BYTE_ORDER_MARK = '\uFEFF';
const LINE_ENDING = /\r?\n/g;
const MATCH_TIMEOUT_MS = 1000;

/** The text whose UTF-8 is exactly `bytes`, byte order mark included; null if they are no text. */
export function decodeText(bytes: Uint8Array): string | null {
  if (bytes.includes(0)) return null;
  try {
    return new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    return null;
  }
}

/** What the editor shows: no byte order mark, and LF at the end of each line. */
export function toEditable(stored: string): string {
  return stored.slice(markOf(stored).length).replace(LINE_ENDING, '\n');
}

/** Puts back what `toEditable` took out of `stored`. Each line keeps its ending, and a new one gets the usual one. */
export function fromEditable(edited: string, stored: string): string {
  const endings = stored.match(LINE_ENDING) ?? [];
  const usual = endings.filter((ending) => ending === '\r\n').length * 2 > endings.length ? '\r\n' : '\n';
  if (endings.every((ending) => ending === usual)) return markOf(stored) + edited.replaceAll('\n', usual);

  const lines = edited.split('\n');
  const origins = originsOf(lines, toEditable(stored).split('\n'));
  const endingOf = (index: number): string =>
    index === lines.length - 1 ? '' : (endings[origins[index] ?? -1] ?? usual);
  return markOf(stored) + lines.map((line, index) => line + endingOf(index)).join('');
}

/** What the editor hides, in words. */
export function invisibleTraits(stored: string): string[] {
  const endings = new Set(stored.match(LINE_ENDING));
  const traits = markOf(stored) ? ['byte order mark'] : [];
  if (endings.has('\r\n')) traits.push(endings.size > 1 ? 'mixed line endings' : 'CRLF line endings');
  return traits;
}

function markOf(stored: string): string {
  return stored.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : '';
}

/** For each line, the index of the old line that it is or replaces. */
function originsOf(lines: string[], oldLines: string[]): (number | undefined)[] {
  const changes = diffArrays(oldLines, lines, { timeout: MATCH_TIMEOUT_MS });
  // The search runs out of time only when most lines were rewritten.
  if (!changes) return [...lines.keys()];
  const origins: (number | undefined)[] = [];
  let next = 0;
  let replaced: number[] = [];
  for (const { added, removed, value } of changes) {
    const indexes = value.map((_, offset) => (added ? replaced[offset] : next++));
    replaced = removed ? (indexes as number[]) : [];
    if (!removed) for (const index of indexes) origins.push(index);
  }
  return origins;
}
