import { Button, Group, Select, Text, TextInput } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { notifications } from '@mantine/notifications';
import { useState, type ReactNode } from 'react';
import { queryClient } from '../api/query-client.js';
import { hasStatus } from '../api/request.js';
import type { ConfigFormat } from '../api/types.js';
import { useMay } from '../auth/session.js';
import { Diff, Editor } from '../editor/lazy.js';
import { invisibleTraits } from '../editor/text-file.js';
import { showAwaitingApproval } from './awaiting-approval.js';
import { ConfirmDialog } from './confirm-dialog.js';
import { useDrafts, type Draft } from './drafts.js';
import { draftOf, likelyFormat, publish, sideOf, storedTextOf, type Confirmation, type Value } from './values.js';

const TEXT_FORMATS: ConfigFormat[] = ['text', 'json', 'yaml', 'toml', 'properties'];

interface Props {
  readonly namespace: string;
  /** The key's name, or `NEW_KEY` to ask for one. */
  readonly slot: string;
  readonly current: Value | null;
  readonly onPublished?: (key: string) => void;
  /** Left out for a new key, which has no earlier version to compare. */
  readonly onConflict?: () => void;
}

export function DraftForm({ namespace, slot, current, onPublished, onConflict }: Props): ReactNode {
  const mayWrite = useMay('config:write');
  const drafts = useDrafts(namespace);
  const [reviewing, review] = useDisclosure();
  const [discards, setDiscards] = useState(0);
  const unsaved = drafts.get(slot);
  const draft = unsaved ?? draftOf(slot, current);
  const traits = invisibleTraits(draft.base?.text ?? '');

  function change(changes: Partial<Draft>): void {
    const next = { ...draft, ...changes };
    drafts.set(slot, isSame(next, draftOf(slot, next.base)) ? null : next);
  }

  function discard(): void {
    drafts.set(slot, null);
    setDiscards(discards + 1);
  }

  async function submit(confirmation: Confirmation): Promise<void> {
    const reload = (): Promise<void> => queryClient.invalidateQueries({ queryKey: ['config', namespace] });
    try {
      const answer = await publish(namespace, draft, confirmation);
      if ('status' in answer) {
        showAwaitingApproval(draft.key, answer);
        discard();
        return review.close();
      }
      await reload();
      notifications.show({ color: 'green', title: `Published version ${answer.version}`, message: draft.key });
      drafts.set(slot, null);
      onPublished?.(draft.key);
    } catch (error) {
      if (!hasStatus(error, 412)) throw error;
      if (!onConflict) throw new Error('This key already exists. Edit it, or pick another name.', { cause: error });
      await reload();
      onConflict();
      scrollTo({ top: 0 });
    }
    review.close();
  }

  return (
    <>
      <Group gap="xs" align="end">
        {!slot && (
          <TextInput
            label="Key"
            placeholder="orders/application.yaml"
            flex="1 1 240px"
            autoFocus
            spellCheck={false}
            value={draft.key}
            onChange={({ currentTarget }) => change({ key: currentTarget.value })}
          />
        )}
        <TextInput
          label="Description"
          flex="1 1 240px"
          readOnly={!mayWrite}
          value={draft.description}
          onChange={({ currentTarget }) => change({ description: currentTarget.value })}
        />
        <Select
          label="Format"
          placeholder="By extension"
          w={160}
          readOnly={!mayWrite}
          allowDeselect={!draft.base}
          data={TEXT_FORMATS}
          value={draft.format}
          onChange={(format) => change({ format })}
        />
      </Group>
      <Editor
        // Starting afresh also drops the undo history, which would lead back into another version.
        key={`${draft.base?.version} ${discards}`}
        text={draft.text}
        format={likelyFormat(draft)}
        readOnly={!mayWrite}
        onChange={(text) => change({ text })}
      />
      <Group gap="xs">
        <Text size="sm" c="dimmed" mr="auto">
          {!mayWrite && 'Your role may read config but not change it. '}
          {unsaved && 'Unsaved changes are kept until you close this tab. '}
          {traits.length > 0 && `Kept as stored: ${traits.join(', ')}.`}
        </Text>
        <Button variant="default" disabled={!unsaved} onClick={discard}>
          Discard changes
        </Button>
        <Button disabled={!mayWrite || !unsaved || !draft.key} onClick={review.open}>
          Review and publish
        </Button>
      </Group>
      {reviewing && (
        <ConfirmDialog
          title={`Publish ${draft.key} in ${namespace}`}
          verb="Publish"
          run={submit}
          onClose={review.close}
        >
          <Diff
            before={sideOf(draft.base)}
            after={{ label: 'Your text', text: storedTextOf(draft) }}
            format={likelyFormat(draft)}
          />
          <OtherChanges before={draft.base} after={draft} />
        </ConfirmDialog>
      )}
    </>
  );
}

function isSame(a: Draft, b: Draft): boolean {
  return a.key === b.key && a.text === b.text && a.format === b.format && a.description === b.description;
}

type Facts = Pick<Draft, 'format' | 'description'> | null;

/** The changes that a diff of the text does not show. */
export function OtherChanges({ before, after }: { before: Facts; after: Facts }): ReactNode {
  if (!before || !after) return null;
  return (['format', 'description'] as const)
    .filter((fact) => before[fact] !== after[fact])
    .map((fact) => (
      <Text key={fact} size="sm" className="prose">
        The {fact} changes from “{before[fact]}” to “{after[fact]}”.
      </Text>
    ));
}
