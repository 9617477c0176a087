import { z } from 'zod';
import {
  boolean,
  byteCount,
  dnsLabel,
  domains,
  host,
  integer,
  list,
  networks,
  oneOf,
  path,
  port,
  text,
  url,
} from './value-types.js';

export interface Key<Value = unknown> {
  readonly type: z.ZodType<Value, string | undefined>;
  readonly help: string;
  /** Its value is never printed, and may hold any character. */
  readonly secret?: boolean;
  /** Listed by `--help`. The other keys have flags too. */
  readonly common?: boolean;
}

type Traits = Pick<Key, 'secret' | 'common'>;
const SECRET: Traits = { secret: true };
const COMMON: Traits = { common: true };

const key = <Value>(type: Key<Value>['type'], help: string, traits?: Traits): Key<Value> => ({ type, help, ...traits });

const store = {
  location: key(path.optional(), 'a PEM, PKCS#12 or JKS file'),
  password: key(z.string().optional(), 'the password of that file', SECRET),
  passwordPath: key(path.optional(), 'a file whose first line is that password'),
  type: key(oneOf('pem', 'pkcs12', 'p12', 'jks', 'bcfks').optional(), 'the format; by default the extension tells'),
};

const tls = {
  ...prefixed('keyStore.', store),
  ...prefixed('trustStore.', store),
  clientAuth: key(oneOf('need', 'want', 'none').default('need'), 'whether the other end must show a certificate'),
  protocol: key(text.optional(), 'the oldest TLS version, unless enabledProtocols lists them'),
  enabledProtocols: key(list.optional(), 'TLSv1.2, TLSv1.3 or both'),
  ciphersuites: key(list.optional(), 'cipher suites, by their standard or OpenSSL names'),
  handshakeDetectionTimeoutMillis: key(integer(1).default(5000), 'the time allowed for a TLS handshake'),
};

function prefixed<Prefix extends string, Rows extends object>(
  prefix: Prefix,
  rows: Rows,
): { [Name in keyof Rows & string as `${Prefix}${Name}`]: Rows[Name] } {
  return Object.fromEntries(Object.entries(rows).map(([name, row]) => [prefix + name, row])) as never;
}

export const SECRET_LENGTH_MIN = 16;

