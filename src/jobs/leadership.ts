import type { ZnodeStore } from '../core/znode-store.js';

/** Starts something each time this member becomes the leader, and stops it when that term ends. */
export class WhileLeading<Term extends { stop(): void }> {
  term: Term | null = null;
  private epoch: number | null = null;
  private closed = false;

  constructor(store: ZnodeStore, start: () => Term) {
    store.onStatus(({ role, epoch }) => {
      const leading = role === 'leader' && !this.closed ? epoch : null;
      if (leading === this.epoch) return;
      this.epoch = leading;
      this.term?.stop();
      this.term = leading === null ? null : start();
    });
  }

  close(): void {
    this.closed = true;
    this.term?.stop();
    this.term = null;
  }
}
