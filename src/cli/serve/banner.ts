import { dirname } from 'node:path';
import { localAddress, showAddress } from '../../settings/addresses.js';
import type { Settings } from '../../settings/settings.js';
import { shellCommand } from '../../settings/shell-command.js';

export interface Login {
  readonly username: string;
  readonly password: string;
}

export const localUrl = ({ http }: Settings): string => `http${http.tls ? 's' : ''}://${localAddress(http)}`;

/** The path of `bin/zabra` as this process was started, which need not be on the PATH. */
export const OWN_PROGRAM = process.argv[1] ?? 'zabra';

export const ownCommand = (args: readonly string[]): string => shellCommand([OWN_PROGRAM, ...args]);

const row = (label: string, value: string): string => `  ${label.padEnd(14)}${value}`;

/** Where the given members listen and keep their data. */
export function describePlaces(members: readonly Settings[]): string {
  const listeners = members.flatMap(({ clientListeners }) => clientListeners);
  const addresses = (secure: boolean): string =>
    listeners
      .filter(({ tls }) => Boolean(tls) === secure)
      .map(({ host, port }) => showAddress(host, port))
      .join();
  const rows: [string, string][] = [
    ['Console', members.map((member) => `${member.publicUrl ?? localUrl(member)}/console/`).join('  ')],
    ['HTTP API', members.map(({ http }) => showAddress(http.host, http.port)).join()],
    ['ZooKeeper', addresses(false)],
    ['ZooKeeper TLS', addresses(true)],
    ['DNS', members.flatMap(({ dns }) => (dns ? showAddress(dns.host, dns.port) : [])).join()],
    ['Data', members.map(({ dataDir }) => dirname(dataDir)).join('  ')],
  ];
  return rows
    .filter(([, value]) => value)
    .map(([label, value]) => row(label, value))
    .join('\n');
}

export function describeReady(member: Settings, login: Login | null): string {
  const lines = login
    ? ['', row('Administrator', login.username), row('Password', `${login.password}   (shown only this once)`)]
    : [];
  const command = ownCommand(['status', '--data-dir', dirname(member.dataDir)]);
  return [...lines, '', 'Zabra is ready. Try:', `  ${command}`, ''].join('\n');
}
