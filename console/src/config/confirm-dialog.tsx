import { Button, Group, Modal, Stack, TextInput } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { Failure } from '../ui/loaded.js';
import type { Confirmation } from './values.js';

interface Props {
  readonly title: string;
  readonly verb: 'Publish' | 'Delete';
  readonly run: (confirmation: Confirmation) => Promise<void>;
  readonly onClose: () => void;
  /** What the write will affect. */
  readonly children: ReactNode;
}

export function ConfirmDialog({ title, verb, run, onClose, children }: Props): ReactNode {
  const [reason, setReason] = useState('');
  // `crypto.randomUUID` is missing on plain HTTP.
  const [idempotencyKey] = useState(() => crypto.getRandomValues(new Uint32Array(4)).join('-'));
  const write = useMutation({ mutationFn: () => run({ reason: reason.trim(), idempotencyKey }) });
  return (
    <Modal
      opened
      title={title}
      size={verb === 'Publish' ? 1100 : 'md'}
      classNames={{ title: 'prose' }}
      onClose={onClose}
    >
      <form
        onSubmit={(event) => {
          event.preventDefault();
          write.mutate();
        }}
      >
        <Stack>
          {children}
          <TextInput
            label="Reason"
            description="Kept with the change in the audit history."
            required
            data-autofocus
            value={reason}
            onChange={({ currentTarget }) => setReason(currentTarget.value)}
          />
          <Failure title="That did not go through" error={write.error} />
          <Group justify="end" gap="xs">
            <Button variant="default" onClick={onClose}>
              Cancel
            </Button>
            <Button
              type="submit"
              color={verb === 'Delete' ? 'red' : undefined}
              disabled={!reason.trim()}
              loading={write.isPending}
            >
              {verb}
            </Button>
          </Group>
        </Stack>
      </form>
    </Modal>
  );
}
