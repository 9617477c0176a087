import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { createContext, use } from 'react';
import { queryClient, SESSION_KEY } from '../api/query-client.js';
import { json, read } from '../api/read.js';
import { api, hasStatus } from '../api/request.js';
import type { Me, Permission } from '../api/types.js';

/** Null when nobody is signed in. */
export function useSession(): UseQueryResult<Me | null> {
  return useQuery({
    queryKey: SESSION_KEY,
    queryFn: () =>
      json<Me>(read(api`/auth/me`)).catch((error: unknown) => {
        if (hasStatus(error, 401)) return null;
        throw error;
      }),
  });
}

/** Forgets all that was loaded for the previous account. */
export function switchAccount(me: Me | null): void {
  queryClient.removeQueries({ predicate: ({ queryKey }) => queryKey[0] !== SESSION_KEY[0] });
  queryClient.setQueryData(SESSION_KEY, me);
}

export const MeContext = createContext<Me | null>(null);

/** For components inside the shell, which is shown only to someone who is signed in. */
export function useMe(): Me {
  return use(MeContext)!;
}

/** Whether the account holds the permission anywhere. The server decides for each key or service. */
export function useMay(permission: Permission): boolean {
  return useMe().permissions.includes(permission);
}
