import { Badge, Button, Stack, Tabs, Text, Tooltip } from '@mantine/core';
import { notifications } from '@mantine/notifications';
import { useQuery } from '@tanstack/react-query';
import { Trash2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { queryClient } from '../api/query-client.js';
import { useLive } from '../api/use-live.js';
import { useMay } from '../auth/session.js';
import { linkTo, useView } from '../shell/location.js';
import { useNamespace } from '../shell/namespace.js';
import { Time } from '../ui/format.js';
import { Loaded } from '../ui/loaded.js';
import { Page } from '../ui/page.js';
import { showAwaitingApproval } from './awaiting-approval.js';
import { ConfirmDialog } from './confirm-dialog.js';
import { useDrafts } from './drafts.js';
import { HistoryTab } from './history-tab.js';
import { ValueTab } from './value-tab.js';
import { readCurrent, remove, type Confirmation, type Value } from './values.js';

export function KeyPage({ name }: { name: string }): ReactNode {
  const namespace = useNamespace();
  const tab = useView().parameters.tab === 'history' ? 'history' : 'value';
  const queryKey = ['config', namespace, 'key', name];
  const query = useQuery({ queryKey, queryFn: () => readCurrent(namespace, name) });
  useLive(namespace, { config: name }, queryKey);
  const current = query.data;

  return (
    <Page
      title={name}
      parent={{ label: 'Config', href: linkTo('keys', { namespace }), namespace }}
      badges={
        current && (
          <>
            <Badge>Version {current.version}</Badge>
            <Text size="sm" c="dimmed">
              by {current.updatedBy}, <Time iso={current.updatedAt} />
            </Text>
          </>
        )
      }
      actions={<DeleteButton namespace={namespace} current={current} />}
    >
      <Tabs
        value={tab}
        keepMounted={false}
        onChange={(to) => navigate(linkTo('key', { namespace, key: name, tab: to === 'history' && to }))}
      >
        <Tabs.List mb="md">
          <Tabs.Tab value="value">Value</Tabs.Tab>
          <Tabs.Tab value="history">History</Tabs.Tab>
        </Tabs.List>
        <Tabs.Panel value={tab}>
          <Stack>
            {tab === 'history' ? (
              <HistoryTab namespace={namespace} name={name} />
            ) : (
              <Loaded query={query}>{(value) => <ValueTab namespace={namespace} name={name} current={value} />}</Loaded>
            )}
          </Stack>
        </Tabs.Panel>
      </Tabs>
    </Page>
  );
}

function DeleteButton({ namespace, current }: { namespace: string; current: Value | null | undefined }): ReactNode {
  const mayWrite = useMay('config:write');
  const drafts = useDrafts(namespace);
  // The version that was on the page at the click, so that one published since is not deleted unseen.
  const [doomed, setDoomed] = useState<Value>();

  async function run(value: Value, confirmation: Confirmation): Promise<void> {
    const answer = await remove(namespace, value, confirmation);
    if ('status' in answer) {
      showAwaitingApproval(value.key, answer);
      return setDoomed(undefined);
    }
    drafts.set(value.key, null);
    notifications.show({ color: 'green', title: 'Deleted', message: value.key });
    queryClient.removeQueries({ queryKey: ['config', namespace] });
    navigate(linkTo('keys', { namespace }));
  }

  return (
    <>
      {current && (
        <Tooltip label="Your role may not change config" disabled={mayWrite}>
          <Button variant="default" leftSection={<Trash2 />} disabled={!mayWrite} onClick={() => setDoomed(current)}>
            Delete
          </Button>
        </Tooltip>
      )}
      {doomed && (
        <ConfirmDialog
          title={`Delete ${doomed.key}?`}
          verb="Delete"
          run={(confirmation) => run(doomed, confirmation)}
          onClose={() => setDoomed(undefined)}
        >
          <Text size="sm">
            Every client that reads or watches this key in <b>{namespace}</b> loses version {doomed.version} at once.
            Its versions stay in the history.
          </Text>
        </ConfirmDialog>
      )}
    </>
  );
}
