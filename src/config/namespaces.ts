import { Injectable } from '@nestjs/common';
import { parentOf } from '#protocol';
import type { Transaction, TreeView } from '#tree';
import { Problem } from '../core/problem.js';
import { ZnodeStore, type Command, type Origin } from '../core/znode-store.js';
import { AuditRecorder } from '../history/audit-recorder.js';
import { keysWithSchemas } from './formats/schema-records.js';
import { removeSubtree } from '../jobs/stored.js';
import { recordsOf } from '../registry/instance-paths.js';
import { hasKeys } from './key-records.js';
import {
  configRootOf,
  DEFAULT_NAMESPACE,
  isProtected,
  NAMESPACE_RECORDS,
  namespacePathOf,
  putNamespace,
  registryRootOf,
  requireNamespace,
  type NamespaceRecord,
} from './namespace-records.js';
import type { Namespace, NamespaceDraft, NamespacePath } from './namespaces.schemas.js';
import { releaseIds, removeReleases } from './releases/release-records.js';

const NAMESPACES_MAX = 10_000;

function readNamespace(tree: TreeView, name: string): Namespace | undefined {
  const node = tree.get(namespacePathOf(name));
  if (!node) return undefined;
  const { description } = JSON.parse(node.data.toString()) as NamespaceRecord;
  return { name, description, protected: isProtected(tree, name), createdAt: new Date(node.createdAtMs).toISOString() };
}

@Injectable()
export class Namespaces {
  readonly put: Command<NamespacePath & NamespaceDraft, void>;
  readonly delete: Command<NamespacePath, void>;

  constructor(
    private readonly store: ZnodeStore,
    private readonly recorder: AuditRecorder,
  ) {
    this.put = store.command('namespace.put', this.planPut.bind(this));
    this.delete = store.command('namespace.delete', this.planDelete.bind(this), { essential: true });
  }

  list(): Namespace[] {
    const { tree } = this.store;
    return tree
      .children(NAMESPACE_RECORDS)
      .sort()
      .map((name) => readNamespace(tree, name)!);
  }

  private planPut(transaction: Transaction, input: NamespacePath & NamespaceDraft, origin: Origin): void {
    const { namespace } = input;
    const before = readNamespace(transaction, namespace);
    const description = input.description ?? before?.description ?? '';
    if (description === before?.description) return;
    if (!before && (transaction.get(NAMESPACE_RECORDS)?.childCount ?? 0) >= NAMESPACES_MAX) {
      throw new Problem('conflict', `A cluster holds at most ${NAMESPACES_MAX} namespaces`);
    }
    putNamespace(transaction, namespace, description);
    this.recorder.record(transaction, origin, {
      action: before ? 'namespace.update' : 'namespace.create',
      target: { kind: 'namespace', namespace, name: namespace },
      before: before && { description: before.description },
      after: { description },
    });
  }

  private planDelete(transaction: Transaction, { namespace }: NamespacePath, origin: Origin): void {
    requireNamespace(transaction, namespace);
    if (namespace === DEFAULT_NAMESPACE) throw new Problem('conflict', 'The default namespace cannot be deleted');
    if (isProtected(transaction, namespace)) {
      throw new Problem('conflict', `The namespace "${namespace}" is protected; have the protection lifted first`);
    }
    const notEmpty = (content: string): Problem =>
      new Problem('conflict', `The namespace "${namespace}" is not empty: it holds ${content}`);
    if (hasKeys(transaction, namespace)) throw notEmpty('config keys');
    const [described] = keysWithSchemas(transaction, namespace);
    if (described !== undefined) throw notEmpty(`a schema for "${described}"`);
    if (releaseIds(transaction, namespace, 'open').length > 0) throw notEmpty('drafts or scheduled releases');
    removeReleases(transaction, namespace);

    // A service's node can outlast its last instance.
    const registry = registryRootOf(namespace);
    for (const service of transaction.children(registry)) {
      const path = `${registry}/${service}`;
      if (transaction.get(path)!.childCount > 0) throw notEmpty(`instances of "${service}"`);
      transaction.remove(path);
    }
    transaction.remove(registry);
    removeSubtree(transaction, recordsOf(namespace));
    transaction.remove(configRootOf(namespace));
    const [stray] = transaction.children(parentOf(registry));
    if (stray !== undefined) throw notEmpty(`the znode ${parentOf(registry)}/${stray}`);
    transaction.remove(parentOf(registry));

    const { description } = readNamespace(transaction, namespace)!;
    transaction.remove(namespacePathOf(namespace));
    this.recorder.record(transaction, origin, {
      action: 'namespace.delete',
      target: { kind: 'namespace', namespace, name: namespace },
      before: { description },
    });
  }
}
