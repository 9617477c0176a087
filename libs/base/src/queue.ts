/** A first-in, first-out ring. `Array.shift` copies the whole array once it is large. */
export class Queue<T> {
  private slots: (T | undefined)[] = new Array<T | undefined>(8);
  private head = 0;
  length = 0;

  push(item: T): void {
    if (this.length === this.slots.length) this.grow();
    this.slots[(this.head + this.length++) & (this.slots.length - 1)] = item;
  }

  /** The item `index` places from the front. */
  at(index: number): T | undefined {
    return index >= 0 && index < this.length ? this.slots[(this.head + index) & (this.slots.length - 1)] : undefined;
  }

  shift(): T | undefined {
    if (this.length === 0) return undefined;
    const item = this.slots[this.head];
    this.slots[this.head] = undefined;
    this.head = (this.head + 1) & (this.slots.length - 1);
    this.length--;
    return item;
  }

  *[Symbol.iterator](): IterableIterator<T> {
    for (let index = 0; index < this.length; index++) yield this.at(index) as T;
  }

  private grow(): void {
    const slots = new Array<T | undefined>(this.length * 2);
    for (let index = 0; index < this.length; index++) slots[index] = this.at(index);
    this.slots = slots;
    this.head = 0;
  }
}
