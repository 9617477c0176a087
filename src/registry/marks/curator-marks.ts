import { z } from 'zod';
import { decodeInstance, REPLACED_ENTRY, SPRING_STATUS } from '../curator-format.js';
import { membersOf, textOf, type Members } from './json-members.js';
import type { Marks } from './mark-records.js';

const Scalar = z.union([z.string(), z.number(), z.boolean()]);
const Replaced = z.partialRecord(
  z.enum(['enabled', 'instance_status', 'weight']),
  z.object({ was: Scalar.optional(), by: Scalar }),
);
type Replaced = z.infer<typeof Replaced>;
type Field = keyof Replaced;

const utf8 = new TextDecoder();

/** Curator's JSON, which must be valid, opened as far as the fields that a mark replaces. */
class CuratorDocument {
  /** Undefined for a payload with no such member: adding one could make it unreadable for its own class. */
  readonly metadata: Members | undefined;
  private readonly top: Members;
  private readonly payload: Members | undefined;

  constructor(data: Buffer) {
    this.top = membersOf(utf8.decode(data))!;
    this.payload = membersOf(this.top.get('payload'));
    const metadata = this.payload?.get('metadata');
    this.metadata = membersOf(metadata === 'null' ? '{}' : metadata);
  }

  get(field: Field): z.infer<typeof Scalar> | undefined {
    return Scalar.safeParse(JSON.parse(this.holderOf(field)?.get(field) ?? 'null')).data;
  }

  set(field: Field, value: z.infer<typeof Scalar> | undefined): void {
    if (value === undefined) this.holderOf(field)?.delete(field);
    else this.holderOf(field)?.set(field, JSON.stringify(value));
  }

  toBytes(): Buffer {
    if (this.payload && this.metadata) {
      this.top.set('payload', textOf(this.payload.set('metadata', textOf(this.metadata))));
    }
    return Buffer.from(textOf(this.top));
  }

  private holderOf(field: Field): Members | undefined {
    return field === 'enabled' ? this.top : this.metadata;
  }
}

/** `own` must describe an instance. Every field that no mark concerns keeps its text. */
export function withMarks(own: Buffer, { drained, weight, failing }: Marks): Buffer {
  const isOut = drained || failing === 'excluded';
  if (!isOut && weight === undefined) return own;
  const document = new CuratorDocument(own);
  const replaced: Replaced = {};
  const replace = (field: Field, by: string | boolean): void => {
    replaced[field] = { was: document.get(field), by };
    document.set(field, by);
  };
  if (isOut) {
    // Curator reads only the first, and Spring only the second.
    replace('enabled', false);
    replace('instance_status', SPRING_STATUS[drained ? 'out-of-service' : 'down']);
  }
  if (weight !== undefined) replace('weight', String(weight));
  document.metadata?.set(REPLACED_ENTRY, JSON.stringify(JSON.stringify(replaced)));
  return document.toBytes();
}

/** Takes any data, and returns that same Buffer unless it carries marks. */
export function withoutMarks(data: Buffer): Buffer {
  if (!data.includes(REPLACED_ENTRY)) return data;
  const announced = decodeInstance(data);
  const entry = typeof announced === 'string' ? undefined : announced.metadata[REPLACED_ENTRY];
  if (entry === undefined) return data;
  const document = new CuratorDocument(data);
  document.metadata?.delete(REPLACED_ENTRY);
  for (const [field, { was, by }] of Object.entries(parseReplaced(entry))) {
    if (document.get(field as Field) === by) document.set(field as Field, was);
  }
  return document.toBytes();
}

function parseReplaced(entry: string): Replaced {
  try {
    return Replaced.parse(JSON.parse(entry));
  } catch {
    return {};
  }
}
