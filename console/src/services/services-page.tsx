import { Badge, Group } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { Search } from 'lucide-react';
import type { ReactNode } from 'react';
import { json, read } from '../api/read.js';
import { api } from '../api/request.js';
import type { ServiceList, ServiceSummary } from '../api/types.js';
import { useLive } from '../api/use-live.js';
import { linkTo, useView } from '../shell/location.js';
import { NamespacePicker, useNamespace } from '../shell/namespace.js';
import { PagedTable, type Column } from '../ui/data-table.js';
import { Empty } from '../ui/empty.js';
import { FilterInput } from '../ui/filter-input.js';
import { Loaded } from '../ui/loaded.js';
import { NameLink } from '../ui/name-link.js';
import { Page } from '../ui/page.js';
import { LiveBadge, POLL_MS } from './live.js';
import { NoInstances } from './no-instances.js';

export function ServicesPage(): ReactNode {
  const namespace = useNamespace();
  const { parameters, refine } = useView();
  const queryKey = ['services', namespace];
  const query = useQuery({
    queryKey,
    queryFn: () => json<ServiceList>(read(api`/services/${namespace}`)),
    refetchInterval: POLL_MS,
  });
  const live = useLive(namespace, { service: '*' }, queryKey);
  const wanted = parameters.search?.trim().toLowerCase() ?? '';

  const columns: Column<ServiceSummary>[] = [
    {
      title: 'Service',
      cell: ({ name }) => <NameLink href={linkTo('service', { namespace, service: name })}>{name}</NameLink>,
    },
    { title: 'Health', width: 280, cell: (service) => <Health {...service} /> },
    { title: 'Taking traffic', width: 180, cell: ({ fit, instances }) => `${fit} of ${instances}` },
  ];

  return (
    <Page title="Services" badges={<LiveBadge live={live} />}>
      <Group gap="xs">
        <NamespacePicker view="services" />
        <FilterInput
          aria-label="Filter services"
          placeholder="Filter services"
          leftSection={<Search />}
          flex="1 1 200px"
          value={parameters.search}
          onChange={(search) => refine({ search, page: null })}
        />
      </Group>
      <Loaded query={query}>
        {({ services }) => {
          if (services.length === 0)
            return <NoInstances title="No services yet" namespace={namespace} service="orders" />;
          const rows = services.filter(({ name }) => name.toLowerCase().includes(wanted));
          if (rows.length === 0) return <Empty title="No service matches the filter" />;
          return <PagedTable rows={rows} columns={columns} keyOf={({ name }) => name} />;
        }}
      </Loaded>
    </Page>
  );
}

function Health({ instances, fit, unreadable }: ServiceSummary): ReactNode {
  return (
    <Group gap={6}>
      {instances === 0 && <Badge color="gray">No instances</Badge>}
      {instances > 0 && fit === 0 && <Badge color="red">Down</Badge>}
      {fit > 0 && fit < instances && <Badge color="yellow">Partly up</Badge>}
      {fit > 0 && fit === instances && <Badge color="green">Up</Badge>}
      {unreadable > 0 && <Badge color="orange">{unreadable} unreadable</Badge>}
    </Group>
  );
}
