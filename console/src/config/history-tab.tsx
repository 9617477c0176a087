import { Anchor, Badge, Button, Modal, Stack } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { json, read } from '../api/read.js';
import { api } from '../api/request.js';
import type { VersionList, VersionSummary } from '../api/types.js';
import { useMay } from '../auth/session.js';
import { Diff, type Side } from '../editor/lazy.js';
import { useView } from '../shell/location.js';
import { CursorPager, DataTable, PAGE_ROWS, type Column } from '../ui/data-table.js';
import { Empty } from '../ui/empty.js';
import { formatSize, Time } from '../ui/format.js';
import { Loaded } from '../ui/loaded.js';
import { OtherChanges } from './draft-form.js';
import { downloadLink, readText, sideOf } from './values.js';

interface Props {
  readonly namespace: string;
  readonly name: string;
}

function readVersions(
  { namespace, name }: Props,
  before: string | number | undefined,
  limit: number,
): Promise<VersionList> {
  return json(read(api`/config-versions/${namespace}/${name}`, { before, limit }));
}

export function HistoryTab({ namespace, name }: Props): ReactNode {
  const { parameters, linkWith, refine } = useView();
  const query = useQuery({
    queryKey: ['config', namespace, 'key', name, 'versions', parameters.before],
    queryFn: () => readVersions({ namespace, name }, parameters.before, PAGE_ROWS),
  });

  const columns: Column<VersionSummary>[] = [
    {
      title: 'Version',
      width: 130,
      cell: ({ version }) => (
        <Anchor component={Link} href={linkWith({ version })} className="nowrap">
          Version {version}
        </Anchor>
      ),
    },
    { title: 'Time', width: 190, cell: ({ time }) => <Time iso={time} /> },
    { title: 'By', cell: ({ actor }) => actor },
    { title: 'Reason', cell: ({ reason }) => <span className="prose">{reason}</span> },
    {
      title: 'Size',
      width: 110,
      cell: ({ deleted, erased, secret, size }) => {
        if (deleted || erased) return <Badge color="red">{deleted ? 'Deleted' : 'Erased'}</Badge>;
        return secret ? <Badge>Secret</Badge> : formatSize(size);
      },
    },
  ];

  return (
    <>
      <Loaded query={query}>
        {({ versions, next }) => (
          <>
            {versions.length > 0 ? (
              <DataTable rows={versions} columns={columns} keyOf={({ version }) => version} />
            ) : (
              <Empty title="No versions" />
            )}
            <CursorPager cursor="before" next={next} />
          </>
        )}
      </Loaded>
      {parameters.version && (
        <Modal
          opened
          title={`What version ${parameters.version} changed`}
          size={1100}
          onClose={() => refine({ version: null })}
        >
          <VersionChange namespace={namespace} name={name} version={Number(parameters.version)} />
        </Modal>
      )}
    </>
  );
}

function VersionChange({ namespace, name, version }: Props & { version: number }): ReactNode {
  const mayReadSecrets = useMay('secrets:read');
  const query = useQuery({
    queryKey: ['version-change', namespace, name, version],
    staleTime: Infinity,
    queryFn: async () => {
      const [shown, previous] = (await readVersions({ namespace, name }, version + 1, 2)).versions;
      if (shown?.version !== version) throw new Error(`The history holds no version ${version} of this key.`);
      const readSide = async (of: VersionSummary | undefined): Promise<Side> => {
        if (!of) return version > 1 ? { label: 'Earlier versions are no longer kept', text: null } : sideOf(null);
        if (of.deleted || of.erased)
          return { label: `Version ${of.version}`, text: null, note: of.deleted ? 'deleted' : 'erased' };
        return sideOf({ ...of, text: await readText(namespace, name, of) });
      };
      const [before, after] = await Promise.all([readSide(previous), readSide(shown)]);
      return { shown, previous, before, after };
    },
  });
  return (
    <Stack>
      <Loaded query={query}>
        {({ shown, previous, before, after }) => (
          <>
            <Diff before={before} after={after} format={shown.format} />
            {!shown.deleted && !shown.erased && (mayReadSecrets || !shown.secret) && (
              <>
                {previous && !previous.deleted && <OtherChanges before={previous} after={shown} />}
                <Button
                  component="a"
                  href={downloadLink(namespace, name, version)}
                  download={name.split('/').at(-1)}
                  variant="default"
                  leftSection={<Download />}
                  ml="auto"
                >
                  Download version {version}
                </Button>
              </>
            )}
          </>
        )}
      </Loaded>
    </Stack>
  );
}
