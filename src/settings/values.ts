import { type Key, KEYS, type KeyName, type Values } from './keys.js';
import type { Entry } from './sources.js';
import { StartupError } from './startup-error.js';

/** Case and punctuation do not tell keys apart, so `HTTP_PORT` and `httpport` both mean `httpPort`. */
export const spelling = (name: string): string => name.toLowerCase().replace(/[._-]/g, '');

const NAMES = new Map(Object.keys(KEYS).map((name) => [spelling(name), name as KeyName]));

export function refuse(entry: Entry, reason: string): never {
  throw new StartupError(`${entry.name} (${entry.origin}) ${reason}.`);
}

/** Java would take these as part of the value, which nobody means. */
export function refuseDecoration(entry: Entry): void {
  if (/(^|\s)(#|\/\/)/.test(entry.value)) refuse(entry, 'has a comment after its value: move it to a line of its own');
  if (/^["'“‘].*["'”’]$/.test(entry.value)) refuse(entry, 'has quotes around its value: remove them');
}

function parse(name: KeyName, entry: Entry | undefined): unknown {
  const { type, secret }: Key = KEYS[name];
  if (!entry) return type.parse(undefined);
  const named = { ...entry, name };
  if (!secret) refuseDecoration(named);
  const { data, error } = type.safeParse(entry.value);
  if (!error) return data;
  const given = secret || entry.value === '' ? '' : `, but is ${JSON.stringify(entry.value)}`;
  refuse(named, `${error.issues[0]?.message}${given}`);
}

export interface ParsedValues {
  readonly values: Values;
  /** The keys that some entry set. */
  readonly given: readonly KeyName[];
  /** The entries that the table has no row for. */
  readonly others: readonly Entry[];
}

/** The last entry for a key wins. */
export function parseValues(entries: readonly Entry[]): ParsedValues {
  const last = new Map(entries.map((entry) => [spelling(entry.name), entry]));
  return {
    values: Object.fromEntries([...NAMES].map(([spelt, name]) => [name, parse(name, last.get(spelt))])) as Values,
    given: [...last.keys()].flatMap((spelt) => NAMES.get(spelt) ?? []),
    others: [...last].filter(([spelt]) => !NAMES.has(spelt)).map(([, entry]) => entry),
  };
}

export function repeatedKeyNotes(entries: readonly Entry[]): string[] {
  const earlier = new Map<string, Entry>();
  return entries.flatMap((entry) => {
    const overridden = earlier.get(spelling(entry.name));
    earlier.set(spelling(entry.name), entry);
    if (!overridden || overridden.value === entry.value) return [];
    return `${overridden.name} (${overridden.origin}) has no effect: ${entry.origin} sets it again`;
  });
}
