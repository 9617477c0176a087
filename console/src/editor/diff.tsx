import { MergeView } from '@codemirror/merge';
import { EditorState, type EditorStateConfig } from '@codemirror/state';
import { Divider, Paper, SimpleGrid, Text, useComputedColorScheme } from '@mantine/core';
import { useEffect, useRef, type ReactNode } from 'react';
import type { ConfigFormat } from '../api/types.js';
import { commonExtensions } from './extensions.js';
import { invisibleTraits, toEditable } from './text-file.js';

export interface Side {
  readonly label: string;
  /** As stored; null if there is none to show. */
  readonly text: string | null;
  /** Why there is no text. */
  readonly note?: string;
}

interface Props {
  readonly before: Side;
  readonly after: Side;
  readonly format: ConfigFormat;
}

export function Diff({ before, after, format }: Props): ReactNode {
  const dark = useComputedColorScheme() === 'dark';
  const parent = useRef<HTMLDivElement>(null);
  const hasText = before.text !== null || after.text !== null;

  useEffect(() => {
    if (!parent.current) return;
    const pane = (text: string | null, label: string): EditorStateConfig => ({
      doc: toEditable(text ?? ''),
      extensions: [commonExtensions(format, dark, label), EditorState.readOnly.of(true)],
    });
    const view = new MergeView({
      parent: parent.current,
      a: pane(before.text, before.label),
      b: pane(after.text, after.label),
      collapseUnchanged: { margin: 3, minSize: 8 },
      // The default limit would show two small edits, far apart in a large file, as one huge change.
      diffConfig: { timeout: 500 },
    });
    return () => view.destroy();
  }, [before.text, before.label, after.text, after.label, format, dark]);

  return (
    <Paper className="code" style={{ overflow: 'hidden' }}>
      <SimpleGrid cols={2} spacing={0}>
        <Heading {...before} />
        <Heading {...after} />
      </SimpleGrid>
      {hasText && (
        <>
          <Divider />
          <div ref={parent} />
        </>
      )}
    </Paper>
  );
}

function Heading({ label, text, note }: Side): ReactNode {
  const notes = text === null ? note : invisibleTraits(text).join(', ');
  return (
    <Text size="xs" fw={600} px="sm" py={6}>
      {label}
      <Text span inherit fw={400} c="dimmed">
        {notes && ` · ${notes}`}
      </Text>
    </Text>
  );
}
