import { json, read } from '../api/read.js';
import { api, withQuery, write } from '../api/request.js';
import type { ConfigFormat, KeyList, KeySummary, Outcome, Published } from '../api/types.js';
import { formatByExtension } from '../../../src/config/formats.js';
import type { Side } from '../editor/lazy.js';
import { decodeText, fromEditable, toEditable } from '../editor/text-file.js';
import { formatSize } from '../ui/format.js';
import type { Draft } from './drafts.js';

/** One version of a key. `text` is as stored, and null for a binary value or a secret. */
export type Value = KeySummary & { readonly text: string | null };

export function valuePath(namespace: string, key: string): string {
  return api`/config/${namespace}/${key}`;
}

export function downloadLink(namespace: string, key: string, version: number): string {
  // A version never changes, so no quorum has to confirm it.
  return withQuery(valuePath(namespace, key), { version, stale: true });
}

export async function readText(
  namespace: string,
  key: string,
  { version, format, secret }: Pick<KeySummary, 'version' | 'format' | 'secret'>,
): Promise<string | null> {
  if (secret || format === 'binary') return null;
  const response = await read(valuePath(namespace, key), { version });
  return decodeText(new Uint8Array(await response.arrayBuffer()));
}

/** Null if there is no such key. */
export async function readCurrent(namespace: string, key: string): Promise<Value | null> {
  const [info] = (await json<KeyList>(read(api`/config/${namespace}`, { prefix: key, limit: 1 }))).keys;
  return info?.key === key ? { ...info, text: await readText(namespace, key, info) } : null;
}

export function sideOf(value: Pick<Value, 'version' | 'text' | 'size' | 'secret'> | null): Side {
  if (!value) return { label: 'No value', text: null };
  const note = value.secret ? 'secret' : `binary, ${formatSize(value.size)}`;
  return { label: `Version ${value.version}`, text: value.text, note };
}

export function draftOf(key: string, base: Value | null): Draft {
  return {
    base,
    key,
    text: toEditable(base?.text ?? ''),
    format: base?.format ?? null,
    description: base?.description ?? '',
  };
}

export function storedTextOf({ text, base }: Draft): string {
  return fromEditable(text, base?.text ?? '');
}

export function likelyFormat({ key, format }: Draft): ConfigFormat {
  return format ?? formatByExtension(key) ?? 'text';
}

/** Keeps the operator's text, and takes the newer format and description where the operator left them alone. */
export function rebase(draft: Draft, onto: Value | null): Draft {
  const { base, format, description } = draft;
  if (!onto || onto.text === null) return { ...draft, base: onto };
  return {
    ...draft,
    base: onto,
    format: format === base?.format ? onto.format : format,
    description: description === base?.description ? onto.description : description,
  };
}

/** What the confirmation dialog adds to a write. */
export interface Confirmation {
  readonly reason: string;
  /** Lets a retry after a lost answer succeed, where it would conflict with itself. */
  readonly idempotencyKey: string;
}

function conditionOn(base: Value | null, { idempotencyKey }: Confirmation): Record<string, string> {
  return {
    'Idempotency-Key': idempotencyKey,
    ...(base ? { 'If-Match': `"${base.version}"` } : { 'If-None-Match': '*' }),
  };
}

/** In a protected namespace, a write changes nothing until another person approves it. */
export type Answer = Published | Outcome;

export function publish(namespace: string, draft: Draft, confirmation: Confirmation): Promise<Answer> {
  const { key, base, format, description } = draft;
  // A browser resolves these in a URL, and the write would land on another key.
  if (key.split('/').some((segment) => segment === '.' || segment === '..')) {
    return Promise.reject(new Error('A key cannot have "." or ".." between its slashes.'));
  }
  return json(
    write('PUT', valuePath(namespace, key), {
      query: { format, description, reason: confirmation.reason },
      headers: conditionOn(base, confirmation),
      body: new TextEncoder().encode(storedTextOf(draft)),
    }),
  );
}

export function remove(namespace: string, value: Value, confirmation: Confirmation): Promise<Answer> {
  return json(
    write('DELETE', valuePath(namespace, value.key), {
      query: { reason: confirmation.reason },
      headers: conditionOn(value, confirmation),
    }),
  );
}
