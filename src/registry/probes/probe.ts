import { once } from 'node:events';
import { connect } from 'node:net';
import { Problem } from '../../core/problem.js';
import { call } from '../../jobs/outbound/call.js';
import { guardedHost, RefusedAddress } from '../../jobs/outbound/guard.js';
import { Address, type Endpoint, type Probe } from '../registry.schemas.js';

/** A new connection each time: it shows that the instance still accepts one, and none is left idle. */
const HEADERS = { 'user-agent': 'zabra-probe', connection: 'close' };

/** Refuses an address that the guard never lets a probe reach. A name is checked whenever it is resolved. */
export function requireProbeable(address: string): void {
  try {
    guardedHost(address);
  } catch (error) {
    throw error instanceof RefusedAddress ? new Problem('invalid', `probe: ${error.message}`) : error;
  }
}

/**
 * Whoever may register chooses where this calls, from inside the cluster's network. So one bit comes back: no body,
 * header, status or error is kept or shown.
 */
export async function passes({ address, port: ownPort }: Endpoint, probe: Probe): Promise<boolean> {
  // A ZooKeeper client's address can be any text, such as one that would change the URL's path.
  if (!Address.safeParse(address).success) return false;
  const { port = ownPort, timeoutMs } = probe;
  try {
    if (probe.type === 'tcp') return await accepts(address, port, timeoutMs);
    const url = `${probe.type}://${address.includes(':') ? `[${address}]` : address}:${port}${probe.path}`;
    const { status } = await call({ method: 'GET', url, headers: HEADERS, timeoutMs });
    return status >= 200 && status < 300;
  } catch {
    return false;
  }
}

async function accepts(address: string, port: number, timeoutMs: number): Promise<true> {
  const socket = connect({ ...guardedHost(address), port });
  const deadline = setTimeout(() => socket.destroy(new Error('no connection in time')), timeoutMs);
  try {
    await once(socket, 'connect');
    return true;
  } finally {
    clearTimeout(deadline);
    socket.destroy();
  }
}
