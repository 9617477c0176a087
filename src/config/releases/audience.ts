import { hash } from 'node:crypto';
import { BlockList, isIPv6 } from 'node:net';
import type { CanaryRule } from './canaries.schemas.js';

/** Who reads, as far as a canary cares. */
export interface ConfigClient {
  /** With none, a percentage goes by the address. */
  readonly id?: string | undefined;
  readonly address: string | null;
  readonly labels: Readonly<Record<string, string>>;
}

/** Whom a canary's version is for. */
export interface Audience extends CanaryRule {
  /** The canary's. It salts the percentage, so that the same few clients do not take every risk. */
  readonly id: string;
}

const networks = new WeakMap<Audience, BlockList>();

const familyOf = (address: string): 'ipv4' | 'ipv6' => (isIPv6(address) ? 'ipv6' : 'ipv4');

function networksOf(audience: Audience): BlockList {
  let list = networks.get(audience);
  if (list) return list;
  networks.set(audience, (list = new BlockList()));
  for (const entry of audience.addresses) {
    const [address, bits] = entry.split('/') as [string, string?];
    if (bits === undefined) list.addAddress(address, familyOf(address));
    else list.addSubnet(address, Number(bits), familyOf(address));
  }
  return list;
}

/** From 0 up to 100. It stays the same as a canary widens, so nobody drops out. */
const placeOf = (canary: string, client: string): number =>
  (parseInt(hash('sha256', `${canary}/${client}`).slice(0, 8), 16) / 2 ** 32) * 100;

/** A version with no audience is for everyone. */
export function selects(audience: Audience | undefined, { id, address, labels }: ConfigClient): boolean {
  if (!audience) return true;
  return (
    audience.labels.some((wanted) => Object.entries(wanted).every(([name, value]) => labels[name] === value)) ||
    (address !== null && networksOf(audience).check(address, familyOf(address))) ||
    placeOf(audience.id, id ?? address ?? '') < audience.percent
  );
}
