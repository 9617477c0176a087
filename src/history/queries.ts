import { Injectable } from '@nestjs/common';
import { ZnodeStore } from '../core/znode-store.js';
import { PROCESS_KEY, seal, sealedSize } from '../secrets/envelope.js';
import type { AuditEntry, AuditPage, AuditValue } from './audit.schemas.js';
import { isErased, isMasked } from './concealment.js';
import { HistoryDatabase } from './database.js';
import type { AuditSearch } from './db/audit-reads.js';
import { asBuffer } from './db/bytes.js';
import type { StoredVersion, VersionSpan } from './db/version-reads.js';
import { HistoryFeed } from './feed.js';
import {
  History,
  type ConfigChangesQuery,
  type ConfigVersion,
  type ConfigVersionWithValue,
  type Following,
  type TimelineQuery,
} from './history.js';
import { QueryRouter, type Question } from './query-router.js';
import type { Range } from './ranges.js';
import type { TimelineEvent } from './records.js';
import { keptRange, keyCut, keysWithCuts, lostRanges, owedRange } from './tree-state.js';
import type { Stream } from './db/rows.js';

const FOLLOW_MAX = 1000;

/** Rows that retention has given up may still be in the file, so every answer is cut to what the tree says is kept. */
@Injectable()
export class HistoryQueries extends History {
  private readonly search: Question<AuditSearch, AuditPage>;
  private readonly entries: Question<number, AuditEntry[]>;
  private readonly events: Question<number, TimelineEvent[]>;
  private readonly serviceEvents: Question<TimelineQuery, TimelineEvent[]>;
  private readonly versions: Question<[VersionSpan, number], ConfigVersion[]>;
  private readonly version: Question<VersionSpan, StoredVersion | null>;
  private readonly changes: Question<ConfigChangesQuery, StoredVersion[] | 'trimmed' | 'too-many'>;

  constructor(
    private readonly store: ZnodeStore,
    private readonly feed: HistoryFeed,
    { reader }: HistoryDatabase,
    router: QueryRouter,
  ) {
    super();
    this.search = router.define('search', 'audit', (range, search) => reader.call('searchAudit', range, search));
    this.entries = router.define('entries', 'audit', (range, limit) => reader.call('auditWithin', range, limit));
    this.events = router.define('events', 'timeline', (range, limit) => reader.call('timelineWithin', range, limit));
    this.serviceEvents = router.define('of', 'timeline', (range, query) => reader.call('timelineOf', range, query));
    this.versions = router.define('versions', 'audit', ({ last }, input) => reader.call('versionsIn', last, ...input));
    this.version = router.define('version', 'audit', ({ last }, span) => reader.call('newestVersionIn', last, span));
    this.changes = router.define('changes', 'audit', async (_range, query) => {
      const versions = await reader.call('versionsBetween', query);
      // Asked afterwards, because a trim may come between the question and the read.
      return this.isTrimmed(query) ? 'trimmed' : versions;
    });
  }

  /** Newest first, among the entries with these sequence numbers. */
  async searchAudit(search: AuditSearch, among: Partial<Range> = {}): Promise<AuditPage> {
    const kept = keptRange(this.store.tree, 'audit');
    const range = { first: Math.max(kept.first, among.first ?? 0), last: Math.min(kept.last, among.last ?? Infinity) };
    const page = (await this.search(range, search)) ?? { entries: [], next: null };
    return { ...page, entries: page.entries.map((entry) => this.withShownValues(entry)) };
  }

  async configVersions(
    namespace: string,
    key: string,
    { before = Infinity, limit }: { before?: number; limit: number },
  ): Promise<{ versions: ConfigVersion[]; next: number | null }> {
    const span = this.span(namespace, key, 0, before);
    const found = (await this.versions(owedRange(this.store.tree, 'audit'), [span, limit + 1])) ?? [];
    const versions = found.slice(0, limit).map((version) => this.concealed(namespace, version));
    return { versions, next: found.length > limit ? (versions.at(-1)?.version ?? null) : null };
  }

  async configVersion(namespace: string, key: string, version: number): Promise<ConfigVersionWithValue | null> {
    const span = this.span(namespace, key, version - 1, version + 1);
    const found = await this.version(owedRange(this.store.tree, 'audit'), span);
    return found && this.withValue(namespace, found);
  }

