import { Button, Group, Select } from '@mantine/core';
import { Search } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { AuditFilter } from '../api/types.js';
import { linkTo, useView } from '../shell/location.js';
import { useNamespaces } from '../shell/namespace.js';
import { FilterInput } from '../ui/filter-input.js';

const FILTERS = [
  'search',
  'actor',
  'action',
  'target',
  'namespace',
  'door',
  'outcome',
  'from',
  'to',
] as const satisfies (keyof AuditFilter)[];
type FilterName = (typeof FILTERS)[number];

export const DOORS: Record<NonNullable<AuditFilter['door']>, string> = {
  console: 'Console',
  http: 'HTTP',
  cli: 'CLI',
  zookeeper: 'ZooKeeper',
  system: 'System',
};

const OUTCOMES: Record<NonNullable<AuditFilter['outcome']>, string> = { done: 'Done', refused: 'Refused' };

/** The filters in the address, which bear the API's names. */
export function useFilter(): Record<string, string> {
  const { parameters } = useView();
  return Object.fromEntries(
    FILTERS.map((name) => [name, parameters[name]?.trim() ?? ''] as const).filter(([, value]) => value),
  );
}

export function Filters(): ReactNode {
  const { parameters, refine } = useView();
  const namespaces = useNamespaces().data ?? [];
  const isFiltered = Object.keys(useFilter()).length > 0;
  const set = (name: FilterName, value: string | null): void => refine({ [name]: value, before: null });

  const text = (name: FilterName, label: string, placeholder: string): ReactNode => (
    <FilterInput
      label={label}
      placeholder={placeholder}
      size="xs"
      flex="1 1 90px"
      value={parameters[name]}
      onChange={(value) => set(name, value)}
    />
  );
  const choice = (name: FilterName, label: string, options: [string, string][]): ReactNode => (
    <Select
      label={label}
      placeholder="Any"
      size="xs"
      flex="1 1 90px"
      clearable
      clearButtonProps={{ 'aria-label': `Any ${name}` }}
      data={options.map(([value, shown]) => ({ value, label: shown }))}
      value={parameters[name] ?? null}
      onChange={(value) => set(name, value)}
    />
  );
  const time = (name: FilterName, label: string): ReactNode => (
    <FilterInput
      label={label}
      type="datetime-local"
      size="xs"
      w={178}
      value={toLocalInput(parameters[name])}
      // A link holds UTC, so that it means the same in every time zone.
      onChange={(value) => set(name, new Date(value).toJSON())}
    />
  );

  return (
    <>
      <Group gap="xs">
        <FilterInput
          aria-label="Search"
          placeholder="Search names, actions and reasons"
          leftSection={<Search />}
          flex={1}
          maxLength={200}
          value={parameters.search}
          onChange={(value) => set('search', value)}
        />
        {isFiltered && (
          <Button component={Link} href={linkTo('audit')} variant="default">
            Clear filters
          </Button>
        )}
      </Group>
      <Group gap="xs" mt={-8}>
        {text('actor', 'Actor', 'Anyone')}
        {text('action', 'Action', 'Any')}
        {text('target', 'Target', 'Any')}
        {choice(
          'namespace',
          'Namespace',
          [...new Set([...namespaces, parameters.namespace ?? []].flat())].map((name) => [name, name]),
        )}
        {choice('door', 'Door', Object.entries(DOORS))}
        {choice('outcome', 'Outcome', Object.entries(OUTCOMES))}
        {time('from', 'From')}
        {time('to', 'Until')}
      </Group>
    </>
  );
}

function toLocalInput(iso = ''): string {
  const time = new Date(iso);
  if (Number.isNaN(time.getTime())) return '';
  return new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}
