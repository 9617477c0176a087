import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { isIP, type LookupFunction } from 'node:net';
import ipaddr from 'ipaddr.js';

export type Resolver = (name: string) => Promise<LookupAddress[]>;

export class RefusedAddress extends Error {
  override readonly name = 'RefusedAddress';
}

const ranges = (...cidrs: string[]): ReturnType<typeof ipaddr.parseCIDR>[] =>
  cidrs.map((cidr) => ipaddr.parseCIDR(cidr));

const REFUSED = {
  'link-local': ranges('169.254.0.0/16', 'fe80::/10'),
  // Most clouds serve credentials on a link-local address. These are the ones that lie elsewhere.
  'cloud-metadata': ranges(
    '100.100.100.200/32', // Alibaba
    '168.63.129.16/32', // Azure
    '192.0.0.192/32', // Oracle
    'fd00:c1::a9fe:a9fe/128', // Oracle
    'fd00:ec2::/32', // AWS
    'fd20:ce::254/128', // Google
    'fd00:a9fe:a9fe::1/128', // Akamai
    'fd00:42::42/128', // Scaleway
  ),
};

/** IPv6 ranges that stand for an IPv4 address, and the bytes that hold it. */
const CARRIERS = [
  { cidr: '::ffff:0:0/96', at: [12, 13, 14, 15] }, // IPv4-mapped
  { cidr: '::/96', at: [12, 13, 14, 15] }, // IPv4-compatible
  { cidr: '::ffff:0:0:0/96', at: [12, 13, 14, 15] }, // IPv4-translated
  { cidr: '64:ff9b::/96', at: [12, 13, 14, 15] }, // NAT64
  // A site may cut its own NAT64 prefix at 48, 56, 64 or 96 bits. Byte 8 is never used.
  { cidr: '64:ff9b:1::/48', at: [6, 7, 9, 10] },
  { cidr: '64:ff9b:1::/48', at: [7, 9, 10, 11] },
  { cidr: '64:ff9b:1::/48', at: [9, 10, 11, 12] },
  { cidr: '64:ff9b:1::/48', at: [12, 13, 14, 15] },
  { cidr: '2002::/16', at: [2, 3, 4, 5] }, // 6to4
  { cidr: '2001::/32', at: [12, 13, 14, 15], flip: 0xff }, // Teredo
].map(({ cidr, at, flip = 0 }) => ({ range: ipaddr.IPv6.parseCIDR(cidr), at, flip }));

function carriedBy(address: ipaddr.IPv6): ipaddr.IPv4[] {
  const bytes = Buffer.from(address.toByteArray());
  return CARRIERS.filter(({ range }) => address.match(range)).map(
    ({ at, flip }) => new ipaddr.IPv4(at.map((index) => bytes.readUInt8(index) ^ flip)),
  );
}

function checkAddress(host: string, text: string): void {
  const address = ipaddr.parse(text.replace(/%.*/, ''));
  for (const meant of [address, ...(address instanceof ipaddr.IPv6 ? carriedBy(address) : [])]) {
    const kind = ipaddr.subnetMatch(meant, REFUSED, 'allowed');
    if (kind === 'allowed') continue;
    const subject = host === text ? host : `${host} resolves to ${text}, which`;
    throw new RefusedAddress(`${subject} is a ${kind} address, and Zabra makes no calls to those`);
  }
}

const resolving = new Map<string, Promise<LookupAddress[]>>();

/** Calls to one name share a lookup, because a slow one holds a thread that every other lookup waits for. */
function systemResolver(name: string): Promise<LookupAddress[]> {
  const answer = resolving.get(name) ?? lookup(name, { all: true }).finally(() => resolving.delete(name));
  resolving.set(name, answer);
  return answer;
}

/**
 * The guard on every outgoing call: pass its result to `net.connect` or `http.request`. An address is refused here,
 * and a name when the socket resolves it, so that the socket gets the very addresses that were checked and a second
 * answer from DNS cannot differ from the first. Loopback and private networks are allowed: receivers live there.
 */
export function guardedHost(
  name: string,
  resolve: Resolver = systemResolver,
): { host: string; lookup: LookupFunction } {
  const host = name.replace(/^\[(.*)\]$/, '$1');
  if (ipaddr.isValid(host) || isIP(host)) checkAddress(host, host);

  const checked = async (): Promise<[LookupAddress, ...LookupAddress[]]> => {
    const [first, ...others] = await resolve(host);
    if (!first) throw new Error(`${host} has no address`);
    for (const { address } of [first, ...others]) checkAddress(host, address);
    return [first, ...others];
  };
  return {
    host,
    lookup: (_host, { all }, done) => {
      checked().then(
        (addresses) => (all ? done(null, addresses) : done(null, addresses[0].address, addresses[0].family)),
        (error: Error) => done(error, []),
      );
    },
  };
}
