import type { ClientOptions } from '#replica';
import { parseJaasUsers } from './jaas.js';
import type { Values } from './keys.js';
import { type Entry, readSettingsText } from './sources.js';
import { StartupError } from './startup-error.js';

const SASL_SUPER_USER = 'super';
const INT32_MAX = 2 ** 31 - 1;

/** ZooKeeper takes further SASL super users from `superUser.1`, `superUser.2` and so on. */
export const isSuperUserLine = ({ name }: Entry): boolean => /^superUser\./i.test(name);

function sessionTimeouts(values: Values): Pick<ClientOptions, 'minSessionTimeoutMs' | 'maxSessionTimeoutMs'> {
  const orTicks = (ms: number, ticks: number): number =>
    ms === -1 ? Math.min(ticks * values.tickTime, INT32_MAX) : ms;
  const [min, max] = [orTicks(values.minSessionTimeout, 2), orTicks(values.maxSessionTimeout, 20)];
  if (min > max) throw new StartupError(`minSessionTimeout (${min}) is above maxSessionTimeout (${max}). Change one.`);
  return { minSessionTimeoutMs: min, maxSessionTimeoutMs: max };
}

function saslUsers(values: Values): Map<string, string> | null {
  const file = values['java.security.auth.login.config'];
  if (!file) return null;
  const users = parseJaasUsers(readSettingsText(file, 'the JAAS file'), file, values['sasl.serverconfig']);
  const superPassword = values['SASLAuthenticationProvider.superPassword'];
  return users && superPassword ? users.set(SASL_SUPER_USER, superPassword) : users;
}

function requiredSchemes(values: Values, hasSaslUsers: boolean): string[] {
  const schemes = values.sessionRequireClientSASLAuth ? ['sasl'] : values['enforce.auth.schemes'];
  if (!values.sessionRequireClientSASLAuth && !values['enforce.auth.enabled']) return [];
  if (schemes.length === 0) throw new StartupError('enforce.auth.enabled needs enforce.auth.schemes. List them.');
  if (schemes.join() === 'sasl' && !hasSaslUsers) {
    const remedy = `Name a JAAS file with a section ${values['sasl.serverconfig']} in java.security.auth.login.config`;
    throw new StartupError(`SASL is required but has no users. ${remedy}.`);
  }
  return schemes;
}

export function readClientOptions(values: Values, superUserLines: readonly Entry[]): ClientOptions {
  const sasl = [values.superUser, ...superUserLines.map(({ value }) => value)];
  if (values['SASLAuthenticationProvider.superPassword']) sasl.push(SASL_SUPER_USER);
  const x509 = values['X509AuthenticationProvider.superUser'];
  const users = saslUsers(values);
  return {
    ...sessionTimeouts(values),
    frameBytesMax: values['jute.maxbuffer'],
    connectionsPerAddressMax: values.maxClientCnxns,
    connectionsMax: values.maxCnxns,
    readOnlyModeEnabled: values['readonlymode.enabled'],
    superDigest: values['DigestAuthenticationProvider.superDigest'] ?? null,
    superUsers: { sasl: sasl.filter((name): name is string => Boolean(name)), x509: x509 ? [x509] : [] },
    saslUsers: users,
    requiredSchemes: requiredSchemes(values, users !== null),
  };
}

/** As in ZooKeeper, a JAAS file may be there for other sections alone. */
export function saslNotes(values: Values, { saslUsers }: ClientOptions): string[] {
  const file = values['java.security.auth.login.config'];
  return file && !saslUsers ? [`SASL is off: the JAAS file ${file} has no section ${values['sasl.serverconfig']}`] : [];
}

export function fourLetterWords(values: Values): Set<string> {
  return new Set(['srvr', ...(values['readonlymode.enabled'] ? ['isro'] : []), ...values['4lw.commands.whitelist']]);
}
