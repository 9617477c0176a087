interface Slot<Value> {
  /** Everything that was added under one key. The first stands for all. */
  readonly values: Value[];
  at: number;
}

/** Values by key, of which a random few can be drawn at a cost that does not depend on how many there are. */
export class Pool<Value> {
  private readonly byKey = new Map<string, Slot<Value>>();
  private readonly slots: Slot<Value>[] = [];

  get size(): number {
    return this.slots.length;
  }

  add(key: string, value: Value): void {
    const known = this.byKey.get(key);
    if (known) return void known.values.push(value);
    const slot = { values: [value], at: this.size };
    this.byKey.set(key, slot);
    this.slots.push(slot);
  }

  /** `value` must have been added under `key`. */
  remove(key: string, value: Value): void {
    const slot = this.byKey.get(key)!;
    slot.values.splice(slot.values.indexOf(value), 1);
    if (slot.values.length > 0) return;
    this.swap(slot.at, this.size - 1);
    this.slots.pop();
    this.byKey.delete(key);
  }

  /** One value of each key, shuffled as they are taken. Do not change the pool meanwhile. */
  *shuffled(): Generator<Value> {
    for (let at = 0; at < this.size; at++) {
      this.swap(at, at + Math.floor(Math.random() * (this.size - at)));
      yield this.slots[at]!.values[0]!;
    }
  }

  private swap(a: number, b: number): void {
    const { slots } = this;
    [slots[a], slots[b]] = [slots[b]!, slots[a]!];
    slots[a].at = a;
    slots[b].at = b;
  }
}
