// Storage by slot number. It grows a page at a time, so growing never copies. The three classes stay apart
// because V8 compiles each access for one kind of array.

const PAGE_BITS = 10;
const PAGE_SLOTS = 1 << PAGE_BITS;
const IN_PAGE = PAGE_SLOTS - 1;

export class ObjectColumn<T> {
  private readonly pages: (T | undefined)[][] = [];

  get(slot: number): T | undefined {
    return this.pages[slot >> PAGE_BITS]?.[slot & IN_PAGE];
  }

  set(slot: number, value: T | undefined): void {
    while (this.pages.length <= slot >> PAGE_BITS)
      this.pages.push(new Array<T | undefined>(PAGE_SLOTS).fill(undefined));
    this.pages[slot >> PAGE_BITS]![slot & IN_PAGE] = value;
  }
}

/** `width` 32-bit integers a slot. A field is set before it is read. */
export class IntColumns {
  private readonly pages: Int32Array[] = [];

  constructor(private readonly width: number) {}

  get(slot: number, field: number): number {
    return this.pages[slot >> PAGE_BITS]![(slot & IN_PAGE) * this.width + field]!;
  }

  set(slot: number, field: number, value: number): void {
    while (this.pages.length <= slot >> PAGE_BITS) this.pages.push(new Int32Array(PAGE_SLOTS * this.width));
    this.pages[slot >> PAGE_BITS]![(slot & IN_PAGE) * this.width + field] = value;
  }
}

/** Like `IntColumns`, for zxids and times. */
export class LongColumns {
  private readonly pages: Float64Array[] = [];

  constructor(private readonly width: number) {}

  get(slot: number, field: number): number {
    return this.pages[slot >> PAGE_BITS]![(slot & IN_PAGE) * this.width + field]!;
  }

  set(slot: number, field: number, value: number): void {
    while (this.pages.length <= slot >> PAGE_BITS) this.pages.push(new Float64Array(PAGE_SLOTS * this.width));
    this.pages[slot >> PAGE_BITS]![(slot & IN_PAGE) * this.width + field] = value;
  }
}
