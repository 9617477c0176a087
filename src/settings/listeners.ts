import type { Member } from '#zab';
import { bindable, LOOPBACK } from './addresses.js';
import type { Values } from './keys.js';
import type { Listener, Settings } from './settings.js';
import { StartupError } from './startup-error.js';
import { readClientTls, readHttpsTls } from './tls.js';

export const DEFAULT_CLIENT_PORT = 2181;

/** As in ZooKeeper, a port of 0 is no port. */
function plainPort({ clientPort, secureClientPort }: Values, self: Member | null): number {
  if (clientPort && self?.client && self.client.port !== clientPort) {
    throw new StartupError(`clientPort is ${clientPort}, but server.${self.id} says ${self.client.port}. Change one.`);
  }
  return clientPort || self?.client?.port || (secureClientPort ? 0 : DEFAULT_CLIENT_PORT);
}

/** A zoo.cfg binds to all addresses unless it names one, as in ZooKeeper. Without a file the default is loopback. */
export async function readListeners(
  values: Values,
  self: Member | null,
  hasFile: boolean,
): Promise<Pick<Settings, 'clientListeners' | 'http' | 'dns'>> {
  const fallback = hasFile ? undefined : LOOPBACK;
  const plainHost = values.clientPortAddress ?? self?.client?.host;
  const clientListeners: Listener[] = [];
  const port = plainPort(values, self);
  if (port) clientListeners.push({ host: bindable(plainHost ?? fallback), port, tls: null });
  if (values.secureClientPort) {
    const host = bindable(values.secureClientPortAddress ?? fallback);
    clientListeners.push({ host, port: values.secureClientPort, tls: await readClientTls(values) });
  }
  const hostOf = (own: string | undefined): string => bindable(own ?? plainHost ?? clientListeners[0]?.host);
  return {
    clientListeners,
    http: { host: hostOf(values.httpAddress), port: values.httpPort, tls: readHttpsTls(values) },
    dns: values.dnsPort ? { host: hostOf(values.dnsAddress), port: values.dnsPort, tls: null } : null,
  };
}
