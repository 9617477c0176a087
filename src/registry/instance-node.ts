import type { Session, TreeView } from '#tree';
import { decodeInstance } from './curator-format.js';
import { pathOf } from './instance-paths.js';
import type { Instance, InstancePath, Registration } from './registry.schemas.js';

/** A znode that lies where an instance would. */
export type InstanceNode = ReadableNode | UnreadableNode;

export interface ReadableNode {
  readonly instance: Instance;
  readonly session: Session | undefined;
}

interface UnreadableNode {
  readonly instance: null;
  readonly session: Session | undefined;
  readonly problem: string;
}

export function readInstanceNode(tree: TreeView, ref: InstancePath): InstanceNode | undefined {
  const node = tree.get(pathOf(ref));
  if (!node) return undefined;
  const session = tree.session(node.session);
  const announced = decodeInstance(node.data);
  if (typeof announced === 'string') return { instance: null, session, problem: announced };
  const source = session?.owner ? 'http' : 'zookeeper';
  // An HTTP client gets back the very metadata that it sent.
  if (source === 'http') delete announced.metadata.weight;
  const instance: Instance = {
    id: ref.id,
    ...announced,
    source,
    registeredAt: new Date(node.createdAtMs).toISOString(),
    ttlMs: session?.timeoutMs ?? null,
  };
  return { instance, session };
}

/** The node's session, if a registration by this account with this `ttlMs` carries it on. */
export function renewableSession(node: InstanceNode | undefined, actor: string, ttlMs: number): Session | undefined {
  return node?.session?.owner === actor && node.session.timeoutMs === ttlMs ? node.session : undefined;
}

/** Metadata in another order is the same metadata: many languages' maps have none. */
export function saysTheSame(node: InstanceNode | undefined, registration: Registration): boolean {
  const instance = node?.instance;
  if (!instance) return false;
  const { address, port, weight, metadata } = registration;
  const names = Object.keys(metadata);
  return (
    instance.address === address &&
    instance.port === port &&
    instance.weight === weight &&
    Object.keys(instance.metadata).length === names.length &&
    names.every((name) => instance.metadata[name] === metadata[name])
  );
}
