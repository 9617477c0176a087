import type { Zxid } from '#base';
import type { Audience } from '../config/releases/audience.js';
import type { AuditEntry } from './audit.schemas.js';
import type { TimelineEvent } from './records.js';

export interface ConfigVersion {
  readonly key: string;
  readonly version: number;
  readonly revision: Zxid;
  readonly timeMs: number;
  readonly actor: string;
  readonly reason: string | null;
  readonly deleted: boolean;
  readonly format: string;
  readonly description: string;
  readonly size: number;
  /** The stable version until this one; null if the key was new or deleted. */
  readonly replaces: number | null;
  /** The key was secret then, or has been since. The value is sealed, and the size is that of the sealed form. */
  readonly secret?: true | undefined;
  /** An administrator has erased the value. */
  readonly erased?: true | undefined;
  /** Set on a canary's version. */
  readonly audience?: Audience | undefined;
}

export interface ConfigVersionWithValue extends ConfigVersion {
  /** Null for a deletion, and once it is erased. */
  readonly value: Buffer | null;
}

export interface ConfigChangesQuery {
  readonly namespace: string;
  /** Plain string prefixes of keys; the empty one matches all. */
  readonly prefixes: readonly string[];
  /** Exclusive. */
  readonly after: Zxid;
  /** Inclusive; at most this member's revision. */
  readonly upTo: Zxid;
}

export interface TimelineQuery {
  readonly namespace: string;
  readonly service: string;
  readonly instance?: string | undefined;
  /** Exclusive; a sequence number. */
  readonly before?: number | undefined;
  readonly limit: number;
}

export interface Following<Item> {
  /** Oldest first. */
  readonly items: Item[];
  /** Pass it to the next call. */
  readonly cursor: number;
  /** How many records after the given sequence number retention had already removed. */
  readonly missed: number;
}

/**
 * Reads history, with no permission check. An answer holds all that this member had applied when it was asked:
 * `confirm` first for a linearizable one. A member that lacks a part of history asks a peer, or rejects with
 * `unavailable`.
 */
export abstract class History {
  /** Newest first. `next` is the `before` of the next page. */
  abstract configVersions(
    namespace: string,
    key: string,
    page: { readonly before?: number; readonly limit: number },
  ): Promise<{ versions: ConfigVersion[]; next: number | null }>;

  /** Null if the version never existed or was trimmed. */
  abstract configVersion(namespace: string, key: string, version: number): Promise<ConfigVersionWithValue | null>;

  /**
   * All of them, oldest first, or why not. `too-many` is over 10,000 versions or 8 MiB. An erased version counts
   * as `trimmed`.
   */
  abstract configChanges(query: ConfigChangesQuery): Promise<ConfigVersionWithValue[] | 'trimmed' | 'too-many'>;

  /** Values are given by version and size, without their bytes. */
  abstract auditAfter(sequence: number, limit: number): Promise<Following<AuditEntry>>;
  abstract timelineAfter(sequence: number, limit: number): Promise<Following<TimelineEvent>>;

  /** Newest first. `next` is the `before` of the next page. */
  abstract timelineOf(query: TimelineQuery): Promise<{ events: TimelineEvent[]; next: number | null }>;

  /** Calls `listener` after new entries or events were applied, off the apply path and once for many. */
  abstract onAppend(listener: () => void): void;
}
