import { Queue, type Zxid } from '#base';

export interface Draft<Key, Value> {
  readonly key: Key;
  /** Null once it is deleted. */
  value: Value | null;
  readonly zxid: Zxid;
  /** True until its transaction is proposed. */
  open: boolean;
  /** While it is open, the draft of an earlier transaction that it hides. */
  hides: Draft<Key, Value> | undefined;
}

/** Values that transactions in flight will give to keys. Those of the transaction being planned can be taken back. */
export class Overlay<Key, Value> {
  readonly drafts = new Map<Key, Draft<Key, Value>>();
  private readonly open: Draft<Key, Value>[] = [];
  private readonly proposed = new Queue<Draft<Key, Value>>();

  stage(key: Key, value: Value | null, zxid: Zxid): void {
    const hides = this.drafts.get(key);
    if (hides?.open) {
      hides.value = value;
      return;
    }
    const draft = { key, value, zxid, open: true, hides };
    this.drafts.set(key, draft);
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
      if (draft.hides === undefined) this.drafts.delete(draft.key);
      else this.drafts.set(draft.key, draft.hides);
    }
  }

  /** Forgets the drafts up to `applied`, which the tree now holds. */
  settle(applied: Zxid): void {
    for (let draft; (draft = this.proposed.at(0)) && draft.zxid <= applied; this.proposed.shift()) {
      if (this.drafts.get(draft.key) === draft) this.drafts.delete(draft.key);
    }
  }
}
