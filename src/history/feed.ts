import { setTimeout as delay } from 'node:timers/promises';
import { Injectable, Logger } from '@nestjs/common';
import { invariant } from '#base';
import { Problem } from '../core/problem.js';
import { ZnodeStore, type Commit } from '../core/znode-store.js';
import { Backlog, BACKLOG_BYTES_MAX } from './backlog.js';
import { HistoryDatabase } from './database.js';
import { STREAMS, type Arrival, type SaltedValue, type Slice, type Stream, type StreamRanges } from './db/rows.js';
import type { Holding } from './db/writer.js';
import { without, type Range } from './ranges.js';
import { AUDIT_TOPIC, decodeAuditNote, TIMELINE_TOPIC, type CarriedValue } from './records.js';
import { lineageOf, lostRanges, owedRange } from './tree-state.js';

/** Unless somebody waits, batches are this far apart: a large one costs less for each row, and only one fsync. */
const BATCH_INTERVAL_MS = 300;
const RETRY_MS = 1000;
const QUERY_WAIT_MS = 4000;

interface Waiter {
  readonly entries: number;
  readonly events: number;
  resolve(): void;
}

/** Carries committed records from the apply path to the SQLite writer, and knows which ranges the file holds. */
@Injectable()
export class HistoryFeed {
  private readonly logger = new Logger('history');
  private readonly entries = new Backlog<Arrival>();
  private readonly events = new Backlog<string>();
  private readonly waiters = new Set<Waiter>();
  private readonly listeners: (() => void)[] = [];
  private held: StreamRanges = { audit: [], timeline: [] };
  /** The lineage that `held` was last reported for. */
  private lineage: string | null = null;
  private timer: NodeJS.Timeout | undefined;
  private writing = false;
  private lastBatchAtMs = -Infinity;
  private failure: string | null = null;

  constructor(
    private readonly store: ZnodeStore,
    private readonly database: HistoryDatabase,
  ) {
    store.listen({
      topics: [AUDIT_TOPIC, TIMELINE_TOPIC],
      committed: (commit) => this.take(commit),
      reset: () => this.writeSoon(),
      flush: () => new Promise((resolve) => this.wait(resolve)),
    });
  }

  /** The leader stops recording well before its backlog is full, so at least one member keeps every entry. */
  get isBehind(): boolean {
    return this.entries.bytes > BACKLOG_BYTES_MAX / 4;
  }

  /** Records that were dropped leave a hole, or a late start, in what the file holds. */
  get hasHoles(): boolean {
    return STREAMS.some((stream) => {
      const stored = { ...owedRange(this.store.tree, stream), last: this.held[stream].at(-1)?.last ?? 0 };
      return this.gapsIn(stream, stored).length > 0;
    });
  }

  /** Calls `listener` after each batch is stored, and after the tree was replaced. */
  onStored(listener: () => void): void {
    this.listeners.push(listener);
  }

  /** Resolves once all that was applied so far is stored; rejects with `unavailable` if that takes too long. */
  settled(): Promise<void> {
    return new Promise((resolve, reject) => {
      const deadline = setTimeout(() => {
        this.waiters.delete(waiter);
        reject(new Problem('unavailable', this.failure ?? 'the history database is behind'));
      }, QUERY_WAIT_MS);
      const waiter = this.wait(() => {
        clearTimeout(deadline);
        resolve();
      });
    });
  }

  /** The parts of `range` that the file lacks once it has settled, but for those given up as lost. */
  async lacking(stream: Stream, range: Range): Promise<Range[]> {
    await this.settled();
    return this.gapsIn(stream, range);
  }

  async adopt(slice: Slice): Promise<void> {
    this.note(await this.database.writer.call('adopt', slice));
  }

  private gapsIn(stream: Stream, range: Range): Range[] {
    return without(range, [...this.held[stream], ...lostRanges.read(this.store.tree)[stream]]);
  }

  private take({ notes }: Commit): void {
    for (const { topic, text } of notes) {
      if (topic === TIMELINE_TOPIC) {
        this.events.add(text, text.length);
        continue;
      }
      const { body, values } = decodeAuditNote(text);
      const before = values.before && this.resolve(values.before);
      const after = values.after && this.resolve(values.after);
      this.entries.add({ body, before, after }, body.length + (before?.bytes.length ?? 0) + (after?.bytes.length ?? 0));
    }
    this.writeSoon();
  }

  private resolve(value: CarriedValue): SaltedValue {
    const bytes = 'path' in value ? this.store.tree.get(value.path)?.data : Buffer.from(value.base64, 'base64');
    invariant(bytes, "a config version's node outlives its transaction");
    // A Buffer may be a view of a far larger block, all of which would be kept alive and sent to the worker.
    return { salt: value.salt, bytes: new Uint8Array(bytes) };
  }

  private wait(resolve: () => void): Waiter {
    const waiter = { entries: this.entries.added, events: this.events.added, resolve };
    if (this.writing || this.hasWork()) {
      this.waiters.add(waiter);
      void this.write();
    } else {
      resolve();
    }
    return waiter;
  }

  private hasWork(): boolean {
    const lineage = lineageOf(this.store.tree);
    return lineage !== null && (lineage !== this.lineage || this.entries.bytes + this.events.bytes > 0);
  }

  private writeSoon(): void {
    this.timer ??= setTimeout(
      () => {
        this.timer = undefined;
        void this.write();
      },
      Math.max(0, this.lastBatchAtMs + BATCH_INTERVAL_MS - performance.now()),
    ).unref();
  }

  private async write(): Promise<void> {
    const lineage = lineageOf(this.store.tree);
    if (this.writing || lineage === null) return;
    this.writing = true;
    this.lastBatchAtMs = performance.now();
    const batch = [this.entries.takeBatch(), this.events.takeBatch()] as const;
    const taken = { audit: this.entries.removed, timeline: this.events.removed };
    while (!(await this.append(lineage, ...batch))) await delay(RETRY_MS, undefined, { ref: false });
    this.lineage = lineage;
    this.writing = false;
    const entries = this.skipIfStored('audit', this.entries) ?? taken.audit;
    const events = this.skipIfStored('timeline', this.events) ?? taken.timeline;
    for (const waiter of this.waiters) {
      if (waiter.entries > entries || waiter.events > events) break;
      this.waiters.delete(waiter);
      waiter.resolve();
    }
    const isUrgent = this.waiters.size > 0 || this.entries.isLong || this.events.isLong;
    if (isUrgent) void this.write();
    else if (this.hasWork()) this.writeSoon();
    for (const listener of this.listeners) listener();
  }

  /** A replay of the log brings mostly what the file has, and that need not travel to the worker to be ignored. */
  private skipIfStored(stream: Stream, backlog: Backlog<unknown>): number | undefined {
    if (backlog.bytes === 0 || this.gapsIn(stream, owedRange(this.store.tree, stream)).length > 0) return undefined;
    while (backlog.bytes > 0) backlog.takeBatch();
    return backlog.removed;
  }

  private async append(lineage: string, entries: Arrival[], events: string[]): Promise<boolean> {
    try {
      this.note(await this.database.writer.call('append', lineage, entries, events));
      this.failure = null;
      return true;
    } catch (error) {
      const { message } = error as Error;
      if (message !== this.failure) this.logger.error(`${message}; trying again every second`);
      this.failure = message;
      return false;
    }
  }

  private note({ held, notice }: Holding): void {
    this.held = held;
    if (notice) this.logger.warn(notice);
  }
}
