import type { Origin } from '../core/znode-store.js';
import type { AuditDraft } from './audit-recorder.js';
import { TallyBudget } from './tally-budget.js';

export type Attempt = Required<Pick<AuditDraft, 'action' | 'target' | 'outcome'>> & Pick<AuditDraft, 'detail'>;

export interface MergedAttempt {
  readonly key: string;
  readonly origin: Origin;
  readonly attempt: Attempt;
  readonly count: number;
}

interface Tally extends MergedAttempt {
  count: number;
  dueAtMs: number;
  windowMs: number;
  readonly budget: TallyBudget | undefined;
}

export const FIRST_WINDOW_MS = 5_000;
const OVERFLOW_WINDOW_MS = 60_000;
const LONGEST_WINDOW_MS = 10 * 60_000;
/** Refusals and successes each get this many tallies, so that a flood of the one hides none of the other. */
export const TALLIES_MAX = 200;
/** Once the first `TALLIES_MAX` are spent, one new kind of attempt is told apart in each such interval. */
export const NEW_TALLY_INTERVAL_MS = 10_000;
const OVERFLOWS_MAX = 1000;
const TEXT_LENGTH_MAX = 200;

const clip = (text: string): string => text.slice(0, TEXT_LENGTH_MAX);

/**
 * Decides which attempts become audit entries. The first of a kind is due at once. Its repeats are counted, and due
 * after a window that doubles while they keep coming. When new kinds come too fast, they are counted by action, actor
 * and address, and when addresses do too, by action and actor.
 */
export class AttemptMerger {
  private readonly tallies = new Map<string, Tally>();
  private readonly budgets: Record<Attempt['outcome'], { kinds: TallyBudget; overflows: TallyBudget }>;

  constructor(talliesMax = TALLIES_MAX, newTallyIntervalMs = NEW_TALLY_INTERVAL_MS) {
    const budgets = (): { kinds: TallyBudget; overflows: TallyBudget } => ({
      kinds: new TallyBudget(talliesMax, newTallyIntervalMs),
      overflows: new TallyBudget(OVERFLOWS_MAX, newTallyIntervalMs),
    });
    this.budgets = { done: budgets(), refused: budgets() };
  }

  /** The actor must be an account or a fixed word, never what a stranger typed: that bounds the last tallies. */
  add({ actor, token, door, address }: Origin, { action, outcome, target, detail }: Attempt, nowMs: number): void {
    const origin = { actor: clip(actor), token, door, address: address && clip(address) };
    const clipped = {
      kind: target.kind,
      namespace: target.namespace && clip(target.namespace),
      name: clip(target.name),
    };
    const attempt = { action, outcome, target: clipped, detail: detail && clip(detail) };
    const { kinds, overflows } = this.budgets[outcome];
    if (this.count(origin, attempt, nowMs, FIRST_WINDOW_MS, kinds)) return;
    const overflow: Attempt = {
      action: 'audit.overflow',
      outcome,
      target: { kind: 'cluster', namespace: null, name: 'attempts' },
      detail: `Too many different attempts at ${action} to list each one`,
    };
    if (this.count(origin, overflow, nowMs, OVERFLOW_WINDOW_MS, overflows)) return;
    this.count({ actor: origin.actor, door, address: null }, overflow, nowMs, OVERFLOW_WINDOW_MS);
  }

  /** What should be written now. It stays due until `written` is told of it. */
  due(nowMs: number): MergedAttempt[] {
    const due: MergedAttempt[] = [];
    for (const { key, origin, attempt, count, dueAtMs, budget } of this.tallies.values()) {
      if (dueAtMs > nowMs) continue;
      if (count > 0) {
        due.push({ key, origin, attempt, count });
      } else {
        this.tallies.delete(key);
        budget?.giveBack(origin);
      }
    }
    return due;
  }

  written(attempts: readonly MergedAttempt[], nowMs: number): void {
    for (const { key, count } of attempts) {
      const tally = this.tallies.get(key) as Tally;
      tally.count -= count;
      tally.dueAtMs = nowMs + tally.windowMs;
      tally.windowMs = Math.min(tally.windowMs * 2, LONGEST_WINDOW_MS);
    }
  }

  /** False if this needs a new tally, and `budget` has none for its origin. */
  private count(origin: Origin, attempt: Attempt, nowMs: number, windowMs: number, budget?: TallyBudget): boolean {
    const key = JSON.stringify([origin, attempt]);
    let tally = this.tallies.get(key);
    if (!tally) {
      if (budget && !budget.take(origin, nowMs)) return false;
      this.tallies.set(key, (tally = { key, origin, attempt, count: 0, dueAtMs: nowMs, windowMs, budget }));
    }
    tally.count++;
    return true;
  }
}
