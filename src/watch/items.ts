import { isUtf8 } from 'node:buffer';
import type { KeyState } from '../config/config-index.js';
import type { InstanceChange } from '../registry/registry-index.js';
import type { WatchedInstance, WatchedKey } from './watch.schemas.js';

/** About what an item takes in memory, its text aside. */
const ITEM_BYTES = 400;

/** One changed key or instance. */
export interface Item {
  readonly kind: 'config' | 'service';
  /** The key, or the service. */
  readonly name: string;
  /** What a stream's prefixes are matched against. */
  readonly subject: string;
  readonly body: WatchedKey | WatchedInstance;
  readonly bytes: number;
}

export const keySubject = (namespace: string, key: string): string => `${namespace}/c${key}`;

/** With no service, the prefix of every service's subject. */
export const serviceSubject = (namespace: string, service?: string): string =>
  `${namespace}/s${service === undefined ? '' : `${service}/`}`;

export function watchedKey(key: string, state: KeyState): WatchedKey {
  const { version, format, value } = state;
  const revision = String(state.revision);
  if (value === null) return { key, version, revision, deleted: true };
  if (isUtf8(value)) return { key, version, revision, format, value: value.toString() };
  return { key, version, revision, format, valueBase64: value.toString('base64') };
}

export function keyItem(namespace: string, key: string, state: KeyState): Item {
  const bytes = ITEM_BYTES + key.length + (state.value?.length ?? 0);
  return { kind: 'config', name: key, subject: keySubject(namespace, key), body: watchedKey(key, state), bytes };
}

export function instanceItem({ namespace, service, id, instance }: InstanceChange): Item {
  let bytes = ITEM_BYTES + service.length + id.length + (instance?.address.length ?? 0);
  for (const [name, value] of Object.entries(instance?.metadata ?? {})) bytes += name.length + value.length;
  const subject = serviceSubject(namespace, service);
  return { kind: 'service', name: service, subject, body: { service, id, instance }, bytes };
}
