import { lookup } from 'node:dns/promises';
import { isIPv6 } from 'node:net';
import { networkInterfaces } from 'node:os';
import ipaddr from 'ipaddr.js';
import { isWildcard } from '#zab';

export const LOOPBACK = '127.0.0.1';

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

/** An address at which this machine reaches a listener. */
export const localAddress = ({ host, port }: { host: string; port: number }): string =>
  showAddress(isWildcard(host) ? LOOPBACK : host, port);

/** No host, like a wildcard, means all addresses. */
export const bindable = (host: string | undefined): string =>
  host === undefined || isWildcard(host) ? allAddresses() : host;
