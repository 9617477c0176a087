const STRUCTURE = /"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\],:]/g;

/** An object's members, with each value as its own text, so that a 64-bit number or a deep nest is never parsed. */
export type Members = Map<string, string>;

/** `text` must be valid JSON. Undefined if it is not an object. */
export function membersOf(text: string | undefined): Members | undefined {
  if (!text?.trimStart().startsWith('{')) return undefined;
  const members: Members = new Map();
  let depth = 0;
  let name: string | null = null;
  let valueAt = 0;
  for (const { 0: token, index } of text.matchAll(STRUCTURE)) {
    if (depth === 1 && name === null && token.startsWith('"')) name = JSON.parse(token) as string;
    else if (depth === 1 && token === ':') valueAt = index + 1;
    else if (depth === 1 && name !== null && (token === ',' || token === '}')) {
      members.set(name, text.slice(valueAt, index).trim());
      name = null;
    } else if (token === '{' || token === '[') depth++;
    else if (token === '}' || token === ']') depth--;
  }
  return members;
}

export const textOf = (members: Members): string =>
  `{${[...members].map(([name, value]) => `${JSON.stringify(name)}:${value}`).join()}}`;
