import { Alert, Badge, Code, Group, Text } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { Search, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { json, read } from '../api/read.js';
import { api } from '../api/request.js';
import type { Instance, InstanceList } from '../api/types.js';
import { useLive } from '../api/use-live.js';
import { linkTo, useView } from '../shell/location.js';
import { useNamespace } from '../shell/namespace.js';
import { PagedTable, type Column } from '../ui/data-table.js';
import { Empty } from '../ui/empty.js';
import { FilterInput } from '../ui/filter-input.js';
import { Time } from '../ui/format.js';
import { Loaded } from '../ui/loaded.js';
import { Page } from '../ui/page.js';
import { LiveBadge, POLL_MS } from './live.js';
import { NoInstances } from './no-instances.js';

const UNREADABLE_SHOWN_MAX = 10;

const STATUS_BADGES: Record<Instance['status'], { color: string; label: string }> = {
  up: { color: 'green', label: 'Up' },
  starting: { color: 'yellow', label: 'Starting' },
  failing: { color: 'red', label: 'Failing' },
  down: { color: 'red', label: 'Down' },
  'out-of-service': { color: 'yellow', label: 'Out of service' },
};

const COLUMNS: Column<Instance>[] = [
  { title: 'Instance', cell: ({ id }) => <span className="name">{id}</span> },
  { title: 'Address', width: 190, cell: (instance) => <span className="name">{endpointOf(instance)}</span> },
  {
    title: 'Status',
    cell: ({ status, drained }) => (
      <Badge color={STATUS_BADGES[status].color}>{drained ? 'Drained' : STATUS_BADGES[status].label}</Badge>
    ),
  },
  { title: 'Weight', cell: ({ weight }) => weight },
  {
    title: 'Metadata',
    cell: ({ metadata }) => (
      <Group gap={4} maw={320}>
        {Object.entries(metadata).map(([name, value]) => (
          <Code key={name} className="prose">
            {name}={value}
          </Code>
        ))}
      </Group>
    ),
  },
  {
    title: 'Registered',
    width: 190,
    cell: ({ registeredAt, source, ttlMs }) => (
      <>
        <Time iso={registeredAt} />
        <Text size="xs" c="dimmed">
          {source === 'http' ? 'HTTP' : 'ZooKeeper port'}
          {ttlMs !== null && `, TTL ${ttlMs / 1000} s`}
        </Text>
      </>
    ),
  },
];

export function ServicePage({ service }: { service: string }): ReactNode {
  const namespace = useNamespace();
  const { parameters, refine } = useView();
  const queryKey = ['instances', namespace, service];
  const query = useQuery({
    queryKey,
    queryFn: () => json<InstanceList>(read(api`/services/${namespace}/${service}`, { all: true })),
    refetchInterval: POLL_MS,
  });
  const live = useLive(namespace, { service }, queryKey);
  const wanted = parameters.search?.trim().toLowerCase() ?? '';

  function table(instances: Instance[]): ReactNode {
    if (instances.length === 0) return <NoInstances title="No instances" namespace={namespace} service={service} />;
    const rows = instances.filter((instance) =>
      `${instance.id} ${endpointOf(instance)}`.toLowerCase().includes(wanted),
    );
    if (rows.length === 0) return <Empty title="No instance matches the filter" />;
    return <PagedTable rows={rows} columns={COLUMNS} keyOf={({ id }) => id} />;
  }

  return (
    <Page
      title={service}
      parent={{ label: 'Services', href: linkTo('services', { namespace }), namespace }}
      badges={<LiveBadge live={live} />}
    >
      <FilterInput
        aria-label="Filter instances"
        placeholder="Filter by id or address"
        leftSection={<Search />}
        value={parameters.search}
        onChange={(search) => refine({ search, page: null })}
      />
      <Loaded query={query}>
        {({ instances, unreadable }) => (
          <>
            {unreadable.length > 0 && (
              <Alert
                color="orange"
                icon={<TriangleAlert />}
                title={`Znodes that hold no readable instance: ${unreadable.length}`}
              >
                {unreadable.slice(0, UNREADABLE_SHOWN_MAX).map(({ id, problem }) => (
                  <div key={id} className="prose">
                    <span className="name">{id}</span>: {problem}
                  </div>
                ))}
              </Alert>
            )}
            {table(instances)}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function endpointOf({ address, port, secure }: Instance): string {
  return `${address.includes(':') ? `[${address}]` : address}:${port}${secure ? ' (TLS)' : ''}`;
}
