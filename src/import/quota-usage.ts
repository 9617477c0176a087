import { parentOf } from '#protocol';
import { formatUsage, measuredBy } from '#tree';
import type { ZooKeeperNode, ZooKeeperTree } from './zookeeper-tree.js';

/** ZooKeeper logs no change to a quota's usage. It measures again when it starts, and so does the import. */
export function measureQuotas({ nodes }: ZooKeeperTree): void {
  const usages = new Map<string, { node: ZooKeeperNode; count: number; bytes: number }>();
  for (const node of nodes.values()) {
    const top = measuredBy(node.path);
    if (top !== null) usages.set(top, { node, count: 0, bytes: 0 });
  }
  if (usages.size === 0) return;
  for (const { path, data } of nodes.values()) {
    for (let top = path; top !== '/'; top = parentOf(top)) {
      const usage = usages.get(top);
      if (!usage) continue;
      usage.count++;
      usage.bytes += data?.length ?? 0;
    }
  }
  for (const { node, count, bytes } of usages.values()) node.data = formatUsage(count, bytes);
}
