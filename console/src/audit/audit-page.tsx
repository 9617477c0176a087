import { Anchor, Badge, Button, Group, Modal, Text } from '@mantine/core';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { Download } from 'lucide-react';
import { useSyncExternalStore, type ReactNode } from 'react';
import { Link } from 'wouter';
import { connection, json, read } from '../api/read.js';
import { api, withQuery } from '../api/request.js';
import type { AuditEntry, AuditList } from '../api/types.js';
import { useView } from '../shell/location.js';
import { CursorPager, DataTable, PAGE_ROWS, type Column } from '../ui/data-table.js';
import { Empty } from '../ui/empty.js';
import { Time } from '../ui/format.js';
import { Loaded } from '../ui/loaded.js';
import { Page } from '../ui/page.js';
import { EntryDetails, Target } from './entry-details.js';
import { DOORS, Filters, useFilter } from './filters.js';

const POLL_MS = 5000;
const EXPORTS = { csv: 'CSV', jsonl: 'JSON Lines' };

export function AuditPage(): ReactNode {
  const { parameters, linkWith, refine } = useView();
  const stale = useSyncExternalStore(connection.subscribe, connection.get) === 'stale';
  const filter = useFilter();
  const { before, entry } = parameters;
  const query = useQuery({
    queryKey: ['audit', filter, before],
    queryFn: () => json<AuditList>(read(api`/audit`, { ...filter, before, limit: PAGE_ROWS })),
    placeholderData: keepPreviousData,
    // Each refusal is itself audited, so a refused reader must not keep asking.
    refetchInterval: ({ state }) => !before && !state.error && POLL_MS,
  });

  const columns: Column<AuditEntry>[] = [
    {
      title: 'Time',
      width: 180,
      cell: ({ sequence, time }) => (
        <Anchor component={Link} href={linkWith({ entry: sequence })}>
          <Time iso={time} />
        </Anchor>
      ),
    },
    {
      title: 'Actor',
      cell: ({ actor }) => (
        <Text inherit miw={84} maw={180} className="prose">
          {actor}
        </Text>
      ),
    },
    { title: 'Door', cell: ({ door }) => DOORS[door] },
    {
      title: 'Action',
      cell: ({ action, outcome, count }) => (
        <Group gap={4} className="nowrap">
          {action}
          {outcome === 'refused' && <Badge color="red">Refused</Badge>}
          {count > 1 && <Badge color="gray">{count} times</Badge>}
        </Group>
      ),
    },
    { title: 'Target', width: 290, cell: ({ target }) => <Target {...target} /> },
    {
      title: 'Reason',
      cell: ({ reason, detail }) => (
        <Text inherit lineClamp={2} maw={320} c={reason ? undefined : 'dimmed'} className="prose">
          {reason ?? detail}
        </Text>
      ),
    },
  ];

  return (
    <Page
      title="Audit"
      actions={
        query.data &&
        Object.entries(EXPORTS).map(([format, label]) => (
          <Button
            key={format}
            component="a"
            href={withQuery(api`/audit/export`, { ...filter, format, stale })}
            download
            variant="default"
            leftSection={<Download />}
          >
            Export {label}
          </Button>
        ))
      }
    >
      <Filters />
      <Loaded query={query}>
        {({ entries, next }) => (
          <>
            {entries.length > 0 ? (
              <DataTable rows={entries} columns={columns} keyOf={({ sequence }) => sequence} />
            ) : (
              <Empty title="No entry matches">
                Changes to config and accounts, sign-ins and refusals are recorded here.
              </Empty>
            )}
            <CursorPager cursor="before" next={next} />
          </>
        )}
      </Loaded>
      {entry && (
        <Modal opened title={`Audit entry ${entry}`} size={1100} onClose={() => refine({ entry: null })}>
          <EntryDetails sequence={entry} />
        </Modal>
      )}
    </Page>
  );
}
