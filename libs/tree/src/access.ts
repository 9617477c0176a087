import type { Acl } from './acl.js';
import type { Caller } from './caller.js';
import { PUBLISHED_ROOT } from './transaction.js';
import type { TreeOptions } from './options.js';

const SLASH = 0x2f;

/** Clients reach only paths that start at `/`. Any other, private or merely malformed, is missing to them. */
export const isReachable = (path: string): boolean => path.charCodeAt(0) === SLASH;

export const isPublished = (path: string): boolean =>
  path.startsWith(PUBLISHED_ROOT) &&
  (path.length === PUBLISHED_ROOT.length || path.charCodeAt(PUBLISHED_ROOT.length) === SLASH);

export const inUsersTree = (path: string): boolean => isReachable(path) && !isPublished(path);

/** Whether the account's grants cover the path. Asked before anything that tells whether a node exists. */
export function grantsRead({ principal }: Caller, path: string): boolean {
  return isReachable(path) ? principal.mayRead(path) : path !== '' || principal.mayRead('/');
}

export function grantsWrite({ principal }: Caller, path: string): boolean {
  return !isReachable(path) || (path !== PUBLISHED_ROOT && principal.mayWrite(path));
}

/** Clients check and create the parents of their nodes, also those above what their account is granted. */
export const leadsToGrant = ({ principal }: Caller, path: string): boolean =>
  isReachable(path) && path !== PUBLISHED_ROOT && principal.leadsTo(path);

export function aclAllows(options: TreeOptions, acl: Acl, permissions: number, caller: Caller): boolean {
  return options.skipAcl || acl.allows(permissions, caller);
}
