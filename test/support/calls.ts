import type { HttpOptions, Member } from './member.js';

/** The JSON of a request that must succeed. */
export async function ok(member: Member, method: string, path: string, body?: unknown, options?: HttpOptions) {
  const { status, text, json } = await member.http(method, path, { body, ...options });
  if (status >= 300) throw new Error(`${method} ${path} gave ${status}: ${text}`);
  return json;
}

export const publish = (
  member: Member,
  key: string,
  value: string | Buffer,
): Promise<{ version: number; revision: string }> => ok(member, 'PUT', `/v1/config/default/${key}`, value);

/** Sets the keys as one change, and deletes those that are null. With a rule, it starts a canary. */
export function changeSet(member: Member, values: Record<string, string | null>, canary?: object) {
  const edits = Object.entries(values).map(([key, text]) => (text === null ? { key, delete: true } : { key, text }));
  return ok(member, 'POST', '/v1/config-changes/default', { edits, canary });
}

/** A registration that outlasts any test. */
export const endpoint = (port: number, more = {}) => ({ address: '10.0.0.1', port, ttlMs: 600_000, ...more });

/** Creates an account, and a token of it. */
export async function accountWith(
  member: Member,
  account: string,
  ...grants: object[]
): Promise<{ id: string; token: string }> {
  await ok(member, 'PUT', `/v1/accounts/${account}`, { grants });
  return ok(member, 'POST', '/v1/tokens', { name: 'test', account });
}
