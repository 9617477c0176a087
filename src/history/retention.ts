import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import type { Transaction } from '#tree';
import { SYSTEM_ORIGIN, ZnodeStore, type Command, type Origin } from '../core/znode-store.js';
import { AuditRecorder } from './audit-recorder.js';
import { Chore } from './chore.js';
import { HistoryDatabase } from './database.js';
import type { KeyCut, Stream } from './db/rows.js';
import type { CutRule } from './db/version-reads.js';
import { QueryRouter, type Question } from './query-router.js';
import { HISTORY_TARGET } from './records.js';
import { VERSIONS_KEPT, type HistorySettings, type HistorySettingsPatch } from './settings.schemas.js';
import { historySettings, keptRange, keyCut, owedRange, trimmedThrough } from './tree-state.js';

const SWEEP_INTERVAL_MS = 30_000;
const DAY_MS = 86_400_000;

interface TrimPlan {
  /** The settings that it was made for. */
  readonly settings: HistorySettings;
  readonly through: Record<Stream, number>;
  readonly cuts: readonly KeyCut[];
}

const cutoffMs = (maxAgeDays: number | null): number =>
  maxAgeDays === null ? -Infinity : Date.now() - maxAgeDays * DAY_MS;

/** Keeps history's settings and, on the leader, decides what they remove. */
@Injectable()
export class Retention implements OnModuleDestroy {
  readonly change: Command<HistorySettingsPatch, HistorySettings>;
  private readonly commit: Command<TrimPlan, void>;
  private readonly firstSince: Record<Stream, Question<number, number>>;
  private readonly plannedCuts: Question<CutRule, KeyCut[]>;
  private readonly chore = new Chore('Applying retention', () => this.sweep());
  private readonly timer = setInterval(() => this.chore.ask(), SWEEP_INTERVAL_MS).unref();

  constructor(
    private readonly store: ZnodeStore,
    private readonly recorder: AuditRecorder,
    { reader }: HistoryDatabase,
    router: QueryRouter,
  ) {
    this.change = store.command('history.settings', (...input) => this.patch(...input), { essential: true });
    this.commit = store.command('history.trim', applyPlan);
    const since = (stream: Stream): Question<number, number> =>
      router.define('since', stream, (range, timeMs) => reader.call('firstSince', stream, range, timeMs));
    this.firstSince = { audit: since('audit'), timeline: since('timeline') };
    this.plannedCuts = router.define('cuts', 'audit', (_range, rule) => reader.call('plannedCuts', rule));
    store.listen({ prefixes: [historySettings.path], committed: () => this.chore.ask() });
  }

  get settings(): HistorySettings {
    return historySettings.read(this.store.tree);
  }

  onModuleDestroy(): void {
    clearInterval(this.timer);
    this.chore.stop();
  }

  private patch(transaction: Transaction, patch: HistorySettingsPatch, origin: Origin): HistorySettings {
    const before = historySettings.read(transaction);
    const after = {
      audit: { ...before.audit, ...patch.audit },
      configVersions: { ...before.configVersions, ...patch.configVersions },
      timeline: { ...before.timeline, ...patch.timeline },
      auditedPaths: patch.auditedPaths ?? before.auditedPaths,
    };
    historySettings.write(transaction, after);
    this.recorder.record(transaction, origin, { action: 'audit.configure', target: HISTORY_TARGET, before, after });
    return after;
  }

  private async sweep(): Promise<void> {
    if (this.store.status.role !== 'leader') return;
    const { settings } = this;
    const through = {
      audit: await this.through('audit', settings),
      timeline: await this.through('timeline', settings),
    };
    const cuts = await this.cuts(settings.configVersions);
    const done = trimmedThrough.read(this.store.tree);
    if (cuts.length === 0 && through.audit <= done.audit && through.timeline <= done.timeline) return;
    await this.commit({ settings, through, cuts }, SYSTEM_ORIGIN);
  }

  private async through(stream: Stream, settings: HistorySettings): Promise<number> {
    const { maxAgeDays, maxEntries } = settings[stream];
    const { first, last } = keptRange(this.store.tree, stream);
    const range = { first: Math.max(first, last - (maxEntries ?? Infinity) + 1), last };
    const byAge = maxAgeDays === null ? null : await this.firstSince[stream](range, cutoffMs(maxAgeDays));
    return (byAge ?? range.first) - 1;
  }

  private async cuts({ maxAgeDays, maxPerKey }: HistorySettings['configVersions']): Promise<KeyCut[]> {
    if (maxAgeDays === null && maxPerKey === null) return [];
    const rule = { keepAtLeast: VERSIONS_KEPT, keepAtMost: maxPerKey, olderThanMs: cutoffMs(maxAgeDays) };
    const cuts = (await this.plannedCuts(owedRange(this.store.tree, 'audit'), rule)) ?? [];
    return cuts.filter((cut) => cut.version > keyCut(cut.namespace, cut.key).read(this.store.tree).version);
  }
}

function applyPlan(transaction: Transaction, { settings, through, cuts }: TrimPlan): void {
  // An operator who has just lengthened retention must not lose records to a plan made before that.
  if (JSON.stringify(settings) !== JSON.stringify(historySettings.read(transaction))) return;
  const done = trimmedThrough.read(transaction);
  trimmedThrough.write(transaction, {
    audit: Math.max(done.audit, through.audit),
    timeline: Math.max(done.timeline, through.timeline),
  });
  for (const cut of cuts) {
    const stored = keyCut(cut.namespace, cut.key);
    if (cut.version > stored.read(transaction).version) stored.write(transaction, cut);
  }
}
