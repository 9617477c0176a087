import { Select, Text } from '@mantine/core';
import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { json, readPreferringQuorum } from '../api/read.js';
import { api } from '../api/request.js';
import type { NamespaceList } from '../api/types.js';
import { linkTo, useView } from './location.js';

const DEFAULT_NAMESPACE = 'default';

/** Polled by the shell, which is also how a lost or regained quorum and an ended login are noticed. */
export function useNamespaces(pollMs?: number): UseQueryResult<string[]> {
  return useQuery({
    queryKey: ['namespaces'],
    queryFn: async () => {
      const { namespaces } = await json<NamespaceList>(readPreferringQuorum(api`/namespaces`));
      return namespaces.map(({ name }) => name);
    },
    refetchInterval: pollMs,
    refetchOnMount: false,
  });
}

/** The one in the address, or else the first that the account can use. */
export function useNamespace(): string {
  const names = useNamespaces().data ?? [];
  const fallback = names.includes(DEFAULT_NAMESPACE) ? undefined : names[0];
  return useView().parameters.namespace ?? fallback ?? DEFAULT_NAMESPACE;
}

export function NamespacePicker({ view }: { view: 'services' | 'keys' }): ReactNode {
  const namespace = useNamespace();
  const names = useNamespaces().data ?? [];
  return (
    <Select
      aria-label="Namespace"
      w={280}
      leftSection={<Text size="sm">Namespace</Text>}
      leftSectionWidth={100}
      leftSectionPointerEvents="none"
      data={[...new Set([...names, namespace])]}
      value={namespace}
      allowDeselect={false}
      onChange={(picked) => navigate(linkTo(view, { namespace: picked }))}
    />
  );
}
