import { NO_BYTES } from '#base';
import type { Session, SessionId, Transaction, TreeView } from '#tree';
import { Problem } from '../../core/problem.js';
import { placeAt, REGISTRY_RECORDS, type Place } from '../instance-paths.js';

/** They all leave in one transaction, which must not hold up the leader. */
export const SESSION_INSTANCES_MAX = 500;

/** An ephemeral node of the session itself, so it goes when the session does. */
const recordPathOf = (id: SessionId): string => `${REGISTRY_RECORDS}/sessions/${id}`;

export function openExplicitSession(transaction: Transaction, actor: string, ttlMs: number): SessionId {
  const session = transaction.openSession(actor, ttlMs);
  transaction.put(recordPathOf(session), NO_BYTES, { session });
  return session;
}

/** Whether a client opened it by itself, and it was not made for one registration. */
export const isExplicit = (tree: TreeView, id: SessionId): boolean => tree.has(recordPathOf(id));

/** Another account's session is as good as none. */
export function findSession(tree: TreeView, name: string, actor: string): Session | undefined {
  const session = tree.session(Number(name));
  return session?.owner === actor && isExplicit(tree, session.id) ? session : undefined;
}

export const noSuchSession = (name: string, actor: string): Problem =>
  new Problem('not-found', `"${actor}" has no session ${name}. If it has expired, open another and register again`);

export function requireSession(tree: TreeView, name: string, actor: string): Session {
  const session = findSession(tree, name, actor);
  if (!session) throw noSuchSession(name, actor);
  return session;
}

export const placesOf = (tree: TreeView, id: SessionId): Place[] =>
  tree
    .ephemerals(id)
    .sort()
    .flatMap((path) => placeAt(path) ?? []);
