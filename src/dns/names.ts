import { DEFAULT_NAMESPACE } from '../config/namespace-records.js';
import { hostOfLabel, type IpHost } from './hosts.js';

/** One way to read a name. Services and tags may both hold dots, so there can be several. */
export interface Reading {
  readonly service: string;
  readonly tag: string | null;
}

export interface ServiceName {
  readonly kind: 'service';
  readonly namespace: string;
  /** The longest service's name first. */
  readonly readings: readonly Reading[];
}

export type Name =
  | ServiceName
  | { readonly kind: 'address'; readonly host: IpHost }
  /** A `branch` holds nothing but has names below it, which a resolver would give up on if it were told "no such name". */
  | { readonly kind: 'apex' | 'branch' | 'nothing' };

const BRANCH: Name = { kind: 'branch' };
const NOTHING: Name = { kind: 'nothing' };

const readingsOf = (labels: string[]): Reading[] =>
  labels.map((_, at) => ({
    service: labels.slice(at).join('.'),
    tag: at === 0 ? null : labels.slice(0, at).join('.'),
  }));

/** `_<service>._<tag>`, where `_tcp` stands for no tag. */
function rfc2782Reading(labels: string[]): Reading | null {
  const [, service, tag] = /^_(.+)\._([^.]+)$/s.exec(labels.join('.')) ?? [];
  return service && tag ? { service, tag: tag === 'tcp' ? null : tag } : null;
}

function nameWithin(namespace: string, labels: string[]): Name {
  const saysService = labels.at(-1) === 'service';
  if (saysService) labels.pop();
  if (labels.length === 0 || (labels.length === 1 && labels[0]!.startsWith('_'))) return BRANCH;
  const reading = rfc2782Reading(labels);
  if (reading) return { kind: 'service', namespace, readings: [reading] };
  return saysService ? { kind: 'service', namespace, readings: readingsOf(labels) } : NOTHING;
}

/** Reads Consul's forms. `name` is in lower case, and is `domain` or ends in it. */
export function parseName(name: string, domain: string, datacenter: string): Name {
  if (name === domain) return { kind: 'apex' };
  const labels = name.slice(0, -domain.length - 1).split('.');
  if (labels.at(-1) === 'dc') {
    labels.pop();
    if (labels.length > 0 && labels.pop() !== datacenter) return NOTHING;
  } else if (labels.at(-1) === datacenter) labels.pop();

  if (labels.at(-1) === 'addr') {
    const host = labels.length === 2 ? hostOfLabel(labels[0]!) : null;
    return host ? { kind: 'address', host } : labels.length === 1 ? BRANCH : NOTHING;
  }
  if (labels.at(-1) !== 'ns') return nameWithin(DEFAULT_NAMESPACE, labels);
  labels.pop();
  // A namespace may hold dots too.
  const start = labels.findLastIndex((label) => label === 'service' || label.startsWith('_')) + 1;
  return start === 0 ? BRANCH : nameWithin(labels.slice(start).join('.'), labels.slice(0, start));
}
