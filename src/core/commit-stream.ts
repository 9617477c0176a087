import type { Zxid } from '#base';
import type { Change, Note } from '#tree';
import type { CommitListener } from './znode-store.js';

/** Gathers what each applied transaction did, and hands every listener the part that it follows. */
export class CommitStream {
  private readonly listeners: CommitListener[] = [];
  private prefixes: readonly string[] = [];
  private changes: Change[] = [];
  private notes: Note[] = [];

  add(listener: CommitListener): void {
    this.listeners.push(listener);
    const all = [...new Set([...this.prefixes, ...(listener.prefixes ?? [])])];
    this.prefixes = all.filter((prefix) => !all.some((other) => other !== prefix && prefix.startsWith(other)));
  }

  covers(path: string): boolean {
    return startsWithAny(path, this.prefixes);
  }

  changed(change: Change): void {
    this.changes.push(change);
  }

  noted(note: Note): void {
    this.notes.push(note);
  }

  applied(revision: Zxid, timeMs: number): void {
    if (this.changes.length + this.notes.length > 0) this.deliver(revision, timeMs);
  }

  reset(): void {
    for (const listener of this.listeners) listener.reset?.();
  }

  async flush(): Promise<void> {
    await Promise.all(this.listeners.map(async (listener) => listener.flush?.()));
  }

  private deliver(revision: Zxid, timeMs: number): void {
    const { changes: allChanges, notes: allNotes } = this;
    this.changes = [];
    this.notes = [];
    for (const listener of this.listeners) {
      const { prefixes = [], topics = [] } = listener;
      const changes = allChanges.filter(({ path }) => startsWithAny(path, prefixes));
      const notes = allNotes.filter(({ topic }) => topics.includes(topic));
      if (changes.length + notes.length > 0) listener.committed({ revision, timeMs, changes, notes });
    }
  }
}

/** Runs for every write, and most paths differ from every prefix in their first two characters. */
function startsWithAny(path: string, prefixes: readonly string[]): boolean {
  const second = path.charCodeAt(1);
  for (const prefix of prefixes) {
    if ((prefix.length < 2 || prefix.charCodeAt(1) === second) && path.startsWith(prefix)) return true;
  }
  return false;
}
