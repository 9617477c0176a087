import { Alert, Anchor, Button, Stack } from '@mantine/core';
import { TriangleAlert } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useMay } from '../auth/session.js';
import { Diff } from '../editor/lazy.js';
import { curlPut, Empty } from '../ui/empty.js';
import { formatSize } from '../ui/format.js';
import { DraftForm, OtherChanges } from './draft-form.js';
import { useDrafts } from './drafts.js';
import { downloadLink, likelyFormat, rebase, sideOf, valuePath, type Value } from './values.js';

interface Props {
  readonly namespace: string;
  readonly name: string;
  readonly current: Value | null;
}

export function ValueTab({ namespace, name, current }: Props): ReactNode {
  const drafts = useDrafts(namespace);
  const draft = drafts.get(name);
  const [refusedBase, setRefusedBase] = useState<Value | null>();
  const mayReadSecrets = useMay('secrets:read');
  const path = valuePath(namespace, name);

  if (!draft && !current) {
    return (
      <Empty title="There is no such key" command={curlPut(path, 'the value')}>
        If it was deleted, its earlier versions are under History. This command creates it.
      </Empty>
    );
  }
  if (!draft && current?.text === null) {
    const download = (
      <Anchor
        href={downloadLink(namespace, name, current.version)}
        download={name.split('/').at(-1)}
        underline="always"
      >
        Download it
      </Anchor>
    );
    if (current.secret) {
      return (
        <Empty title="This value is secret" command={curlPut(path, '@file')}>
          {mayReadSecrets ? <>{download}, which is audited.</> : 'Your role may not read it.'} This command replaces it,
          and it stays secret:
        </Empty>
      );
    }
    return (
      <Empty
        title={`A binary value of ${formatSize(current.size)}`}
        command={curlPut(`${path}?format=binary`, '@file')}
      >
        Opening it as text would damage it. {download}, or replace it with a file:
      </Empty>
    );
  }

  const refused = refusedBase === draft?.base;
  const change = current ? `${current.updatedBy} published version ${current.version}` : 'This key was deleted';
  return (
    <>
      {draft && draft.base?.version !== current?.version && (
        <Alert
          color={refused ? 'red' : 'yellow'}
          icon={<TriangleAlert />}
          title={refused ? 'Your save was refused' : 'This key has changed'}
          styles={{ body: { minWidth: 0 } }}
        >
          <Stack gap="xs">
            {change} while you were editing. Your text is kept below. Bring over what you want of their change, then
            continue.
            <Diff before={sideOf(draft.base)} after={sideOf(current)} format={likelyFormat(draft)} />
            <OtherChanges before={draft.base} after={current} />
            <Button size="xs" variant="default" mr="auto" onClick={() => drafts.set(name, rebase(draft, current))}>
              {current ? `Continue from version ${current.version}` : 'Continue and create it again'}
            </Button>
          </Stack>
        </Alert>
      )}
      <DraftForm namespace={namespace} slot={name} current={current} onConflict={() => setRefusedBase(draft?.base)} />
    </>
  );
}
