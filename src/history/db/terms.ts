import { hash } from 'node:crypto';
import { Problem } from '../../core/problem.js';
import type { AuditFilter, AuditTarget } from '../audit.schemas.js';
import type { AuditBody } from '../records.js';

// Every filter, grant and search word is a term in one inverted index. With a B-tree for each column, two common
// values that never occur together would cost a scan of the table.

/** Entries that a caller may see. What is left out means all of it. */
export interface Scope {
  readonly kind?: AuditTarget['kind'];
  readonly namespace?: string;
  /** The target's name, or its leading path segments. For config, `app` covers the layers `app,<profile>` too. */
  readonly name?: string;
}

export const WINDOW_ENTRIES = 16_384;
const SEGMENTS_MAX = 32;
const WORD_LENGTH_MAX = 24;
const ENTRY_WORDS_MAX = 512;
const SEARCH_WORDS_MAX = 8;

// Chinese and Japanese are written without spaces, so each character is a word. An IPv4 address is one word.
const UNSPACED = String.raw`[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]`;
const WORD = new RegExp(String.raw`${UNSPACED}|(?:(?!${UNSPACED})[\p{L}\p{N}]|(?<=\d)\.(?=\d))+`, 'gu');

/** Lower case and without accents. SQLite's tokenizer would split at a full stop, but not at a middle dot. */
function wordsOf(text: string): string[] {
  const words = text.normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase().match(WORD) ?? [];
  return [...new Set(words)].map((word) => word.replaceAll('.', '·'));
}

/** Longer than any word's term, so that no text can pose as one. */
const facet = (field: string, value: string): string => hash('sha256', `${field}=${value}`).slice(0, 32);

const nameFacet = (name: string): string => facet('name', name.replace(/\/$/, ''));

/** FTS5 looks at a lower bound only after it has found a match, so it takes a term to end a search early. */
export const windowTerm = (sequence: number): string => facet('window', String(Math.floor(sequence / WINDOW_ENTRIES)));

function startsOf(word: string): string[] {
  const starts: string[] = [];
  for (const letter of word) if (starts.push((starts.at(-1) ?? '') + letter) === WORD_LENGTH_MAX) break;
  return starts;
}

export function termsOf(entry: AuditBody): string {
  const { actor, token, door, address, action, outcome, target, reason, detail } = entry;
  const terms = [
    facet('actor', actor),
    facet('door', door),
    facet('action', action),
    facet('action', action.split('.', 1).join()),
    facet('outcome', outcome),
    facet('kind', target.kind),
    nameFacet(target.name),
    windowTerm(entry.sequence),
  ];
  if (address !== null) terms.push(facet('address', address));
  if (target.namespace !== null) terms.push(facet('namespace', target.namespace));
  const segments = target.name.split('/', SEGMENTS_MAX + 1);
  for (let count = 1; count < segments.length; count++) terms.push(nameFacet(segments.slice(0, count).join('/')));
  const [, application] = /^([^/,]+),/.exec(target.name) ?? [];
  if (target.kind === 'config' && application) terms.push(facet('profileOf', application));
  const text = [actor, token, address, action, target.namespace, target.name, reason, detail].join(' ');
  for (const word of wordsOf(text).slice(0, ENTRY_WORDS_MAX)) terms.push(...startsOf(word));
  return terms.join(' ');
}

function facetsOf(fields: Readonly<Record<string, string | undefined>>, name?: string): string[] {
  const terms = Object.entries(fields).flatMap(([field, value]) => (value === undefined ? [] : facet(field, value)));
  return name === undefined ? terms : [...terms, nameFacet(name)];
}

const allOf = (terms: readonly string[]): string => terms.map((term) => `"${term}"`).join(' AND ');

/** Scopes that differ only in name share their other terms, which are the common and so the costly ones. */
function anyOf(scopes: readonly Scope[]): string {
  const groups = new Map<string, (string | undefined)[]>();
  for (const { kind, namespace, name } of scopes) {
    const shared = allOf(facetsOf({ kind, namespace }));
    groups.set(shared, [...(groups.get(shared) ?? []), name]);
  }
  const choices = [...groups].map(([shared, names]) => {
    if (!names.every((name) => name !== undefined)) return shared;
    const named = `(${names.map((name) => `"${nameFacet(name)}" OR "${facet('profileOf', name)}"`).join(' OR ')})`;
    return shared ? `${shared} AND ${named}` : named;
  });
  return choices.includes('') ? '' : `(${choices.join(' OR ')})`;
}

/** FTS5 queries that an entry must all match; null if none can. */
export function conditionsOf(filter: AuditFilter, scopes: readonly Scope[]): string[] | null {
  const { actor, door, address, action, outcome, kind, namespace, target, search = '' } = filter;
  const words = wordsOf(search);
  if (words.length > SEARCH_WORDS_MAX) {
    throw new Problem('invalid', `search: at most ${SEARCH_WORDS_MAX} different words`);
  }
  if (scopes.length === 0 || (words.length === 0 && search.trim() !== '')) return null;
  const terms = facetsOf({ actor, door, address, action, outcome, kind, namespace }, target);
  terms.push(...words.flatMap((word) => startsOf(word).slice(-1)));
  return [...terms.map((term) => allOf([term])), anyOf(scopes)].filter(Boolean);
}
