import type { Caller } from '../auth/index.js';
import { Problem } from '../core/problem.js';
import { VALUE_BYTES_MAX } from './config.schemas.js';
import { CHANGE_BYTES_MAX, EDITS_MAX, type Edit } from './edits.js';
import { requireKeyName } from './key-names.js';

const FOLDERS_MAX = 1000;
const TEXT_CHARACTERS_MAX = 250_000;

export function requireChangeBytes(bytes: number): void {
  if (bytes <= CHANGE_BYTES_MAX) return;
  throw new Problem('too-large', `The values of one change may total at most ${CHANGE_BYTES_MAX} bytes`);
}

/** Each folder is two znodes, and each key's audit entry repeats the reason: these cost the leader as values do. */
function requireModestNames(edits: readonly Edit[], reason = ''): void {
  const folders = new Set<string>();
  let characters = 0;
  for (const { key, description = '' } of edits) {
    for (let end = key.indexOf('/'); end > 0; end = key.indexOf('/', end + 1)) folders.add(key.slice(0, end));
    if (folders.size > FOLDERS_MAX) throw new Problem('too-large', `One change spans at most ${FOLDERS_MAX} folders`);
    characters += key.length + description.length + reason.length;
  }
  if (characters <= TEXT_CHARACTERS_MAX) return;
  const text = 'The names and descriptions of one change, with its reason once for each key,';
  throw new Problem('too-large', `${text} may total at most ${TEXT_CHARACTERS_MAX} characters`);
}

/** Returns their keys. */
export function requireSound(edits: readonly Edit[], caller: Caller): string[] {
  if (edits.length === 0) throw new Problem('invalid', 'There is nothing to change');
  if (edits.length > EDITS_MAX) {
    throw new Problem('too-large', `One change holds at most ${EDITS_MAX} keys, and this one has ${edits.length}`);
  }
  const keys = new Set<string>();
  let bytes = 0;
  for (const { key, value, source } of edits) {
    requireKeyName(key);
    if (keys.has(key)) throw new Problem('invalid', `"${key}" is changed twice`, { key });
    keys.add(key);
    const size = value?.length ?? 0;
    // A copy was within the limit before it was sealed.
    if (size > VALUE_BYTES_MAX && !source) {
      throw new Problem('too-large', `The value of "${key}" is larger than ${VALUE_BYTES_MAX} bytes`, { key });
    }
    bytes += size;
  }
  requireChangeBytes(bytes);
  if (edits.length > 1) requireModestNames(edits, caller.origin.reason);
  return [...keys];
}
