import type { Principal, TreeOptions } from '#tree';
import type { Member } from '#zab';

/** How often the host calls `Replica.tick`. */
export const TICK_MS = 50;

export interface ReplicaOptions {
  readonly id: number;
  /** The ensemble as this member's own settings give it. Empty for a single server that opens no peer port. */
  readonly members: readonly Member[];
  /** With this on, the membership in the log wins over `members`, and clients may change it. */
  readonly reconfigEnabled: boolean;
  /** A reconfig must leave at least two voters. */
  readonly standaloneEnabled: boolean;
  /** Members prove to each other that they know it. */
  readonly clusterSecret: string | null;
  /** How long joining a leader may go without progress, and how long a link may be silent afterwards. */
  readonly initLimitMs: number;
  readonly syncLimitMs: number;
  /** A snapshot is taken after this many transactions, or once the log has outgrown the last one if that is later. */
  readonly snapCount: number;
  /** The counter of each epoch's last transaction; lower it to exercise rollover. */
  readonly counterMax: number;
  readonly containerCheckIntervalMs: number;
  readonly containerMaxPerMinute: number;
  readonly tree: TreeOptions;
  readonly clients: ClientOptions;
}

export interface ClientOptions {
  readonly minSessionTimeoutMs: number;
  readonly maxSessionTimeoutMs: number;
  /** The largest request frame (`jute.maxbuffer`). */
  readonly frameBytesMax: number;
  /** 0 means no limit. */
  readonly connectionsPerAddressMax: number;
  readonly connectionsMax: number;
  readonly readOnlyModeEnabled: boolean;
  /** `user:base64(sha1(user:password))` of the super user. */
  readonly superDigest: string | null;
  /** SASL users and certificate subjects that pass every ACL. */
  readonly superUsers: { readonly sasl: readonly string[]; readonly x509: readonly string[] };
  /** Passwords by user for SASL DIGEST-MD5; null if SASL is not set up. */
  readonly saslUsers: ReadonlyMap<string, string> | null;
  /** A connection is served only once it has an identity of one of these schemes. Empty: none is required. */
  readonly requiredSchemes: readonly string[];
}

export type Credential =
  /** Only the client's IP address. */
  | { readonly kind: 'address' }
  | { readonly kind: 'digest'; readonly name: string; readonly secret: string }
  /** A name that SASL or TLS has verified. */
  | { readonly kind: 'sasl' | 'x509'; readonly name: string };

/** Decides which account a client of the ZooKeeper port acts as. */
export interface Gatekeeper {
  /** Handshakes wait until this is true, so that a new cluster does not turn its first clients away. */
  readonly ready: boolean;
  /** Asked when a client connects and for each credential it adds. Null leaves it as it was. */
  admit(credential: Credential, address: string): Principal | null;
  /** The principal with this key; null once its account or credential is gone, which closes its connections. */
  find(key: string): Principal | null;
  /** A client ran out of time to authenticate. */
  refused(address: string): void;
  /** Whether a SASL password from this address is checked at all, or it has guessed too often. */
  mayTry(address: string): boolean;
  /** A SASL exchange failed. `name` is whatever the client claimed. */
  failed(name: string, address: string): void;
  /** A request was refused for lack of a grant or by an ACL. Told at most once a second for a connection. */
  denied(principal: Principal, address: string): void;
}
