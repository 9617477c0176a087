import { invariant } from '#base';
import type { Nodes } from './nodes.js';
import type { Slot } from './path-index.js';
import type { Sessions, StoredSession } from './sessions.js';
import { SnapshotWriter } from './snapshot-format.js';

/**
 * The tree as it was when the snapshot began. A sweep over the slots writes each node; one that is about to change
 * before the sweep has reached it is written first, out of turn.
 */
export class TreeSnapshot {
  private readonly writer = new SnapshotWriter();
  /** Stored sessions are replaced, never changed, so a list of them stays true. */
  private readonly sessions: Iterator<StoredSession>;
  /** By slot. Slots past its end were not in use. */
  private readonly visited: Uint8Array;
  private cursor: Slot = 0;
  private running = true;

  constructor(
    private readonly nodes: Nodes,
    sessions: Sessions,
  ) {
    invariant(nodes.beforeChange === null, 'one snapshot is taken at a time');
    this.sessions = [...sessions.byId.values()].values();
    this.visited = new Uint8Array(nodes.index.end);
    nodes.beforeChange = (slot) => this.visit(slot);
  }

  /** The next chunk, of about 256 KiB and a few milliseconds' work; null after the last. The caller owns it. */
  next(): Buffer | null {
    while (this.running && !this.writer.hasChunk) {
      if (this.cursor < this.visited.length) this.visit(this.cursor++);
      else this.writeSessionOrEnd();
    }
    return this.writer.takeChunk();
  }

  close(): void {
    if (this.running) this.nodes.beforeChange = null;
    this.running = false;
  }

  private visit(slot: Slot): void {
    if (slot >= this.visited.length || this.visited[slot] === 1) return;
    this.visited[slot] = 1;
    if (this.nodes.holdsNode(slot)) this.writer.node(this.nodes.copyOf(slot));
  }

  private writeSessionOrEnd(): void {
    const next = this.sessions.next();
    if (!next.done) return this.writer.session(next.value);
    this.writer.end();
    this.close();
  }
}
