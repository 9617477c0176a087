import { useMemo } from 'react';
import { navigate, usePathname, useSearch } from 'wouter/use-browser-location';
import { withQuery, type Query } from '../api/request.js';

/** Names travel in the query, where any character is safe and nothing is normalized away. */
export const PATHS = {
  services: '/console/services',
  service: '/console/services/instances',
  keys: '/console/config',
  newKey: '/console/config/new',
  key: '/console/config/key',
  audit: '/console/audit',
} as const;

export function linkTo(view: keyof typeof PATHS, parameters?: Query): string {
  return withQuery(PATHS[view], parameters);
}

interface View {
  readonly parameters: Readonly<Record<string, string | undefined>>;
  /** A link to this view with some parameters changed; an empty one is dropped. */
  readonly linkWith: (changes: Query) => string;
  /** Goes there without adding to the browser's history, as suits a filter. */
  readonly refine: (changes: Query) => void;
}

export function useView(): View {
  const path = usePathname();
  // The router's own hook decodes twice, which would turn the key `a%2Fb` into `a/b`.
  const search = useSearch();
  return useMemo(() => {
    const parameters = Object.fromEntries([...new URLSearchParams(search)].filter(([, value]) => value !== ''));
    const linkWith: View['linkWith'] = (changes) =>
      withQuery(
        path,
        Object.fromEntries(Object.entries({ ...parameters, ...changes }).filter(([, value]) => value !== '')),
      );
    return { parameters, linkWith, refine: (changes) => navigate(linkWith(changes), { replace: true }) };
  }, [path, search]);
}
