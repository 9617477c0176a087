import type { Tree } from './tree.js';

/** Every session and node, private ones included, as sorted lines of JSON. Equal trees give equal lines. */
export function dumpTree({ state: { nodes, sessions } }: Tree): string[] {
  const lines: string[] = [];
  for (const { session, password, importedId } of sessions.byId.values()) {
    lines.push(JSON.stringify({ session, password, importedId: importedId?.toString() }));
  }
  for (let slot = 0; slot < nodes.index.end; slot++) {
    if (!nodes.holdsNode(slot)) continue;
    const node = nodes.copyOf(slot);
    lines.push(JSON.stringify({ ...node, acl: node.acl.key }));
  }
  return lines.sort();
}
