import { lookup } from 'node:dns/promises';
import { isIPv6 } from 'node:net';
import { networkInterfaces } from 'node:os';
import ipaddr from 'ipaddr.js';

export const isWildcard = (host: string): boolean =>
  ipaddr.isValid(host) && ipaddr.process(host).range() === 'unspecified';

/** The address that binds to IPv4 and IPv6 alike, as a wildcard does in Java. */
export function allAddresses(): string {
  const addresses = Object.values(networkInterfaces()).flat();
  return addresses.some((address) => address?.family === 'IPv6') ? '::' : '0.0.0.0';
}

/** False for a name that does not resolve yet. */
export async function isLoopback(host: string): Promise<boolean> {
  const found = await lookup(host, { all: true }).catch(() => []);
  return found.length > 0 && found.every(({ address }) => ipaddr.process(address).range() === 'loopback');
}

export const showAddress = (host: string, port: number): string => `${isIPv6(host) ? `[${host}]` : host}:${port}`;
