import type { IncomingHttpHeaders } from 'node:http';
import { Problem } from '../core/problem.js';

/** `any` is any live version. */
type Versions = 'any' | readonly number[];

export interface Condition {
  readonly match?: Versions | undefined;
  readonly noneMatch?: Versions | undefined;
}

// A proxy that compresses adds W/, and a shell eats quotes. Neither changes which version is meant.
const VERSION_TAG = /^\s*(?:W\/)?("?)(\d{1,15})\1\s*$/;

export const etagOf = (version: number): string => `"${version}"`;

function versionsIn(name: string, header: string | undefined): Versions | undefined {
  if (header === undefined) return undefined;
  if (header === '*') return 'any';
  return header.split(',').map((tag) => {
    const version = VERSION_TAG.exec(tag)?.[2];
    if (version === undefined) throw new Problem('invalid', `${name} must be * or a version in quotes, such as "3"`);
    return Number(version);
  });
}

export const conditionOf = (headers: IncomingHttpHeaders): Condition => ({
  match: versionsIn('If-Match', headers['if-match']),
  noneMatch: versionsIn('If-None-Match', headers['if-none-match']),
});

export const isAmong = (versions: Versions | undefined, version: number | undefined): boolean =>
  versions !== undefined && version !== undefined && (versions === 'any' || versions.includes(version));

/** Throws unless the condition holds for a key at this version, or with none for a key that does not exist. */
export function requireCondition({ match, noneMatch }: Condition, key: string, version: number | undefined): void {
  if ((match === undefined || isAmong(match, version)) && !isAmong(noneMatch, version)) return;
  const state = version === undefined ? 'does not exist' : `is at version ${version}`;
  throw new Problem('precondition-failed', `The condition does not hold: "${key}" ${state}`, {
    key,
    currentVersion: version ?? null,
  });
}
