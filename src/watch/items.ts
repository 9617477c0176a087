import { isUtf8 } from 'node:buffer';
import type { KeyState } from '../config/config-index.js';
import type { Audience } from '../config/releases/audience.js';
import type { InstanceChange } from '../registry/registry-index.js';
import type { Instance } from '../registry/registry.schemas.js';
import type { WatchedKey } from './watch.schemas.js';

/** About what a key or an instance takes in memory, its text aside. */
const OBJECT_BYTES = 400;

interface Change {
  /** The key, or the service. */
  readonly name: string;
  /** What a stream's prefixes are matched against. */
  readonly subject: string;
  readonly bytes: number;
}

export interface KeyItem extends Change {
  readonly kind: 'config';
  /** A secret's has no value. */
  readonly body: WatchedKey;
  readonly sealed: Buffer | null;
  readonly audience: Audience | undefined;
}

export interface InstanceItem extends Change, Pick<InstanceChange, 'id' | 'before' | 'instance'> {
  readonly kind: 'service';
  /** The revision left the service with no instance that is fit for traffic. */
  readonly emptied: boolean;
}

export type Item = KeyItem | InstanceItem;

/** What the subjects of the keys with this prefix start with. */
export const prefixSubject = (namespace: string, prefix: string): string => `${namespace}/c${prefix}`;

/** No key holds a null character, so this is the prefix of no other key's subject. */
export const keySubject = (namespace: string, key: string): string => `${prefixSubject(namespace, key)}\0`;

/** With no service, the prefix of every service's subject. */
export const serviceSubject = (namespace: string, service?: string): string =>
  `${namespace}/s${service === undefined ? '' : `${service}/`}`;

export const valueField = (value: Buffer): Pick<WatchedKey, 'value' | 'valueBase64'> =>
  isUtf8(value) ? { value: value.toString() } : { valueBase64: value.toString('base64') };

function watchedKey(key: string, state: KeyState): WatchedKey {
  const { version, format, value, secret, audience } = state;
  const revision = String(state.revision);
  if (value === null) return { key, version, revision, deleted: true };
  const body: WatchedKey = { key, version, revision, format, canary: audience?.id, secret };
  return secret ? body : Object.assign(body, valueField(value));
}

export function keyItem(namespace: string, key: string, state: KeyState): KeyItem {
  const { value, secret, audience } = state;
  return {
    kind: 'config',
    name: key,
    subject: keySubject(namespace, key),
    bytes: OBJECT_BYTES + key.length + (value?.length ?? 0) + (audience ? JSON.stringify(audience).length : 0),
    body: watchedKey(key, state),
    // A copy, because a small Buffer keeps the whole pool that it was cut from alive.
    sealed: secret && value ? Buffer.from(new Uint8Array(value).buffer) : null,
    audience,
  };
}

function bytesOf(instance: Instance | null): number {
  if (!instance) return 0;
  let bytes = OBJECT_BYTES + instance.address.length;
  for (const tag of instance.tags) bytes += tag.length;
  for (const [name, value] of Object.entries(instance.metadata)) bytes += name.length + value.length;
  return bytes;
}

export function instanceItem({ namespace, service, id, before, instance }: InstanceChange, emptied: boolean): Item {
  const bytes = service.length + id.length + bytesOf(before) + bytesOf(instance);
  const subject = serviceSubject(namespace, service);
  return { kind: 'service', name: service, subject, bytes, id, before, instance, emptied };
}
