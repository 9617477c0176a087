import type { Origin } from '../core/znode-store.js';
import type { AuditDraft } from './audit-recorder.js';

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
}

export const FIRST_WINDOW_MS = 5_000;
const LONGEST_WINDOW_MS = 10 * 60_000;
/** Refusals and successes each get this many tallies, so that a flood of the one hides none of the other. */
export const TALLIES_MAX = 200;
/** Once the first `TALLIES_MAX` are spent, one new kind of attempt is told apart in each such interval. */
export const NEW_TALLY_INTERVAL_MS = 10_000;
const TEXT_LENGTH_MAX = 200;

const clip = (text: string): string => text.slice(0, TEXT_LENGTH_MAX);

/**
 * Decides which attempts become audit entries. The first of a kind is due at once. Its repeats are counted, and due
 * after a window that doubles while they keep coming. When new kinds come too fast, they are only counted.
 */
export class AttemptMerger {
  private readonly tallies = new Map<string, Tally>();
  private readonly budgets = { done: { open: 0, spentUntilMs: 0 }, refused: { open: 0, spentUntilMs: 0 } };

  constructor(
    private readonly talliesMax = TALLIES_MAX,
    private readonly newTallyIntervalMs = NEW_TALLY_INTERVAL_MS,
  ) {}

  add({ actor, token, door, address }: Origin, { action, outcome, target, detail }: Attempt, nowMs: number): void {
    const origin = { actor: clip(actor), token, door, address: address && clip(address) };
    const clipped = {
      kind: target.kind,
      namespace: target.namespace && clip(target.namespace),
      name: clip(target.name),
    };
    const attempt = { action, outcome, target: clipped, detail: detail && clip(detail) };
    const key = JSON.stringify([origin, attempt]);
    if (this.tallies.has(key) || this.admit(outcome, nowMs)) return this.count(key, origin, attempt, nowMs);
    const overflow: Attempt = {
      action: 'audit.overflow',
      outcome,
      target: { kind: 'cluster', namespace: null, name: 'attempts' },
      detail: 'Too many different attempts to list each one',
    };
    this.count(outcome, { actor: 'system', door: 'system', address: null }, overflow, nowMs);
  }

  /** What should be written now. It stays due until `written` is told of it. */
  due(nowMs: number): MergedAttempt[] {
    const due: MergedAttempt[] = [];
    for (const { key, origin, attempt, count, dueAtMs } of this.tallies.values()) {
      if (dueAtMs > nowMs) continue;
      if (count > 0) {
        due.push({ key, origin, attempt, count });
      } else {
        this.tallies.delete(key);
        if (key !== attempt.outcome) this.budgets[attempt.outcome].open--;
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

  private admit(outcome: Attempt['outcome'], nowMs: number): boolean {
    const budget = this.budgets[outcome];
    const spentUntilMs = Math.max(budget.spentUntilMs, nowMs) + this.newTallyIntervalMs;
    if (budget.open >= this.talliesMax || spentUntilMs > nowMs + this.talliesMax * this.newTallyIntervalMs)
      return false;
    budget.open++;
    budget.spentUntilMs = spentUntilMs;
    return true;
  }

  private count(key: string, origin: Origin, attempt: Attempt, nowMs: number): void {
    const tally = this.tallies.get(key);
    if (tally) tally.count++;
    else this.tallies.set(key, { key, origin, attempt, count: 1, dueAtMs: nowMs, windowMs: FIRST_WINDOW_MS });
  }
}