  async configChanges(query: ConfigChangesQuery): Promise<ConfigVersionWithValue[] | 'trimmed' | 'too-many'> {
    const found = (await this.changes(owedRange(this.store.tree, 'audit'), query)) ?? [];
    if (typeof found === 'string') return found;
    const versions = found.map((version) => this.withValue(query.namespace, version));
    return versions.some(({ erased }) => erased) ? 'trimmed' : versions;
  }

  auditAfter(sequence: number, limit: number): Promise<Following<AuditEntry>> {
    return this.follow('audit', this.entries, sequence, limit);
  }

  timelineAfter(sequence: number, limit: number): Promise<Following<TimelineEvent>> {
    return this.follow('timeline', this.events, sequence, limit);
  }

  async timelineOf(query: TimelineQuery): Promise<{ events: TimelineEvent[]; next: number | null }> {
    const { before = Infinity, limit } = query;
    const { first, last } = keptRange(this.store.tree, 'timeline');
    const range = { first, last: Math.min(last, before - 1) };
    const found = (await this.serviceEvents(range, { ...query, limit: limit + 1 })) ?? [];
    const events = found.slice(0, limit);
    return { events, next: found.length > limit ? events.at(-1)!.sequence : null };
  }

  onAppend(listener: () => void): void {
    this.feed.onStored(listener);
  }

  private async follow<Item extends { sequence: string | number }>(
    stream: Stream,
    question: Question<number, Item[]>,
    after: number,
    limit: number,
  ): Promise<Following<Item>> {
    const { first, last } = keptRange(this.store.tree, stream);
    const items = (await question({ first: Math.max(first, after + 1), last }, Math.min(limit, FOLLOW_MAX))) ?? [];
    const cursor = Math.max(after, Number(items.at(-1)?.sequence ?? last));
    return { items, cursor, missed: cursor - after - items.length };
  }

  private span(namespace: string, key: string, above: number, below: number): VersionSpan {
    return { namespace, key, above: Math.max(above, keyCut(namespace, key).read(this.store.tree).version), below };
  }

  private isTrimmed({ namespace, prefixes, after }: ConfigChangesQuery): boolean {
    const { tree } = this.store;
    // What was lost was older than the transaction that gave it up, and nothing more is known of it.
    if (lostRanges.read(tree).audit.length > 0 && after < (tree.get(lostRanges.path)?.modified ?? 0)) return true;
    return keysWithCuts(tree, namespace).some(
      (key) => prefixes.some((prefix) => key.startsWith(prefix)) && keyCut(namespace, key).read(tree).revision > after,
    );
  }

  private withValue(namespace: string, stored: StoredVersion): ConfigVersionWithValue {
    const shown = this.concealed(namespace, stored);
    const value = stored.value && asBuffer(stored.value);
    // The peer that answered may have erased it before this member heard of that.
    if (shown.erased || (!value && !stored.deleted)) return { ...shown, erased: true, value: null };
    if (!value || shown.secret === stored.secret) return { ...shown, value };
    return {
      ...shown,
      // Sealing thousands at once would hold up the thread.
      get value() {
        return seal(PROCESS_KEY, { namespace, key: stored.key }, value);
      },
    };
  }

  private concealed<Version extends ConfigVersion>(namespace: string, stored: Version): Version {
    const { tree } = this.store;
    const { key, version, deleted, secret, size } = stored;
    if (deleted) return stored;
    const ref = { namespace, key };
    const masked =
      !secret && isMasked(tree, ref, version) ? { ...stored, secret: true, size: sealedSize(size) } : stored;
    return isErased(tree, ref, version) ? { ...masked, erased: true, size: 0 } : masked;
  }

  /** The audit shows a secret to nobody: it is read from its key, where the read is recorded. */
  private withShownValues(entry: AuditEntry): AuditEntry {
    if (entry.version === null) return entry;
    const { tree } = this.store;
    const ref = { namespace: entry.target.namespace as string, key: entry.target.name };
    const cut = keyCut(ref.namespace, ref.key).read(tree).version;
    const shown = (value: AuditValue | null): AuditValue | null => {
      const version = value?.version;
      if (version === undefined) return value;
      if (isErased(tree, ref, version)) return { version, absent: 'erased' };
      if (version <= cut) return { version, absent: 'trimmed' };
      return isMasked(tree, ref, version) ? { version, absent: 'secret' } : value;
    };
    return { ...entry, before: shown(entry.before), after: shown(entry.after) };
  }
}
