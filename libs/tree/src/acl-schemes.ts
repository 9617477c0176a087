import ipaddr from 'ipaddr.js';
import type { AclEntry } from '#protocol';
import type { Identity } from './caller.js';

type Address = ipaddr.IPv4 | ipaddr.IPv6;
type Network = [base: Address, bits: number];

/** A plain name, or Kerberos's `name[/host]@realm`. */
const SASL_PRINCIPAL = /^(?:[^@]*|[^/@]*(?:\/[^/@]*)?@[^/@]*)$/;
/** Only the first attribute is checked: a name that no certificate has merely matches nobody. */
const DISTINGUISHED_NAME = /^(?:$|\s*[a-z\d][a-z\d.]*\s*=)/i;
/** Two parts, as Java splits them: colons at the end make no further part. */
const DIGEST_ID = /^[^:]*:[^:]+:*$/;

export const isAnyone = ({ scheme, id }: AclEntry): boolean => scheme === 'world' && id === 'anyone';

export const userOf = (digestId: string): string => digestId.split(':', 1)[0]!;

export const hideDigest = (entry: AclEntry): AclEntry =>
  entry.scheme === 'digest' ? { ...entry, id: `${userOf(entry.id)}:x` } : entry;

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

/** Whom a list's entries name, indexed so that a long list is no slower to check than a short one. */
export class Grantees {
  /** Permissions by id, then scheme. */
  private readonly named = new Map<string, Map<string, number>>();
  private readonly networks: { readonly network: Network; readonly permissions: number }[] = [];
  private lastAddress = '';
  private lastAddressMay = 0;

  add({ permissions, scheme, id }: AclEntry): void {
    if (scheme === 'ip') {
      const network = parseNetwork(id);
      if (network !== null) this.networks.push({ network, permissions });
    } else {
      const byScheme = this.named.get(id) ?? new Map<string, number>();
      this.named.set(id, byScheme.set(scheme, permissions | (byScheme.get(scheme) ?? 0)));
    }
  }

  permissionsOf({ scheme, id }: Identity): number {
    if (scheme !== 'ip') return this.named.get(id)?.get(scheme) ?? 0;
    if (this.networks.length > 0 && id !== this.lastAddress) {
      this.lastAddress = id;
      this.lastAddressMay = ipaddr.isValid(id) ? this.permissionsAt(ipaddr.process(id)) : 0;
    }
    return this.lastAddressMay;
  }

  private permissionsAt(address: Address): number {
    let granted = 0;
    for (const { network, permissions } of this.networks) {
      if (address.kind() === network[0].kind() && address.match(...network)) granted |= permissions;
    }
    return granted;
  }
}

function parseNetwork(id: string): Network | null {
  const [, host, prefix] = /^([^/]{1,64})(?:\/(\d+))?$/.exec(id) ?? [];
  const base = host === undefined ? null : parseAddress(host);
  if (base === null) return null;
  const width = base.kind() === 'ipv4' ? 32 : 128;
  const bits = Number(prefix ?? width);
  return bits <= width ? [base, bits] : null;
}

function parseAddress(host: string): Address | null {
  if (/^[\da-f:]+$/i.test(host) && ipaddr.IPv6.isValid(host)) return ipaddr.IPv6.parse(host);
  // ZooKeeper reads 010 as ten, where ipaddr.js would read it as octal.
  if (!/^\d+\.\d+\.\d+\.\d+$/.test(host)) return null;
  const octets = host.split('.').map(Number);
  return octets.every((octet) => octet <= 255) ? new ipaddr.IPv4(octets) : null;
}
