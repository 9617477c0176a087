import { MutationCache, QueryCache, QueryClient } from '@tanstack/react-query';
import { connection } from './read.js';
import { hasStatus } from './request.js';

export const SESSION_KEY = ['session'];

export const queryClient = new QueryClient({
  queryCache: new QueryCache({ onError: checkSession }),
  mutationCache: new MutationCache({ onError: checkSession }),
  // A member on loopback or the local network is there even when the browser thinks it is offline.
  defaultOptions: { queries: { retry: false, networkMode: 'always' }, mutations: { networkMode: 'always' } },
});

function checkSession(error: Error): void {
  if (hasStatus(error, 401)) void queryClient.invalidateQueries({ queryKey: SESSION_KEY }, { cancelRefetch: false });
}

connection.subscribe(() => {
  if (connection.get() === 'current') void queryClient.invalidateQueries({}, { cancelRefetch: false });
});
