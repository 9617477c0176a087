import { SortedMap, type Chunk } from '#base';
import type { InstanceNode } from './instance-node.js';
import type { ServiceSummary } from './registry.schemas.js';

type Part = 'fit' | 'all' | 'unreadable';

const IN_PART: Record<Part, (node: InstanceNode) => boolean> = {
  fit: ({ instance }) => instance?.status === 'up',
  all: ({ instance }) => instance !== null,
  unreadable: ({ instance }) => instance === null,
};

export const isFit = IN_PART.fit;

const PARTS = Object.keys(IN_PART) as Part[];

const ENCODED_CHUNKS: Record<Part, WeakMap<Chunk<InstanceNode>, Buffer>> = {
  fit: new WeakMap(),
  all: new WeakMap(),
  unreadable: new WeakMap(),
};

/** Each element comes after a comma. */
function encodeChunk(chunk: Chunk<InstanceNode>, part: Part): Buffer {
  let bytes = ENCODED_CHUNKS[part].get(chunk);
  if (bytes) return bytes;
  const elements = chunk.values.map((node, at) =>
    IN_PART[part](node) ? `,${JSON.stringify(node.instance ?? { id: chunk.keys[at], problem: node.problem })}` : '',
  );
  bytes = Buffer.from(elements.join(''));
  ENCODED_CHUNKS[part].set(chunk, bytes);
  return bytes;
}

/** The nodes of one service. However many they are, a change has only its own chunk of them encoded again, once. */
export class ServiceNodes {
  private readonly nodes = new SortedMap<InstanceNode>();
  private readonly counts: Record<Part, number> = { fit: 0, all: 0, unreadable: 0 };

  get size(): number {
    return this.nodes.size;
  }

  get(id: string): InstanceNode | undefined {
    return this.nodes.get(id);
  }

  set(id: string, node: InstanceNode | undefined): void {
    this.count(this.get(id), -1);
    this.count(node, 1);
    if (node) this.nodes.set(id, node);
    else this.nodes.delete(id);
  }

  summary(name: string): ServiceSummary {
    const { all: instances, fit, unreadable } = this.counts;
    return { name, instances, fit, unreadable };
  }

  /** What goes between the brackets of a JSON array, in pieces that all who ask share. */
  json(part: Part): Buffer[] {
    if (this.counts[part] === 0) return [];
    const pieces = this.nodes.chunks.map((chunk) => encodeChunk(chunk, part)).filter(({ length }) => length > 0);
    pieces[0] = pieces[0]!.subarray(1);
    return pieces;
  }

  private count(node: InstanceNode | undefined, step: number): void {
    if (node) for (const part of PARTS) if (IN_PART[part](node)) this.counts[part] += step;
  }
}
