import { hasStatus, request, withQuery, type Query } from './request.js';
import { Store } from './store.js';

const READ_TIMEOUT_MS = 15_000;

/** What the last reads found out about the member that serves this page. */
export const connection = new Store<'current' | 'stale' | 'unreachable'>('current');

async function get(path: string, query: Query): Promise<Response> {
  try {
    return await request(withQuery(path, query), { signal: AbortSignal.timeout(READ_TIMEOUT_MS) });
  } catch (error) {
    if (hasStatus(error, 0, 502, 504)) connection.set('unreachable');
    throw error;
  }
}

/** Asks for what a quorum confirms, and without one, for this member's own copy. */
export async function readPreferringQuorum(path: string, query: Query = {}): Promise<Response> {
  try {
    const response = await get(path, query);
    connection.set('current');
    return response;
  } catch (error) {
    if (!hasStatus(error, 503)) throw error;
    const response = await get(path, { ...query, stale: true });
    connection.set('stale');
    return response;
  }
}

/** Once the quorum is known to be lost, pages don't wait for it again; the shell's poll notices its return. */
export function read(path: string, query: Query = {}): Promise<Response> {
  return connection.get() === 'stale' ? get(path, { ...query, stale: true }) : readPreferringQuorum(path, query);
}

export async function json<Answer>(response: Promise<Response>): Promise<Answer> {
  return (await (await response).json()) as Answer;
}
