import { pathProblem } from '#protocol';
import { PRIVATE_ROOT, type TreeView } from '#tree';
import {
  DEFAULT_NAMESPACE,
  DEFAULT_REGISTRY_ROOT,
  PUBLISHED_NAMESPACES,
  registryRootOf,
  requireNamespace,
} from '../config/namespace-records.js';
import { Problem } from '../core/problem.js';
import type { Announcement } from './curator-format.js';
import { decodeProvider, DUBBO_ROOT, providerId } from './dubbo-format.js';
import type { InstancePath, ServicePath } from './registry.schemas.js';

const NAME_LENGTH_MAX = 255;

/** On a stream, this stands for every service. */
export const ALL_SERVICES = '*';

/** What the registry keeps beside the instances' znodes. */
export const REGISTRY_RECORDS = `${PRIVATE_ROOT}/registry`;
export const recordsOf = (namespace: string): string => `${REGISTRY_RECORDS}/namespaces/${namespace}`;

export const REGISTRY_PREFIXES = [DEFAULT_REGISTRY_ROOT, PUBLISHED_NAMESPACES, DUBBO_ROOT].map((root) => `${root}/`);

/** Where a znode lies, and the instance that it stands for. */
export interface Place extends InstancePath {
  readonly path: string;
  /** Set for Dubbo's interface level, where the node's name says everything and its data nothing. */
  readonly provider?: Announcement | string;
}

const INSTANCE_PATH = new RegExp(
  `^(?:(?:${DEFAULT_REGISTRY_ROOT}|${PUBLISHED_NAMESPACES}/(?!${DEFAULT_NAMESPACE}/)([^/]+)/services)/([^/]+)` +
    `|${DUBBO_ROOT}/(?!(?:config|mapping|metadata)/)([^/]+)/providers)/([^/]+)$`,
);

export const isInstancePath = (path: string): boolean => INSTANCE_PATH.test(path);

/** Undefined unless the znode lies where a Dubbo provider would. It does not parse the node's name. */
export const providedInterfaceAt = (path: string): string | undefined => INSTANCE_PATH.exec(path)?.[3];

export const placeOf = ({ namespace, service, id }: InstancePath): Place => ({
  namespace,
  service,
  id,
  path: `${registryRootOf(namespace)}/${service}/${id}`,
});

/** Null for a znode that is not where an instance would be. */
export function placeAt(path: string): Place | null {
  const [, namespace = DEFAULT_NAMESPACE, service, dubboInterface, name] = INSTANCE_PATH.exec(path) ?? [];
  if (name === undefined) return null;
  if (service !== undefined) return { namespace, service, id: name, path };
  const provider = decodeProvider(name);
  return { namespace, service: dubboInterface!, id: providerId(name, provider), path, provider };
}

/** The paths of all the nodes that lie where an instance would. */
export function* instancePaths(tree: TreeView): Generator<string> {
  const below = (parent: string): string[] => tree.children(parent).map((name) => `${parent}/${name}`);
  const namespaces = new Set([DEFAULT_NAMESPACE, ...tree.children(PUBLISHED_NAMESPACES)]);
  for (const namespace of namespaces) for (const service of below(registryRootOf(namespace))) yield* below(service);
  for (const service of below(DUBBO_ROOT)) yield* below(`${service}/providers`).filter(isInstancePath);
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

export function requireServicePath(tree: TreeView, { namespace, service }: ServicePath): void {
  requireNamespace(tree, namespace);
  requireName(service, 'a service');
}

/** Stricter than `requireName`, which must admit whatever a ZooKeeper client has registered. */
export function requireNewName(name: string, what: 'a service' | 'an instance'): void {
  requireName(name, what);
  if (name === ALL_SERVICES) throw badName(name, what, 'it stands for all of them');
  if (name.length > NAME_LENGTH_MAX) throw badName(name, what, `it is longer than ${NAME_LENGTH_MAX} characters`);
}
