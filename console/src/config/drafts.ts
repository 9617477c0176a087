import { useSyncExternalStore } from 'react';
import { Store } from '../api/store.js';
import type { ConfigFormat } from '../api/types.js';
import { useMe } from '../auth/session.js';
import type { Value } from './values.js';

/** Text that is not published yet. */
export interface Draft {
  /** The version that the edit began from; null for a key that does not exist. */
  readonly base: Value | null;
  readonly key: string;
  /** As the editor shows it: see `toEditable`. */
  readonly text: string;
  /** Null leaves it to the server, which goes by the key's extension. */
  readonly format: ConfigFormat | null;
  readonly description: string;
}

type Drafts = Readonly<Record<string, Draft>>;

/** The slot of the "New key" page; no key has this name. */
export const NEW_KEY = '';

// Session storage outlasts a reload and a trip to the identity provider, and ends with the tab.
const STORAGE_KEY = 'zabra-drafts-v1';

const drafts = new Store(JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? '{}') as Drafts);
const hasDrafts = (): boolean => Object.keys(drafts.get()).length > 0;

/** False if the browser has no room for them. */
function persist(): boolean {
  sessionStorage.removeItem(STORAGE_KEY);
  try {
    if (hasDrafts()) sessionStorage.setItem(STORAGE_KEY, JSON.stringify(drafts.get()));
    return true;
  } catch {
    return false;
  }
}

addEventListener('pagehide', persist);
addEventListener('beforeunload', (event) => {
  if (!persist()) event.preventDefault();
});

export function useHasDrafts(): boolean {
  return useSyncExternalStore(drafts.subscribe, hasDrafts);
}

export function discardAllDrafts(): void {
  drafts.set({});
  persist();
}

interface DraftAccess {
  readonly get: (slot: string) => Draft | undefined;
  readonly set: (slot: string, draft: Draft | null) => void;
}

/** The signed-in account's drafts in one namespace, by key. */
export function useDrafts(namespace: string): DraftAccess {
  const account = useMe().name;
  const all = useSyncExternalStore(drafts.subscribe, drafts.get);
  const idOf = (slot: string): string => JSON.stringify([account, namespace, slot]);
  return {
    get: (slot) => all[idOf(slot)],
    set: (slot, draft) => {
      const next = { ...drafts.get() };
      if (draft) next[idOf(slot)] = draft;
      else delete next[idOf(slot)];
      drafts.set(next);
    },
  };
}
