import { Badge, Button, Group, Text, Tooltip } from '@mantine/core';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { Plus, Search } from 'lucide-react';
import type { ReactNode } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { json, read } from '../api/read.js';
import { api } from '../api/request.js';
import type { KeyList, KeySummary } from '../api/types.js';
import { useMay } from '../auth/session.js';
import { linkTo, useView } from '../shell/location.js';
import { NamespacePicker, useNamespace } from '../shell/namespace.js';
import { CursorPager, DataTable, PAGE_ROWS, type Column } from '../ui/data-table.js';
import { curlPut, Empty } from '../ui/empty.js';
import { FilterInput } from '../ui/filter-input.js';
import { formatSize, Time } from '../ui/format.js';
import { Loaded } from '../ui/loaded.js';
import { NameLink } from '../ui/name-link.js';
import { Page } from '../ui/page.js';
import { useDrafts } from './drafts.js';
import { valuePath } from './values.js';

// The watch stream would send every value in the namespace, so one page of names is polled instead.
const POLL_MS = 5000;

export function KeysPage(): ReactNode {
  const namespace = useNamespace();
  const mayWrite = useMay('config:write');
  const drafts = useDrafts(namespace);
  const { parameters, refine } = useView();
  const filter = { search: parameters.search?.trim() || undefined, after: parameters.after };
  const query = useQuery({
    queryKey: ['config', namespace, 'list', filter],
    queryFn: () => json<KeyList>(read(api`/config/${namespace}`, { ...filter, limit: PAGE_ROWS })),
    placeholderData: keepPreviousData,
    refetchInterval: POLL_MS,
  });

  const columns: Column<KeySummary>[] = [
    {
      title: 'Key',
      cell: ({ key, description, secret }) => (
        <>
          <Group gap="xs">
            <NameLink href={linkTo('key', { namespace, key })}>{key}</NameLink>
            {secret && <Badge>Secret</Badge>}
            {drafts.get(key) && <Badge color="yellow">Unsaved</Badge>}
          </Group>
          <Text size="xs" c="dimmed" lineClamp={2} className="prose">
            {description}
          </Text>
        </>
      ),
    },
    { title: 'Format', width: 120, cell: ({ format }) => <Badge color="gray">{format}</Badge> },
    { title: 'Version', width: 90, cell: ({ version }) => version },
    { title: 'Size', width: 110, cell: ({ size }) => formatSize(size) },
    { title: 'Changed', width: 190, cell: ({ updatedAt }) => <Time iso={updatedAt} /> },
    { title: 'By', width: 140, cell: ({ updatedBy }) => updatedBy },
  ];

  const nothing =
    filter.search || filter.after ? (
      <Empty title="No key matches the filter" />
    ) : (
      <Empty title="No config yet" command={curlPut(valuePath(namespace, 'orders/application.yaml'), 'timeout: 5s')}>
        Create a key with the button above, or publish one from a shell.
      </Empty>
    );

  return (
    <Page
      title="Config"
      actions={
        <Tooltip label="Your role may not change config" disabled={mayWrite}>
          <Button leftSection={<Plus />} disabled={!mayWrite} onClick={() => navigate(linkTo('newKey', { namespace }))}>
            New key
          </Button>
        </Tooltip>
      }
    >
      <Group gap="xs">
        <NamespacePicker view="keys" />
        <FilterInput
          aria-label="Filter keys"
          placeholder="Filter keys"
          leftSection={<Search />}
          flex="1 1 200px"
          value={parameters.search}
          onChange={(search) => refine({ search, after: null })}
        />
      </Group>
      <Loaded query={query}>
        {({ keys, next }) => (
          <>
            {keys.length > 0 ? <DataTable rows={keys} columns={columns} keyOf={({ key }) => key} /> : nothing}
            <CursorPager cursor="after" next={next} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
