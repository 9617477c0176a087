import { hash } from 'node:crypto';
import type { Zxid } from '#base';
import type { Audience } from '../config/releases/audience.js';
import type { Origin } from '../core/znode-store.js';
import type { AuditEntry, AuditTarget } from './audit.schemas.js';

export const AUDIT_TOPIC = 'audit';
export const TIMELINE_TOPIC = 'timeline';

export const HISTORY_TARGET: AuditTarget = { kind: 'cluster', namespace: null, name: 'history' };

/** What the first entry names as its predecessor. */
export const FIRST_HASH = '0'.repeat(64);

/** The chain covers a value's salted digest and not its bytes, so the bytes can go while the chain stays whole. */
export interface ValueSeal {
  readonly size: number;
  readonly digest: string;
  /** The value was too large to keep. */
  readonly omitted?: true;
}

/** An audit entry as it is hashed. The leader writes its JSON once, and every member keeps that very text. */
export interface AuditBody {
  readonly format: 1;
  readonly sequence: number;
  readonly previous: string;
  readonly revision: Zxid;
  readonly timeMs: number;
  readonly actor: string;
  readonly token?: string;
  readonly door: Origin['door'];
  readonly address: string | null;
  readonly reason?: string;
  readonly action: string;
  readonly outcome: AuditEntry['outcome'];
  readonly target: AuditTarget;
  readonly detail?: string;
  readonly count?: number;
  readonly before?: ValueSeal;
  readonly after?: ValueSeal;
  /** Set if the entry made a config version. Then the values are kept with the versions, not with the entry. */
  readonly config?: ConfigFacts;
}

export interface ConfigFacts {
  readonly version: number;
  /** The version that was live until this one; null if the key was new or deleted. */
  readonly replaces: number | null;
  readonly format: string;
  readonly description: string;
  /** The value is kept encrypted. */
  readonly sealed?: true | undefined;
  /** Set on a canary's version. */
  readonly audience?: Audience | undefined;
}

/** A value in a note: its bytes, or the node that holds them once the transaction is applied. */
export type CarriedValue = { readonly salt: string } & ({ readonly base64: string } | { readonly path: string });

export interface CarriedValues {
  readonly before?: CarriedValue;
  readonly after?: CarriedValue;
}

export interface InstanceEvent {
  readonly namespace: string;
  readonly service: string;
  readonly instance: string;
  readonly event: 'joined' | 'changed' | 'left';
  /** Such as `registered`, `deregistered` or `session-expired`. */
  readonly cause: string;
  /** Null if the instance's node could not be read. */
  readonly endpoint: { readonly address: string; readonly port: number } | null;
}

export interface TimelineEvent extends InstanceEvent {
  readonly format: 1;
  readonly sequence: number;
  readonly revision: Zxid;
  readonly timeMs: number;
  readonly actor: string;
  readonly door: Origin['door'];
}

export const hashOf = (body: string): string => hash('sha256', body);

export const digestOf = (salt: string, value: Uint8Array): string =>
  hash('sha256', Buffer.concat([Buffer.from(salt), value]));

/** JSON holds no raw line break, so one parts the hashed text from the values. */
export const encodeAuditNote = (body: string, values: CarriedValues): string => `${body}\n${JSON.stringify(values)}`;

export function decodeAuditNote(text: string): { body: string; values: CarriedValues } {
  const end = text.indexOf('\n');
  return { body: text.slice(0, end), values: JSON.parse(text.slice(end + 1)) as CarriedValues };
}
