import { NO_BYTES } from '#base';
import { PRIVATE_ROOT, PUBLISHED_ROOT, type Transaction, type TreeView } from '#tree';
import { Problem } from '../core/problem.js';

export const DEFAULT_NAMESPACE = 'default';
export const NAMESPACE_RECORDS = `${PRIVATE_ROOT}/namespaces`;
export const PUBLISHED_NAMESPACES = `${PUBLISHED_ROOT}/namespaces`;
/** Where Curator, Spring Cloud and Dubbo register unless they are told otherwise. */
export const DEFAULT_REGISTRY_ROOT = '/services';

export interface NamespaceRecord {
  readonly layout: 1;
  readonly description: string;
}

export const namespacePathOf = (namespace: string): string => `${NAMESPACE_RECORDS}/${namespace}`;

/** The node exists while the namespace is protected. */
export const protectionPathOf = (namespace: string): string => `${PRIVATE_ROOT}/config-protected/${namespace}`;

export const isProtected = (tree: TreeView, namespace: string): boolean => tree.has(protectionPathOf(namespace));

export const configRootOf = (namespace: string): string => `${PUBLISHED_NAMESPACES}/${namespace}/config`;

export const registryRootOf = (namespace: string): string =>
  namespace === DEFAULT_NAMESPACE ? DEFAULT_REGISTRY_ROOT : `${PUBLISHED_NAMESPACES}/${namespace}/services`;

export function requireNamespace(tree: TreeView, namespace: string): void {
  if (tree.has(namespacePathOf(namespace))) return;
  const remedy = `PUT /v1/namespaces/${encodeURIComponent(namespace)}`;
  throw new Problem('not-found', `There is no namespace "${namespace}"; create it with ${remedy}`);
}

/** Creates a namespace, or changes its description. */
export function putNamespace(transaction: Transaction, namespace: string, description: string): void {
  const record: NamespaceRecord = { layout: 1, description };
  transaction.put(namespacePathOf(namespace), Buffer.from(JSON.stringify(record)));
  if (transaction.has(configRootOf(namespace))) return;
  transaction.put(configRootOf(namespace), NO_BYTES, { readOnly: true });
  // The default registry lies in the users' tree, which starts as empty as ZooKeeper's.
  if (namespace !== DEFAULT_NAMESPACE) transaction.put(registryRootOf(namespace), NO_BYTES);
}
