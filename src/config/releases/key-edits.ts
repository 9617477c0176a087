import type { Condition } from '../conditions.js';
import type { Edit } from '../edits.js';
import type { KeyEdit } from './changes.schemas.js';

export function conditionFor(ifVersion: number | undefined): Condition {
  if (ifVersion === undefined) return {};
  return ifVersion === 0 ? { noneMatch: 'any' } : { match: [ifVersion] };
}

export function editOf({ key, text, base64, format, description, secret, ifVersion }: KeyEdit): Edit {
  const value = text !== undefined ? Buffer.from(text) : base64 !== undefined ? Buffer.from(base64, 'base64') : null;
  return { key, value, format, description, secret, ...conditionFor(ifVersion) };
}
