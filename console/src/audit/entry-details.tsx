import { SimpleGrid, Stack, Text } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { json, read } from '../api/read.js';
import { api } from '../api/request.js';
import type { AuditEntry, AuditTarget, AuditValue } from '../api/types.js';
import { formatByExtension } from '../../../src/config/formats.js';
import { Diff, type Side } from '../editor/lazy.js';
import { linkTo } from '../shell/location.js';
import { formatSize, Time } from '../ui/format.js';
import { Loaded } from '../ui/loaded.js';
import { NameLink } from '../ui/name-link.js';
import { DOORS } from './filters.js';

const ABSENCES: Record<NonNullable<AuditValue['absent']>, string> = {
  'too-large': 'too large to show',
  trimmed: 'no longer kept',
  secret: 'secret',
  erased: 'erased',
};

export function EntryDetails({ sequence }: { sequence: string }): ReactNode {
  const query = useQuery({
    queryKey: ['audit-entry', sequence],
    queryFn: () => json<AuditEntry>(read(api`/audit/${encodeURIComponent(sequence)}`)),
  });
  return (
    <Stack>
      <Loaded query={query}>
        {(entry) => (
          <>
            <SimpleGrid component="dl" cols={4} m={0}>
              <Fact name="Time">
                <Time iso={entry.time} />
              </Fact>
              <Fact name="Actor">{entry.token ? `${entry.actor}, with the token ${entry.token}` : entry.actor}</Fact>
              <Fact name="Door">
                {entry.address ? `${DOORS[entry.door]}, from ${entry.address}` : DOORS[entry.door]}
              </Fact>
              <Fact name="Revision">{entry.revision}</Fact>
              <Fact name="Action">{entry.action}</Fact>
              <Fact name="Outcome">{entry.count > 1 ? `${entry.outcome}, ${entry.count} times` : entry.outcome}</Fact>
              <Fact name="Target" span={2}>
                <Target {...entry.target} />
              </Fact>
              <Fact name="Reason" span={2}>
                {entry.reason ?? 'None given'}
              </Fact>
              <Fact name="Hash" span={2}>
                <span className="name">{entry.hash}</span>
              </Fact>
              {entry.detail && (
                <Fact name="Detail" span={4}>
                  {entry.detail}
                </Fact>
              )}
            </SimpleGrid>
            {(entry.before ?? entry.after) && <Change {...entry} />}
          </>
        )}
      </Loaded>
    </Stack>
  );
}

function Fact({ name, span = 1, children }: { name: string; span?: number; children: ReactNode }): ReactNode {
  return (
    <div style={{ gridColumn: `span ${span}` }}>
      <Text component="dt" size="xs" c="dimmed">
        {name}
      </Text>
      <Text component="dd" size="sm" className="prose">
        {children}
      </Text>
    </div>
  );
}

export function Target({ kind, namespace, name }: AuditTarget): ReactNode {
  return (
    <>
      <Text span inherit c="dimmed">
        {kind === 'config' || kind === 'service' ? namespace : kind}{' '}
      </Text>
      {kind === 'config' && namespace && name ? (
        <NameLink href={linkTo('key', { namespace, key: name })}>{name}</NameLink>
      ) : (
        <span className="name">{name}</span>
      )}
    </>
  );
}

function Change({ before, after, target }: AuditEntry): ReactNode {
  const format = target.kind === 'config' ? (formatByExtension(target.name) ?? 'text') : 'json';
  return <Diff before={sideOf('Before', before)} after={sideOf('After', after)} format={format} />;
}

function sideOf(title: string, value: AuditValue | null): Side {
  if (!value) return { label: title, text: null, note: 'no value' };
  const label = value.version === undefined ? title : `${title}: version ${value.version}`;
  const note = value.absent ? ABSENCES[value.absent] : `binary, ${formatSize(value.size ?? 0)}`;
  return { label, note, text: value.text === undefined || value.text.includes('\0') ? null : value.text };
}
