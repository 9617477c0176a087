import { Queue, type Zxid } from '#base';
import { ObjectColumn } from './columns.js';
import { NO_SLOT, PathIndex, type Slot } from './path-index.js';

export interface Draft<Value> {
  readonly key: string;
  readonly slot: Slot;
  /** Null once it is deleted. */
  value: Value | null;
  readonly zxid: Zxid;
  /** True until its transaction is proposed. */
  open: boolean;
  /** While it is open, the draft of an earlier transaction that it hides. */
  hides: Draft<Value> | undefined;
}

/**
 * Values that transactions in flight will give to keys. Those of the transaction being planned can be taken back.
 * In a `Map` with this much turnover, discarded tables would keep every draft alive until a full collection.
 */
export class Overlay<Value> {
  private readonly keys = new PathIndex();
  private readonly latest = new ObjectColumn<Draft<Value>>();
  private readonly open: Draft<Value>[] = [];
  private readonly proposed = new Queue<Draft<Value>>();

  get isEmpty(): boolean {
    return this.keys.size === 0;
  }

  get(key: string): Draft<Value> | undefined {
    const slot = this.isEmpty ? NO_SLOT : this.keys.find(key);
    return slot === NO_SLOT ? undefined : this.latest.get(slot);
  }

  /** The latest draft of each key. */
  drafts(): Draft<Value>[] {
    const drafts = [...this.open];
    for (let index = 0, draft; (draft = this.proposed.at(index)); index++) {
      if (this.latest.get(draft.slot) === draft) drafts.push(draft);
    }
    return drafts;
  }

  stage(key: string, value: Value | null, zxid: Zxid): void {
    const slot = this.keys.findOrAdd(key);
    const hides = this.latest.get(slot);
    if (hides?.open) {
      hides.value = value;
      return;
    }
    const draft = { key, slot, value, zxid, open: true, hides };
    this.latest.set(slot, draft);
    this.open.push(draft);
  }

  commit(): void {
    for (let draft; (draft = this.open.pop());) {
      draft.open = false;
      draft.hides = undefined;
      this.proposed.push(draft);
    }
  }

  rollBack(): void {
    for (let draft; (draft = this.open.pop());) {
      if (draft.hides === undefined) this.forget(draft.slot);
      else this.latest.set(draft.slot, draft.hides);
    }
  }

  /** Forgets the drafts up to `applied`, which the tree now holds. */
  settle(applied: Zxid): void {
    for (let draft; (draft = this.proposed.at(0)) && draft.zxid <= applied; this.proposed.shift()) {
      if (this.latest.get(draft.slot) === draft) this.forget(draft.slot);
    }
  }

  private forget(slot: Slot): void {
    this.latest.set(slot, undefined);
    this.keys.remove(slot);
  }
}
