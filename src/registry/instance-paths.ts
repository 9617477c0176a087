import { pathProblem } from '#protocol';
import {
  DEFAULT_NAMESPACE,
  DEFAULT_REGISTRY_ROOT,
  PUBLISHED_NAMESPACES,
  registryRootOf,
} from '../config/namespace-records.js';
import { Problem } from '../core/problem.js';
import type { InstancePath } from './registry.schemas.js';

const NAME_LENGTH_MAX = 255;

/** On a stream, this stands for every service. */
export const ALL_SERVICES = '*';

export const REGISTRY_PREFIXES = [`${DEFAULT_REGISTRY_ROOT}/`, `${PUBLISHED_NAMESPACES}/`];

const INSTANCE_PATH = new RegExp(
  `^(?:${DEFAULT_REGISTRY_ROOT}|${PUBLISHED_NAMESPACES}/(?!${DEFAULT_NAMESPACE}/)([^/]+)/services)/([^/]+)/([^/]+)$`,
);

export const isInstancePath = (path: string): boolean => INSTANCE_PATH.test(path);

export const pathOf = ({ namespace, service, id }: InstancePath): string =>
  `${registryRootOf(namespace)}/${service}/${id}`;

/** Null for a znode that is not where an instance would be. */
export function instanceAt(path: string): InstancePath | null {
  const match = INSTANCE_PATH.exec(path);
  return match && { namespace: match[1] ?? DEFAULT_NAMESPACE, service: match[2]!, id: match[3]! };
}

function nameProblem(name: string): string | null {
  if (name === '') return 'it is empty';
  if (name.includes('/')) return 'it holds a slash';
  const problem = pathProblem(`/${name}`);
  return problem && `it is also a znode's name, and ${problem}`;
}

const badName = (name: string, what: string, problem: string): Problem =>
  new Problem('invalid', `${JSON.stringify(name.slice(0, 80))} cannot name ${what}: ${problem}`);

export function requireName(name: string, what: 'a service' | 'an instance'): void {
  const problem = nameProblem(name);
  if (problem) throw badName(name, what, problem);
}

/** Stricter than `requireName`, which must admit whatever a ZooKeeper client has registered. */
export function requireNewName(name: string, what: 'a service' | 'an instance'): void {
  requireName(name, what);
  if (name === ALL_SERVICES) throw badName(name, what, 'it stands for all of them');
  if (name.length > NAME_LENGTH_MAX) throw badName(name, what, `it is longer than ${NAME_LENGTH_MAX} characters`);
}