/** Each row is a key in zoo.cfg, a `ZABRA_*` variable and a flag, and has an entry in docs/settings.md. */
export const KEYS = {
  // Files
  dataDir: key(path.optional(), 'the folder for myid and all data (default: ./data)', COMMON),
  dataLogDir: key(path.optional(), 'another folder for the transaction log'),
  snapCount: key(integer(2).default(100_000), 'transactions between snapshots'),
  preAllocSize: key(integer(1, 2 ** 20).default(16_384), 'the size of a log segment in KiB'),
  minFreeDiskMb: key(integer(0).default(128), 'writes are refused with less free disk than this plus one snapshot'),
  'autopurge.snapRetainCount': key(integer(0).default(3), 'snapshots to keep, at least 3'),
  secretKeyFile: key(path.optional(), 'the master key of config secrets (default: secret.key in dataDir)'),

  // Ports
  clientPort: key(integer(0, 65535).optional(), 'the ZooKeeper port (default: 2181)', COMMON),
  clientPortAddress: key(host.optional(), 'the address that the ZooKeeper and HTTP ports bind to', COMMON),
  secureClientPort: key(integer(0, 65535).optional(), 'the ZooKeeper port with TLS'),
  secureClientPortAddress: key(host.optional(), 'the address that it binds to'),
  httpPort: key(port.default(8181), 'the port of the HTTP API and the console', COMMON),
  httpAddress: key(host.optional(), 'another address for HTTP to bind to'),
  'https.certFile': key(path.optional(), 'a PEM certificate chain, which turns the HTTP port into HTTPS'),
  'https.keyFile': key(path.optional(), 'its PEM private key'),
  publicUrl: key(url('http', 'https').optional(), 'where browsers reach the HTTP port'),

  // DNS
  dnsPort: key(port.optional(), 'the port of DNS, which is off without one', COMMON),
  dnsAddress: key(host.optional(), 'another address for DNS to bind to'),
  dnsDomains: key(domains.default(['zabra', 'consul']), 'the domains that DNS answers for'),
  dnsDatacenter: key(dnsLabel.default('dc1'), 'the datacenter that a DNS name may mention'),
  dnsTtl: key(integer(0, 86_400).default(0), 'the seconds for which DNS answers may be cached'),
  dnsRecordLimit: key(integer(0).default(0), 'instances in one DNS answer; 0 is as many as fit'),

  // Ensemble
  myid: key(integer(0).optional(), "this member's id, in place of the myid file"),
  clusterSecret: key(
    text.min(SECRET_LENGTH_MIN, `must have at least ${SECRET_LENGTH_MIN} characters`).optional(),
    'shared by all members',
    SECRET,
  ),
  clusterSecretFile: key(path.optional(), 'a file that holds clusterSecret'),
  tickTime: key(integer(1).default(3000), 'the unit of the time limits, in ms'),
  initLimit: key(integer(1).default(10), 'ticks that joining a leader may go without progress'),
  syncLimit: key(integer(1).default(5), 'ticks that a link between members may be silent'),
  peerType: key(oneOf('participant', 'observer').optional(), 'the role; the server line wins'),
  standaloneEnabled: key(boolean.default(true), 'a lone server line means a single server'),
  reconfigEnabled: key(boolean.default(false), 'clients may change the membership'),
  dynamicConfigFile: key(path.optional(), 'a second file with the server lines'),
  quorumListenOnAllIPs: key(boolean.default(false), 'bind the peer ports to all addresses'),
  zxidCounterMax: key(integer(16, 2 ** 32 - 1).default(2 ** 32 - 1), 'transactions in an epoch; for rehearsals'),

  // ZooKeeper clients
  minSessionTimeout: key(integer(-1).default(-1), 'in ms; -1 is 2 ticks'),
  maxSessionTimeout: key(integer(-1).default(-1), 'in ms; -1 is 20 ticks'),
  maxClientCnxns: key(integer(0).default(60), 'connections from one address; 0 is no limit'),
  maxCnxns: key(integer(0).default(0), 'connections in all; 0 is no limit'),
  'jute.maxbuffer': key(byteCount(1024, 2 ** 28).default(0xfffff), 'the largest request in bytes'),
  'readonlymode.enabled': key(boolean.default(false), 'serve reads while there is no quorum'),
  extendedTypesEnabled: key(boolean.default(false), 'allow TTL nodes'),
  enforceQuota: key(boolean.default(false), 'refuse writes past a hard quota'),
  'znode.container.checkIntervalMs': key(integer(1).default(60_000), 'how often containers and TTL nodes are swept'),
  'znode.container.maxPerMinute': key(integer(1).default(10_000), 'how many are deleted in a minute at most'),
  '4lw.commands.whitelist': key(list.default([]), 'four-letter words to allow besides srvr, or *'),

  // Who gets in
  trustedNetworks: key(networks.optional(), 'networks whose ZooKeeper and DNS clients need no account', COMMON),
  adminToken: key(text.optional(), "the first administrator's token, when the cluster is created", SECRET),
  skipACL: key(boolean.default(false), 'do not check znode ACLs'),
  'DigestAuthenticationProvider.superDigest': key(
    text.regex(/^[^:]+:[A-Za-z\d+/]{27}=$/, 'must be user:base64(sha1(user:password))').optional(),
    'the digest identity that passes every ACL',
    SECRET,
  ),
  superUser: key(text.optional(), 'the SASL user who passes every ACL'),
  'X509AuthenticationProvider.superUser': key(text.optional(), 'the certificate subject that passes every ACL'),
  'java.security.auth.login.config': key(path.optional(), 'a JAAS file with the users for SASL DIGEST-MD5'),
  'SASLAuthenticationProvider.superPassword': key(text.optional(), 'the password of the SASL user "super"', SECRET),
  'sasl.serverconfig': key(text.default('Server'), 'the section of that file'),
  sessionRequireClientSASLAuth: key(boolean.default(false), 'serve only clients that passed SASL'),
  'enforce.auth.enabled': key(boolean.default(false), 'serve only clients with an identity of a listed scheme'),
  'enforce.auth.schemes': key(list.pipe(z.array(oneOf('digest', 'sasl', 'x509', 'ip'))).default([]), 'those schemes'),
  'oidc.issuer': key(url('https', 'http').optional(), 'the OpenID Connect provider for single sign-on'),
  'oidc.clientId': key(text.optional(), "Zabra's client id there"),
  'oidc.clientSecret': key(text.optional(), 'its secret', SECRET),
  'oidc.usernameClaim': key(text.default('preferred_username'), 'the claim that names a user'),
  'oidc.groupsClaim': key(text.default('groups'), "the claim that lists a user's groups"),
  'oidc.scopes': key(list.default(['openid', 'profile', 'email']), 'the scopes to ask for'),

  // TLS
  ...prefixed('ssl.', tls),
  sslQuorum: key(boolean.default(false), 'use TLS between members'),
  ...prefixed('ssl.quorum.', tls),
  'ssl.quorum.hostnameVerification': key(boolean.default(true), "check that a member's certificate names its host"),
  'ssl.quorum.clientHostnameVerification': key(boolean.default(true), 'check that of a connecting member too'),

  // Jobs
  redisUrl: key(url('redis', 'rediss').optional(), 'hand jobs to BullMQ workers through this Redis', SECRET),

  // Log
  logLevel: key(oneOf('debug', 'info', 'warn', 'error').default('info'), 'debug, info, warn or error', COMMON),
  logFormat: key(oneOf('text', 'json').default('text'), 'text, or json for one object a line'),
};

export type KeyName = keyof typeof KEYS;
export type Values = { readonly [Name in KeyName]: z.output<(typeof KEYS)[Name]['type']> };
