import { pathProblem } from '#protocol';
import { Problem } from '../core/problem.js';

const KEY_LENGTH_MAX = 512;
const KEY_SEGMENTS_MAX = 32;

export interface KeyRef {
  readonly namespace: string;
  readonly key: string;
}

function keyProblem(key: string): string | null {
  if (key === '') return 'it is empty';
  if (key.length > KEY_LENGTH_MAX) return `it is longer than ${KEY_LENGTH_MAX} characters`;
  if (key.split('/').length > KEY_SEGMENTS_MAX) return `it has more than ${KEY_SEGMENTS_MAX} segments`;
  const problem = pathProblem(`/${key}`);
  return problem && `every key is also a znode, and ${problem}`;
}

export function requireKeyName(key: string): void {
  const problem = keyProblem(key);
  if (problem) throw new Problem('invalid', `${JSON.stringify(key.slice(0, 80))} cannot name a key: ${problem}`);
}

export const noSuchKey = ({ namespace, key }: KeyRef): Problem =>
  new Problem('not-found', `There is no key "${key}" in the namespace "${namespace}"`);
