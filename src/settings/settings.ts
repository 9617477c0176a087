import type { ConnectionOptions, TlsOptions, TLSSocket } from 'node:tls';
import type { ReplicaOptions } from '#replica';
import type { StorageOptions } from '#storage';
import type { Values } from './keys.js';

export interface Listener {
  /** For all addresses this is `::` where the machine has IPv6, so an IPv4 peer may appear as `::ffff:a.b.c.d`. */
  readonly host: string;
  readonly port: number;
  readonly tls: TlsOptions | null;
}

export interface PeerTls {
  readonly server: TlsOptions;
  readonly client: ConnectionOptions;
  /** Asked before an accepted link is used: does the certificate name a member's host? Never rejects. */
  readonly admits: (socket: TLSSocket) => Promise<boolean>;
}

export interface OidcSettings {
  readonly issuer: string;
  readonly clientId: string;
  readonly clientSecret: string | null;
  readonly usernameClaim: string;
  readonly groupsClaim: string;
  readonly scopes: readonly string[];
}

/** One member's checked settings, and their injection token. Paths are absolute. */
export abstract class Settings {
  /** Every key of the table in keys.ts, as given or by default. */
  abstract readonly values: Values;
  /** `<dataDir>/zabra`, the folder for all of Zabra's own files. It exists before any module starts. */
  abstract readonly dataDir: string;
  /** By default it lies beside Zabra's own folder and not in it, so that a copy of that folder opens no secret. */
  abstract readonly secretKeyFile: string;
  abstract readonly replica: ReplicaOptions;
  abstract readonly storage: StorageOptions;
  /** The ZooKeeper ports: the plain one, the secure one, or both in that order. */
  abstract readonly clientListeners: readonly Listener[];
  abstract readonly peerTls: PeerTls | null;
  /** Whether the peer ports bind to all addresses instead of the host in this member's server line. */
  abstract readonly listenOnAllAddresses: boolean;
  /** The allowed words, `srvr` always among them; `*` stands for all. */
  abstract readonly fourLetterWords: ReadonlySet<string>;
  abstract readonly http: Listener;
  abstract readonly dns: Listener | null;
  /** Where browsers reach this cluster, with no trailing slash. Always set if `oidc` is. */
  abstract readonly publicUrl: string | null;
  /** CIDR ranges, each with its prefix length. */
  abstract readonly trustedNetworks: readonly string[];
  abstract readonly adminToken: string | null;
  abstract readonly redisUrl: string | null;
  abstract readonly oidc: OidcSettings | null;
}
