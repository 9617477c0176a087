import { SortedMap, type Chunk } from '#base';
import type { Matcher } from './instance-filter.js';
import type { InstanceNode } from './instance-node.js';
import type { Instance, ServiceSummary } from './registry.schemas.js';
import type { ServiceSettings } from './settings/settings.schemas.js';

type Part = 'up' | 'willing' | 'all' | 'unreadable';

const IN_PART: Record<Part, (node: InstanceNode) => boolean> = {
  up: ({ instance }) => instance?.status === 'up',
  willing: ({ instance }) => instance?.status === 'up' || instance?.status === 'failing',
  all: ({ instance }) => instance !== null,
  unreadable: ({ instance }) => instance === null,
};

/** Nothing but a probe can keep it from traffic. */
export const isWilling = IN_PART.willing;

const PARTS = Object.keys(IN_PART) as Part[];

/** Each element comes after a comma. */
interface Encoded {
  readonly bytes: Buffer;
  /** Where the element of each of the chunk's nodes ends; it is empty for a node outside the part. */
  readonly ends: number[];
}

const ENCODED_CHUNKS: Record<Part, WeakMap<Chunk<InstanceNode>, Encoded>> = {
  up: new WeakMap(),
  willing: new WeakMap(),
  all: new WeakMap(),
  unreadable: new WeakMap(),
};

function encodeChunk(chunk: Chunk<InstanceNode>, part: Part): Encoded {
  let encoded = ENCODED_CHUNKS[part].get(chunk);
  if (encoded) return encoded;
  const elements = chunk.values.map((node, at) =>
    IN_PART[part](node) ? `,${JSON.stringify(node.instance ?? { id: chunk.keys[at], problem: node.problem })}` : '',
  );
  let end = 0;
  encoded = { bytes: Buffer.from(elements.join('')), ends: elements.map((text) => (end += Buffer.byteLength(text))) };
  ENCODED_CHUNKS[part].set(chunk, encoded);
  return encoded;
}

function bytesOf(chunk: Chunk<InstanceNode>, part: Part, matches: Matcher | undefined): Buffer {
  const { bytes, ends } = encodeChunk(chunk, part);
  if (!matches) return bytes;
  const wanted: Buffer[] = [];
  chunk.values.forEach(({ instance }, at) => {
    if (instance && matches(instance)) wanted.push(bytes.subarray(ends[at - 1] ?? 0, ends[at]));
  });
  return Buffer.concat(wanted);
}

/** What goes between the brackets of a JSON array: a piece for each chunk, empty if none of it is wanted. */
function* piecesOf(chunks: readonly Chunk<InstanceNode>[], part: Part, matches?: Matcher): Generator<Buffer> {
  let hasBegun = false;
  for (const chunk of chunks) {
    const bytes = bytesOf(chunk, part, matches);
    yield hasBegun ? bytes : bytes.subarray(1);
    hasBegun ||= bytes.length > 0;
  }
}

/** The nodes of one service. However many they are, a change has only its own chunk of them encoded again, once. */
export class ServiceNodes {
  /** The ids that are marked as failing their probes, willing or not. */
  readonly failingIds = new Set<string>();
  private readonly byId = new SortedMap<InstanceNode>();
  private readonly counts: Record<Part, number> = { up: 0, willing: 0, all: 0, unreadable: 0 };

  constructor(public settings: ServiceSettings) {}

  get size(): number {
    return this.byId.size;
  }

  /** So few pass their probes that the probe is the likelier fault, and the failing ones count as fit. */
  get isProtected(): boolean {
    return this.wouldProtect(this.counts.willing - this.counts.up);
  }

  /** Whether the service would be protected with this many of its willing instances failing. */
  wouldProtect(failing: number): boolean {
    const { willing } = this.counts;
    return (willing - failing) / willing < this.settings.protectionThreshold;
  }

  get(id: string): InstanceNode | undefined {
    return this.byId.get(id);
  }

  /** In order of id. */
  nodes(): InstanceNode[] {
    return ([] as InstanceNode[]).concat(...this.byId.chunks.map(({ values }) => values));
  }

  /** The instances that are fit for traffic, in order of id. */
  fit(matches?: Matcher): Instance[] {
    const isFit = IN_PART[this.fitPart];
    const fit: Instance[] = [];
    for (const node of this.nodes()) if (isFit(node) && (matches?.(node.instance!) ?? true)) fit.push(node.instance!);
    return fit;
  }

  set(id: string, node: InstanceNode | undefined): void {
    this.count(this.get(id), -1);
    this.count(node, 1);
    if (node) this.byId.set(id, node);
    else this.byId.delete(id);
    if (node?.instance && node.marks.failing) this.failingIds.add(id);
    else this.failingIds.delete(id);
  }

  summary(name: string): ServiceSummary {
    const { all: instances, [this.fitPart]: fit, unreadable } = this.counts;
    return { name, instances, fit, unreadable, protected: this.isProtected };
  }

  /** What goes between the brackets of a JSON array, in pieces that all who ask with no filter share. */
  json(list: 'fit' | 'all' | 'unreadable', matches?: Matcher): Buffer[] {
    const part = list === 'fit' ? this.fitPart : list;
    if (this.counts[part] === 0) return [];
    return [...piecesOf(this.byId.chunks, part, matches)].filter(({ length }) => length > 0);
  }

  /** The fit list as it is now, whatever changes later. Each piece is made when it is asked for, and may be empty. */
  captureFit(matches?: Matcher): Iterable<Buffer> {
    const part = this.fitPart;
    return this.counts[part] === 0 ? [] : piecesOf(this.byId.capture(), part, matches);
  }

  private get fitPart(): Part {
    return fitPartOf(this.isProtected);
  }

  private count(node: InstanceNode | undefined, step: number): void {
    if (node) for (const part of PARTS) if (IN_PART[part](node)) this.counts[part] += step;
  }
}

const fitPartOf = (isProtected: boolean): Part => (isProtected ? 'willing' : 'up');

/** The node's instance, if it is fit for traffic. */
export const fitInstanceOf = (node: InstanceNode | undefined, isProtected: boolean): Instance | null =>
  node && IN_PART[fitPartOf(isProtected)](node) ? node.instance : null;

export type ServiceView = Readonly<Omit<ServiceNodes, 'set'>>;
