import { type ImportedNode, ImportEncoder } from '#tree';
import { sessionPassword } from './session-password.js';
import type { ZooKeeperTree } from './zookeeper-tree.js';

/** The chunks of Zabra's first snapshot. Every node must have its ACL by now. */
export function* convert(tree: ZooKeeperTree): Generator<Buffer> {
  const chunks: Buffer[] = [];
  const encoder = new ImportEncoder((chunk) => chunks.push(chunk));
  // Members that import copies with the same last zxid never compare trees, so they must number the sessions alike.
  const sessions = [...tree.sessions].sort(([a], [b]) => (a < b ? -1 : 1));
  for (const [id, timeoutMs] of sessions) encoder.session({ id, timeoutMs, password: sessionPassword(id) });
  for (const node of tree.nodes.values()) {
    encoder.node(node as ImportedNode);
    if (chunks.length > 0) yield* chunks.splice(0);
  }
  encoder.finish();
  yield* chunks;
}
