import { SortedMap } from '#base';
import type { InstanceNode } from './instance-node.js';
import type { ServiceSummary } from './registry.schemas.js';

type Part = 'fit' | 'all' | 'unreadable';

interface Entry {
  readonly node: InstanceNode;
  /** Made when it is first asked for. */
  json: string | undefined;
}

const IN_PART: Record<Part, (node: InstanceNode) => boolean> = {
  fit: ({ instance }) => instance?.status === 'up',
  all: ({ instance }) => instance !== null,
  unreadable: ({ instance }) => instance === null,
};

export const isFit = IN_PART.fit;

const PARTS = Object.keys(IN_PART) as Part[];

/** The nodes of one service. A change costs the same whatever their number, and each list is encoded once a change. */
export class ServiceNodes {
  private readonly entries = new SortedMap<Entry>();
  private readonly counts: Record<Part, number> = { fit: 0, all: 0, unreadable: 0 };
  private readonly encoded: Record<Part, Buffer | null> = { fit: null, all: null, unreadable: null };

  get size(): number {
    return this.entries.size;
  }

  get(id: string): InstanceNode | undefined {
    return this.entries.get(id)?.node;
  }

  set(id: string, node: InstanceNode | undefined): void {
    this.count(this.get(id), -1);
    this.count(node, 1);
    if (node) this.entries.set(id, { node, json: undefined });
    else this.entries.delete(id);
  }

  summary(name: string): ServiceSummary {
    const { all: instances, fit, unreadable } = this.counts;
    return { name, instances, fit, unreadable };
  }

  /** A JSON array, shared by all who ask until the next change. */
  json(part: Part): Buffer {
    return (this.encoded[part] ??= this.encode(part));
  }

  private count(node: InstanceNode | undefined, step: number): void {
    if (!node) return;
    for (const part of PARTS) {
      if (!IN_PART[part](node)) continue;
      this.counts[part] += step;
      this.encoded[part] = null;
    }
  }

  private encode(part: Part): Buffer {
    const items: string[] = [];
    for (const [id, entry] of this.entries.entries()) {
      const { node } = entry;
      if (IN_PART[part](node))
        items.push((entry.json ??= JSON.stringify(node.instance ?? { id, problem: node.problem })));
    }
    return Buffer.from(`[${items.join()}]`);
  }
}
