import { Injectable } from '@nestjs/common';
import type { Caller } from '../../auth/index.js';
import { ZnodeStore } from '../../core/znode-store.js';
import { isFlagSet } from '../../http/common.schemas.js';
import { ConfigIndex } from '../config-index.js';
import { readValue, type KeyRecord } from '../key-records.js';
import { requireNamespace } from '../namespace-records.js';
import { pageOf } from '../paging.js';
import type { ComparePage, CompareQuery, Difference, SearchPage, SearchQuery } from './changes.schemas.js';

/** Characters on each side of a match. */
const EXCERPT_REACH = 100;

type Entry = [key: string, record: KeyRecord];
type Pair = [here: KeyRecord | undefined, there: KeyRecord | undefined];

function placeIn(text: string, match: RegExpExecArray): { line: number; excerpt: string } {
  const { index } = match;
  let line = 1;
  for (let at = 0; at < index; at++) if (text.charCodeAt(at) === 0x0a) line++;
  const lines = /\r\n?|\n/;
  const before = text
    .slice(Math.max(0, index - EXCERPT_REACH), index)
    .split(lines)
    .at(-1)!;
  const end = index + match[0].length;
  const after = text.slice(end, end + EXCERPT_REACH).split(lines)[0]!;
  return { line, excerpt: before + match[0] + after };
}

/** Joins two lists that are in name order. */
function* pairs(left: Iterable<Entry>, right: Iterable<Entry>): Generator<[string, Pair]> {
  const others = right[Symbol.iterator]();
  const nextOther = (): Entry | undefined => others.next().value as Entry | undefined;
  let other = nextOther();
  for (const [key, record] of left) {
    for (; other && other[0] < key; other = nextOther()) yield [other[0], [undefined, other[1]]];
    const twin = other?.[0] === key ? other[1] : undefined;
    if (twin) other = nextOther();
    yield [key, [record, twin]];
  }
  for (; other; other = nextOther()) yield [other[0], [undefined, other[1]]];
}

/** Looks through stable values, a few milliseconds at a time. It never looks into a secret. */
@Injectable()
export class KeySearch {
  constructor(
    private readonly store: ZnodeStore,
    private readonly index: ConfigIndex,
  ) {}

  async byContent(namespace: string, query: SearchQuery, caller: Caller): Promise<SearchPage> {
    const { tree } = this.store;
    requireNamespace(tree, namespace);
    const pattern = new RegExp(query.text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'), 'i');
    const entriesAfter = (after?: string): Iterable<Entry> => this.index.entries(namespace, query.prefix, after);
    const { items, next } = await pageOf(entriesAfter, query, (key, record) => {
      if (record.secret || record.format === 'binary' || !caller.may('config:read', { namespace, name: key }))
        return null;
      const text = readValue(tree, { namespace, key }, record).toString();
      const match = pattern.exec(text);
      return match && { key, version: record.version, ...placeIn(text, match) };
    });
    return { matches: items, next };
  }

  async compare(namespace: string, query: CompareQuery, caller: Caller): Promise<ComparePage> {
    const { from, prefix } = query;
    caller.require('config:read', { namespace: from, partly: true });
    const both = [namespace, from];
    for (const name of both) requireNamespace(this.store.tree, name);
    const entriesAfter = (after?: string): Iterable<[string, Pair]> =>
      pairs(this.index.entries(namespace, prefix, after), this.index.entries(from, prefix, after));
    const { items, next } = await pageOf(entriesAfter, query, (key, [here, there]) => {
      if (!both.every((name) => caller.may('config:read', { namespace: name, name: key }))) return null;
      const status = this.statusOf(key, namespace, from, [here, there]);
      if (status === 'same' && !isFlagSet(query.all)) return null;
      return { key, status, version: here?.version ?? null, fromVersion: there?.version ?? null };
    });
    return { keys: items, next };
  }

  private statusOf(key: string, namespace: string, from: string, [here, there]: Pair): Difference['status'] {
    if (!here || !there) return here ? 'only-here' : 'only-from';
    if (here.secret || there.secret) return 'secret';
    if (here.format !== there.format || here.size !== there.size) return 'different';
    const { tree } = this.store;
    const same = readValue(tree, { namespace, key }, here).equals(readValue(tree, { namespace: from, key }, there));
    return same ? 'same' : 'different';
  }
}
