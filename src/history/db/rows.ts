import type { Zxid } from '#base';
import type { Range } from '../ranges.js';

/** Each has its own sequence numbers. A config version shares the number of the audit entry that made it. */
export const STREAMS = ['audit', 'timeline'] as const;
export type Stream = (typeof STREAMS)[number];

export type StreamRanges = Readonly<Record<Stream, readonly Range[]>>;

export interface AuditRow {
  sequence: number;
  revision: Zxid;
  timeMs: number;
  /** The JSON of an `AuditBody`. */
  body: string;
  hash: string;
  beforeSalt: string | null;
  beforeValue: Uint8Array | null;
  afterSalt: string | null;
  afterValue: Uint8Array | null;
}

export interface VersionRow {
  sequence: number;
  revision: Zxid;
  timeMs: number;
  namespace: string;
  key: string;
  version: number;
  /** The audit entry's body again, because the version may outlive the entry. */
  body: string;
  salt: string | null;
  value: Uint8Array | null;
}

export interface TimelineRow {
  sequence: number;
  timeMs: number;
  namespace: string;
  service: string;
  /** The JSON of a `TimelineEvent`. */
  body: string;
}

export interface Rows {
  readonly entries: AuditRow[];
  readonly versions: VersionRow[];
  readonly events: TimelineRow[];
}

/** All that one member keeps of a range of one stream, in rising order. */
export interface Slice extends Range, Rows {
  readonly stream: Stream;
}

export interface SaltedValue {
  readonly salt: string;
  readonly bytes: Uint8Array;
}

/** An audit record as it comes off the log. */
export interface Arrival {
  readonly body: string;
  readonly before?: SaltedValue;
  readonly after?: SaltedValue;
}

/** The newest version of a key that retention has removed. */
export interface KeyCut {
  readonly namespace: string;
  readonly key: string;
  readonly version: number;
  readonly revision: Zxid;
}

/** Audit entries are grouped by sequence number into spans of this many, to find a time without an index on it. */
export const SPAN_ENTRIES = 1024;
