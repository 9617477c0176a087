import { isIP, isIPv4 } from 'node:net';
import ipaddr from 'ipaddr.js';

export interface IpHost {
  readonly type: 'A' | 'AAAA';
  /** One spelling for each address. */
  readonly text: string;
  /** Its bytes in hexadecimal, as in `<label>.addr`. */
  readonly label: string;
}

/** An instance's address, by the type of the record that can carry it. */
export type Host = IpHost | { readonly type: 'CNAME'; readonly text: string };

// With only digits at its end it would be a mistyped IP address.
const HOST_NAME = /^(?=.{1,253}$)(?:[\w-]{1,63}\.)*(?!\d+$)[\w-]{1,63}$/;

function ipHostOf(bytes: number[], text = ipaddr.fromByteArray(bytes).toString()): IpHost {
  return { type: bytes.length === 4 ? 'A' : 'AAAA', text, label: Buffer.from(bytes).toString('hex') };
}

/** Null for an address that DNS cannot carry: a ZooKeeper client may have written any text. */
export function hostOf(address: string): Host | null {
  // The usual case, at a fraction of the cost: a new snapshot has every instance read again.
  if (isIPv4(address)) return ipHostOf(address.split('.').map(Number), address);
  const bare = address.replace(/^\[(.*)\]$/, '$1').replace(/%.*|\.$/, '');
  if (isIP(bare) && ipaddr.isValid(bare)) return ipHostOf(ipaddr.process(bare).toByteArray());
  return HOST_NAME.test(bare) ? { type: 'CNAME', text: bare.toLowerCase() } : null;
}

export const hostOfLabel = (label: string): IpHost | null =>
  /^(?:[\da-f]{8}|[\da-f]{32})$/.test(label) ? ipHostOf([...Buffer.from(label, 'hex')]) : null;
