import { ByteReader, showZxid, type Zxid } from '#base';
import type { TreeOptions } from './options.js';
import { SnapshotReader } from './snapshot-format.js';
import { Tree, TreeState } from './tree.js';

/** Builds a tree from a snapshot's chunks, in order. Throws if they are not those of one whole snapshot. */
export class TreeLoader {
  private readonly state = new TreeState();
  private readonly reader = new SnapshotReader({
    node: (node) => this.state.nodes.restore(node),
    session: (stored) => this.state.sessions.put(stored),
  });

  constructor(private readonly options: TreeOptions) {}

  add(chunk: Buffer): void {
    this.reader.read(new ByteReader(chunk));
  }

  finish(zxid: Zxid): Tree {
    if (!this.reader.ended) throw new Error('The snapshot ends early');
    const tree = new Tree(this.options, this.state);
    const { nodes, sessions } = this.state;
    for (let slot = 0; slot < nodes.index.end; slot++) {
      if (!nodes.holdsNode(slot))
        throw new Error(`The snapshot holds children of ${nodes.pathOf(slot)}, but not that node`);
    }
    for (const id of nodes.owners()) {
      if (!sessions.byId.has(id))
        throw new Error(`The snapshot holds nodes of session ${showZxid(id)}, but not that session`);
    }
    tree.zxid = zxid;
    return tree;
  }
}
