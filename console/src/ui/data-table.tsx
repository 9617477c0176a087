import { Button, Group, Pagination, Paper, Table, Text } from '@mantine/core';
import { ChevronRight, ChevronsLeft } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useView } from '../shell/location.js';

export const PAGE_ROWS = 50;

export interface Column<Row> {
  readonly title: string;
  readonly cell: (row: Row) => ReactNode;
  readonly width?: number;
}

interface Props<Row> {
  readonly rows: readonly Row[];
  readonly columns: readonly Column<Row>[];
  readonly keyOf: (row: Row) => string | number;
}

export function DataTable<Row>({ rows, columns, keyOf }: Props<Row>): ReactNode {
  return (
    <Paper style={{ overflow: 'hidden' }}>
      <Table.ScrollContainer minWidth={760} type="native">
        <Table>
          <Table.Thead>
            <Table.Tr>
              {columns.map(({ title, width }) => (
                <Table.Th key={title} w={width} c="dimmed" fz="xs" className="nowrap">
                  {title}
                </Table.Th>
              ))}
            </Table.Tr>
          </Table.Thead>
          <Table.Tbody>
            {rows.map((row) => (
              <Table.Tr key={keyOf(row)}>
                {columns.map(({ title, cell }) => (
                  <Table.Td key={title}>{cell(row)}</Table.Td>
                ))}
              </Table.Tr>
            ))}
          </Table.Tbody>
        </Table>
      </Table.ScrollContainer>
    </Paper>
  );
}

/** For a list that the server sends whole. */
export function PagedTable<Row>({ rows, ...table }: Props<Row>): ReactNode {
  const { parameters, refine } = useView();
  const pages = Math.ceil(rows.length / PAGE_ROWS);
  const page = Math.max(1, Math.min(pages, Number.parseInt(parameters.page ?? '') || 1));
  return (
    <>
      <DataTable {...table} rows={rows.slice((page - 1) * PAGE_ROWS, page * PAGE_ROWS)} />
      {pages > 1 && (
        <Group justify="space-between">
          <Text size="sm" c="dimmed">
            {rows.length.toLocaleString('en')} in all
          </Text>
          <Pagination
            size="sm"
            withControls={false}
            total={pages}
            value={page}
            onChange={(to) => refine({ page: to })}
          />
        </Group>
      )}
    </>
  );
}

/** For a list that the server sends page by page. `cursor` names the parameter that `next` goes into. */
export function CursorPager({ cursor, next }: { cursor: string; next: string | number | null }): ReactNode {
  const { parameters, linkWith } = useView();
  return (
    <Group justify="end" gap="xs">
      {parameters[cursor] && (
        <Button
          component={Link}
          href={linkWith({ [cursor]: null })}
          size="xs"
          variant="default"
          leftSection={<ChevronsLeft />}
        >
          First page
        </Button>
      )}
      {next !== null && (
        <Button
          component={Link}
          href={linkWith({ [cursor]: next })}
          size="xs"
          variant="default"
          rightSection={<ChevronRight />}
        >
          Next page
        </Button>
      )}
    </Group>
  );
}
