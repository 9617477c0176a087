import type { Values } from './keys.js';
import type { Entry } from './sources.js';
import { refuse, spelling } from './values.js';

interface Protection {
  readonly keys: readonly string[];
  /** The values that ask for nothing. */
  readonly harmless?: RegExp;
  readonly reason: string;
}

const OFF = /^(false|no|)$/i;
export const NO_KERBEROS = 'asks for Kerberos, which Zabra lacks. Use SASL DIGEST-MD5, mutual TLS or account tokens';

/** ZooKeeper's keys that an operator relies on for safety, and that Zabra cannot honour. */
const PROTECTIONS: readonly Protection[] = [
  { keys: ['kerberos.*', 'java.security.krb5.*'], harmless: OFF, reason: NO_KERBEROS },
  {
    keys: ['quorum.auth.enableSasl', 'quorum.auth.*RequireSasl'],
    harmless: OFF,
    reason: 'asks for SASL between members, which Zabra lacks. Set clusterSecret instead, and sslQuorum to encrypt',
  },
  {
    keys: ['ssl.crl', 'ssl.ocsp', 'ssl.quorum.crl', 'ssl.quorum.ocsp', 'com.sun.net.ssl.checkRevocation'],
    harmless: OFF,
    reason: 'asks for revocation checks, which Zabra lacks. Use short-lived certificates and remove the key',
  },
  {
    keys: ['authProvider.*'],
    harmless: /^org\.apache\.zookeeper\.server\.auth\.(SASL|X509|Digest|IP)AuthenticationProvider$/,
    reason: 'names a provider that Zabra cannot load. It has the schemes digest, ip, sasl and x509',
  },
  {
    keys: ['ssl.authProvider'],
    harmless: /^x509$/,
    reason: 'names a provider that Zabra lacks. Only x509 is built in',
  },
  {
    keys: ['ssl.*context.supplier.class'],
    reason: 'names a Java class. Use a key store and a trust store',
  },
  {
    keys: ['ssl.clientHostnameVerification'],
    harmless: OFF,
    reason: "asks to match clients' certificates to their hosts, which Zabra does only for members. Remove the key",
  },
  {
    keys: ['client.portUnification'],
    harmless: OFF,
    reason: 'asks for TLS on the plain port, which Zabra lacks. Use secureClientPort',
  },
  {
    keys: ['group.#', 'weight.#'],
    reason: 'asks for hierarchical quorums, but Zabra counts a plain majority. Remove the group and weight lines',
  },
  { keys: ['oraclePath'], reason: 'asks for an oracle, but Zabra counts a plain majority. Use three voters' },
  {
    keys: ['DigestAuthenticationProvider.digestAlg'],
    harmless: /^SHA-?1$/i,
    reason: 'asks for another digest than SHA1, which Zabra lacks. Use account tokens or mutual TLS',
  },
  {
    keys: ['DigestAuthenticationProvider.enabled'],
    harmless: /^true$/i,
    reason: 'turns digest authentication off, which Zabra cannot. Require another scheme with enforce.auth.schemes',
  },
  { keys: ['fips-mode'], harmless: OFF, reason: 'asks for FIPS mode, which Zabra lacks' },
  { keys: ['ensembleAuthName'], reason: 'asks for the ensemble scheme, which Zabra lacks' },
];

/** Keys whose absence of effect might surprise. */
const EXPLANATIONS: readonly [key: string, why: string][] = [
  ['forceSync', 'every write is synced before it is acknowledged'],
  ['autopurge.purgeInterval', 'old snapshots and logs are purged after each snapshot'],
  ['localSessions*', 'every session is replicated, and read-only mode works without this'],
  ['audit.enable', "Zabra keeps its own audit history, which covers ZooKeeper clients' writes only where asked"],
  ['requireClientAuthScheme', 'ZooKeeper ignores it too; enforce.auth.schemes does what it seems to'],
  ['admin.serverPort', 'there is no AdminServer; see httpPort'],
  ['client.certReload', 'certificates are read at start-up'],
  ['sslQuorumReloadCertFiles', 'certificates are read at start-up'],
];

/** In `pattern`, `*` stands for any text and `#` for a number. */
const isNamed = ({ name }: Entry, pattern: string): boolean =>
  new RegExp(`^${spelling(pattern).replace('*', '.*').replace('#', '\\d+')}$`).test(spelling(name));

/** Stops the start for a key that asks for protection, and returns what the log should say about the others. */
export function judgeForeignKeys(entries: readonly Entry[]): string[] {
  const notes: string[] = [];
  const unexplained: string[] = [];
  for (const entry of entries) {
    const protection = PROTECTIONS.find(({ keys }) => keys.some((key) => isNamed(entry, key)));
    if (protection?.harmless?.test(entry.value)) {
      unexplained.push(entry.written);
      continue;
    }
    if (protection) refuse(entry, protection.reason);
    const why = EXPLANATIONS.find(([key]) => isNamed(entry, key))?.[1];
    if (why) notes.push(`${entry.written} has no effect: ${why}`);
    else unexplained.push(entry.written);
  }
  return unexplained.length > 0
    ? [`These settings have no effect in Zabra: ${unexplained.join(', ')}`, ...notes]
    : notes;
}

/** Notes on keys that Zabra knows, but that another setting leaves idle. */
export function idleKeyNotes(given: readonly string[], values: Values): string[] {
  const groups: [keys: RegExp, idle: boolean, without: string][] = [
    [/^ssl\.(?!quorum\.)/, !values.secureClientPort, 'secureClientPort'],
    [/^ssl\.quorum\./, !values.sslQuorum, 'sslQuorum=true'],
    [/^enforce\.auth\.schemes$/, !values['enforce.auth.enabled'], 'enforce.auth.enabled=true'],
    [/^dns/, !values.dnsPort, 'dnsPort'],
    [/^oidc\./, !values['oidc.issuer'], 'oidc.issuer'],
  ];
  return groups.flatMap(([keys, idle, without]) => {
    const names = idle ? given.filter((name) => keys.test(name)) : [];
    return names.length > 0 ? `These settings have no effect without ${without}: ${names.join(', ')}` : [];
  });
}
