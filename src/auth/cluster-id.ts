import type { TreeView } from '#tree';

export const CLUSTER_ID_PATH = '~/cluster-id';

/** Null until the first leader has created the cluster. */
export const clusterIdOf = (tree: TreeView): string | null => tree.get(CLUSTER_ID_PATH)?.data.toString() ?? null;
