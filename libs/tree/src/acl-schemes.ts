import ipaddr from 'ipaddr.js';
import type { AclEntry } from '#protocol';
import type { Identity } from './caller.js';

type Address = ipaddr.IPv4 | ipaddr.IPv6;

/** Whether an identity is the one that an ACL entry names. */
export type Matcher = (identity: Identity) => boolean;

/** A plain name, or Kerberos's `name[/host]@realm`. */
const SASL_PRINCIPAL = /^(?:[^@]*|[^/@]*(?:\/[^/@]*)?@[^/@]*)$/;
/** Only the first attribute is checked: a name that no certificate has merely matches nobody. */
const DISTINGUISHED_NAME = /^(?:$|\s*[a-z\d][a-z\d.]*\s*=)/i;
/** Two parts, as Java splits them: colons at the end make no further part. */
const DIGEST_ID = /^[^:]*:[^:]+:*$/;

export const isAnyone = ({ scheme, id }: AclEntry): boolean => scheme === 'world' && id === 'anyone';

/** Whether a stored ACL may hold this entry. */
export function isValidEntry(entry: AclEntry): boolean {
  switch (entry.scheme) {
    case 'digest':
      return DIGEST_ID.test(entry.id);
    case 'ip':
      return parseNetwork(entry.id) !== null;
    case 'sasl':
      return SASL_PRINCIPAL.test(entry.id);
    case 'x509':
      return DISTINGUISHED_NAME.test(entry.id);
    default:
      return isAnyone(entry);
  }
}

/** Whether the `auth` scheme stands for this identity. */
export const isAuthenticated = ({ scheme }: Identity): boolean => scheme !== 'ip' && scheme !== 'super';

export function matcherOf({ scheme, id }: AclEntry): Matcher {
  if (scheme !== 'ip') return (identity) => identity.scheme === scheme && identity.id === id;
  const network = parseNetwork(id);
  if (network === null) return () => false;
  const [base, bits] = network;
  return (identity) => {
    const address = identity.scheme === 'ip' ? addressOf(identity) : null;
    return address?.kind() === base.kind() && address.match(base, bits);
  };
}

const addresses = new WeakMap<Identity, Address | null>();

function addressOf(identity: Identity): Address | null {
  let address = addresses.get(identity);
  if (address === undefined) {
    address = ipaddr.isValid(identity.id) ? ipaddr.process(identity.id) : null;
    addresses.set(identity, address);
  }
  return address;
}

function parseNetwork(id: string): [base: Address, bits: number] | null {
  const [, host, prefix] = /^([^/]{1,64})(?:\/(\d+))?$/.exec(id) ?? [];
  const base = host === undefined ? null : parseAddress(host);
  if (base === null) return null;
  const width = base.kind() === 'ipv4' ? 32 : 128;
  const bits = Number(prefix ?? width);
  return bits <= width ? [base, bits] : null;
}

function parseAddress(host: string): Address | null {
  if (ipaddr.IPv6.isValid(host)) return ipaddr.IPv6.parse(host);
  // ZooKeeper reads 010 as ten, where ipaddr.js would read it as octal.
  if (!/^\d+\.\d+\.\d+\.\d+$/.test(host)) return null;
  const octets = host.split('.').map(Number);
  return octets.every((octet) => octet <= 255) ? new ipaddr.IPv4(octets) : null;
}
