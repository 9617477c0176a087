import { joinName, stepsOf, type Step } from '../formats/names.js';
import type { Scalar, Value, ValueMap } from '../formats/value.js';

export interface Origin {
  readonly key: string;
  readonly version: number;
  /** The profile expressions of the key's document, if it has any. */
  readonly onProfile?: string | undefined;
}

export interface Source {
  readonly origin: Origin;
  /** A list is replaced whole, unless its items come from one group: one document, or one layer's single keys. */
  readonly group: object;
  /** The format can nest, so a name with dots in it is meant to be one name. */
  readonly nests: boolean;
}

export interface Setting {
  readonly name: string;
  /** A scalar, an empty list or an empty map. */
  readonly value: Value;
  readonly origin: Origin;
}

/** One step of a name. It can have members beside its value, since `log.com` and `log.com.shop` may both be set. */
interface Node {
  scalar?: Scalar | undefined;
  items?: Map<number, Node> | undefined;
  members?: Map<string, Node> | undefined;
  /** It was written as a map, not only passed through by dotted names. */
  isMap?: boolean;
  /** It was first written after a dot within one name, which the nested view keeps. */
  readonly joined?: boolean;
  /** What last wrote the node itself. */
  source?: Source;
}

function clear(node: Node, source: Source): void {
  if (node.isMap) node.members = undefined;
  node.scalar = node.items = undefined;
  node.isMap = false;
  node.source = source;
}

function childOf(node: Node, step: Step, joined: boolean, source: Source): Node {
  if (typeof step === 'number' && !(node.items && node.source?.group === source.group)) clear(node, source);
  const children: Map<Step, Node> =
    typeof step === 'number' ? (node.items ??= new Map<number, Node>()) : (node.members ??= new Map<string, Node>());
  if (!children.has(step)) children.set(step, { joined });
  return children.get(step)!;
}

const descend = (node: Node, name: string, source: Source): Node =>
  stepsOf(name).reduce((parent, step, place) => childOf(parent, step, source.nests && place > 0, source), node);

function write(node: Node, value: Value, source: Source): void {
  if (value instanceof Map) {
    if (!node.isMap) clear(node, source);
    node.isMap = true;
    for (const [name, member] of value) write(descend(node, name, source), member, source);
  } else if (Array.isArray(value)) {
    clear(node, source);
    node.items = new Map();
    value.forEach((item, index) => write(childOf(node, index, false, source), item, source));
  } else if (value !== null || !node.members) {
    // A YAML heading with all beneath it commented out is null, and must not wipe the lower layers' map.
    clear(node, source);
    node.scalar = value;
  }
}

const itemsOf = ({ items }: Node): [number, Node][] => [...(items ?? [])].sort(([a], [b]) => a - b);
const hasValue = ({ scalar, items }: Node): boolean => scalar !== undefined || items !== undefined;

function nestedValue(node: Node, members: Iterable<[string, Node]> = node.members ?? []): Value {
  if (node.scalar !== undefined) return node.scalar;
  if (node.items) return itemsOf(node).map(([, item]) => nestedValue(item));
  const map: ValueMap = new Map();
  for (const [name, member] of members) addNested(map, name, member);
  return map;
}

function addNested(map: ValueMap, name: string, node: Node): void {
  const members = [...(node.members ?? [])];
  const staysBeside = ([, member]: [string, Node]): boolean => hasValue(node) || member.joined === true;
  const inside = members.filter((entry) => !staysBeside(entry));
  if (hasValue(node) || node.isMap || inside.length > 0) map.set(name, nestedValue(node, inside));
  for (const [step, member] of members.filter(staysBeside)) addNested(map, joinName(name, step), member);
}

function addFlat(settings: Setting[], name: string, node: Node): void {
  const isEmpty = node.items ? node.items.size === 0 : node.isMap && !node.members;
  if (node.scalar !== undefined || isEmpty)
    settings.push({ name, value: nestedValue(node), origin: node.source!.origin });
  for (const [step, child] of [...itemsOf(node), ...(node.members ?? [])])
    addFlat(settings, joinName(name, step), child);
}

/** Merges documents, lowest first. `db.url` is the same setting whether it is written with a dot or nested. */
export class SettingTree {
  private readonly root: Node = {};

  merge(document: ValueMap, source: Source): void {
    for (const [name, value] of document) write(descend(this.root, name, source), value, source);
  }

  set(name: string, value: Value, source: Source): void {
    write(descend(this.root, name, { ...source, nests: false }), value, source);
  }

  nested(): Value {
    return nestedValue(this.root);
  }

  flat(): Setting[] {
    const settings: Setting[] = [];
    for (const [name, member] of this.root.members ?? []) addFlat(settings, name, member);
    return settings;
  }
}
