import { json } from '@codemirror/lang-json';
import { yaml } from '@codemirror/lang-yaml';
import { HighlightStyle, StreamLanguage, syntaxHighlighting } from '@codemirror/language';
import { properties } from '@codemirror/legacy-modes/mode/properties';
import { toml } from '@codemirror/legacy-modes/mode/toml';
import { EditorState, type Extension } from '@codemirror/state';
import { EditorView, highlightSpecialChars, lineNumbers } from '@codemirror/view';
import { tags } from '@lezer/highlight';
import type { ConfigFormat } from '../api/types.js';
import { NONCE } from '../nonce.js';

const LANGUAGES: Record<ConfigFormat, Extension> = {
  text: [],
  binary: [],
  json: json(),
  yaml: yaml(),
  toml: StreamLanguage.define(toml),
  properties: StreamLanguage.define(properties),
};

const COLORS = HighlightStyle.define([
  { tag: [tags.propertyName, tags.definition(tags.variableName)], color: 'light-dark(#0550ae, #79c0ff)' },
  { tag: [tags.string, tags.quote, tags.content], color: 'light-dark(#116329, #8ddb8c)' },
  { tag: [tags.number, tags.atom, tags.bool, tags.null, tags.keyword], color: 'light-dark(#953800, #ffb77c)' },
  { tag: [tags.heading, tags.labelName, tags.typeName], color: 'light-dark(#6639ba, #d2a8ff)' },
  { tag: tags.comment, color: 'var(--mantine-color-dimmed)', fontStyle: 'italic' },
]);

/** What the editor and both sides of a diff have in common. */
export function commonExtensions(format: ConfigFormat, dark: boolean, label: string): Extension {
  return [
    EditorView.cspNonce.of(NONCE),
    EditorView.darkTheme.of(dark),
    EditorView.contentAttributes.of({ 'aria-label': label }),
    // By default a lone CR would become a line break, and so be saved as one.
    EditorState.lineSeparator.of('\n'),
    EditorView.lineWrapping,
    lineNumbers(),
    highlightSpecialChars(),
    syntaxHighlighting(COLORS),
    LANGUAGES[format],
  ];
}
