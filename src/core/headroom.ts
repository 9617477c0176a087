import { statfs } from 'node:fs/promises';
import { constants, PerformanceObserver, type NodeGCPerformanceDetail } from 'node:perf_hooks';
import { getHeapStatistics } from 'node:v8';
import type { Log } from '#replica';

const HEAP_SHARE_MAX = 0.75;
const MIB = 1 << 20;

/** Says when to refuse writes, so that neither the heap nor the disk ever fills and deleting still works. */
export class Headroom {
  private disk: string | null = null;
  private heap: string | null = null;
  private isChecking = false;
  /** Only right after a full collection does the heap's size say how much of it is in use. */
  private readonly collections = new PerformanceObserver((list) => {
    const kinds = list.getEntries().map((entry) => (entry as { detail?: NodeGCPerformanceDetail }).detail?.kind);
    if (kinds.includes(constants.NODE_PERFORMANCE_GC_MAJOR)) this.checkHeap();
  });

  constructor(
    private readonly folders: readonly string[],
    private readonly freeBytesMin: number,
    private readonly log: Log,
  ) {
    this.collections.observe({ entryTypes: ['gc'] });
  }

  get refusal(): string | null {
    return this.disk ?? this.heap;
  }

  /** `snapshotBytes` must fit too, since only a new snapshot lets the old log go. */
  async check(snapshotBytes: number): Promise<void> {
    if (this.isChecking) return;
    this.isChecking = true;
    const neededBytes = this.freeBytesMin + snapshotBytes;
    let disk: string | null = null;
    for (const folder of new Set(this.folders)) {
      const { bavail, bsize } = await statfs(folder);
      if (bavail * bsize < neededBytes) disk = `a member's disk has less than ${Math.ceil(neededBytes / MIB)} MiB free`;
    }
    this.disk = disk;
    this.isChecking = false;
    if (this.heap) this.checkHeap();
    if (this.refusal) this.log.warn(`Refusing writes: ${this.refusal}`);
  }

  close(): void {
    this.collections.disconnect();
  }

  private checkHeap(): void {
    const { used_heap_size: used, heap_size_limit: limit } = getHeapStatistics();
    const cause = `a member's heap of ${Math.round(limit / MIB)} MiB is nearly full; raise --max-old-space-size`;
    this.heap = used > limit * HEAP_SHARE_MAX ? cause : null;
  }
}
