import { history, historyKeymap, insertNewlineKeepIndent, standardKeymap } from '@codemirror/commands';
import { searchKeymap } from '@codemirror/search';
import { EditorView, keymap } from '@codemirror/view';
import { Paper, useComputedColorScheme } from '@mantine/core';
import CodeMirror from '@uiw/react-codemirror';
import { useMemo, type ReactNode } from 'react';
import type { ConfigFormat } from '../api/types.js';
import { commonExtensions } from './extensions.js';

// No bracket closing and no re-indenting: the editor writes only what was typed.
const EDITING = [
  history(),
  keymap.of([{ key: 'Enter', run: insertNewlineKeepIndent }, ...standardKeymap, ...historyKeymap, ...searchKeymap]),
  EditorView.clipboardInputFilter.of((text) => text.replaceAll('\r\n', '\n')),
  EditorView.domEventHandlers({ beforeinput: typeOverSelection }),
];

/** Left to itself, Chromium carries the selection's color over in a style attribute, which the page's policy forbids. */
function typeOverSelection({ inputType, data }: InputEvent, view: EditorView): boolean {
  const { state } = view;
  if (inputType !== 'insertText' || !data || state.selection.main.empty || state.readOnly) return false;
  view.dispatch(state.replaceSelection(data), { userEvent: 'input.type', scrollIntoView: true });
  return true;
}

interface Props {
  readonly text: string;
  readonly format: ConfigFormat;
  readonly readOnly: boolean;
  readonly onChange: (text: string) => void;
}

export function Editor({ text, format, readOnly, onChange }: Props): ReactNode {
  const dark = useComputedColorScheme() === 'dark';
  const extensions = useMemo(() => [commonExtensions(format, dark, 'Value'), EDITING], [format, dark]);
  return (
    <Paper className="code" style={{ overflow: 'hidden' }}>
      <CodeMirror
        value={text}
        onChange={onChange}
        readOnly={readOnly}
        extensions={extensions}
        theme="none"
        basicSetup={false}
        indentWithTab={false}
        minHeight="260px"
        maxHeight="max(260px, 100vh - 400px)"
      />
    </Paper>
  );
}
