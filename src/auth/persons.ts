import type { TreeView } from '#tree';
import { SYSTEM_ORIGIN, type Origin } from '../core/znode-store.js';
import type { Warrant } from './doors/http-caller.js';
import { LOCAL } from './records.js';
import type { Rights } from './rights.js';
import { accountKey, LOCAL_KEY, readStanding } from './subject.js';

/** Everyone whom a request counts as: its account, whoever made its token, and whoever made the token for that. */
export function personsBehind(tree: TreeView, { actor, warrant }: Origin): string[] {
  if (actor === SYSTEM_ORIGIN.actor) return [];
  const credential = warrant ? readStanding(tree, (warrant as Warrant).key)?.credential : null;
  return [...new Set([actor, ...(credential?.makers ?? [])])];
}

/** For work done later in an actor's name. Null if the account is gone or disabled. */
export const rightsOf = (tree: TreeView, actor: string): Rights | null =>
  readStanding(tree, actor === LOCAL ? LOCAL_KEY : accountKey(actor))?.rights ?? null;
