import { LRUCache } from 'lru-cache';
import type { Origin } from '../core/znode-store.js';

const ACTOR_SHARE = 1 / 4;
/** More than an actor's, because everyone behind a proxy has one address. */
const ADDRESS_SHARE = 1 / 2;

interface Spending {
  open: number;
  /** When its allowance of new tallies will be whole again. */
  wholeAtMs: number;
}

/** Bounds how many tallies are open and how fast new ones come. No one actor or address can take all of either. */
export class TallyBudget {
  private readonly spendings: LRUCache<string, Spending>;

  constructor(
    private readonly talliesMax: number,
    private readonly intervalMs: number,
  ) {
    // By size, since a bound by number would allocate all its slots at once.
    this.spendings = new LRUCache({ maxSize: 4 * talliesMax, sizeCalculation: () => 1 });
  }

  take(origin: Origin, nowMs: number): boolean {
    const next = sharesOf(origin).map(([key, share]) => {
      const { open, wholeAtMs } = this.spendings.get(key) ?? { open: 0, wholeAtMs: 0 };
      const spending = { open: open + 1, wholeAtMs: Math.max(wholeAtMs, nowMs) + this.intervalMs / share };
      const fits = open < this.talliesMax * share && spending.wholeAtMs <= nowMs + this.talliesMax * this.intervalMs;
      return { key, spending, fits };
    });
    if (!next.every(({ fits }) => fits)) return false;
    for (const { key, spending } of next) this.spendings.set(key, spending);
    return true;
  }

  giveBack(origin: Origin): void {
    for (const [key] of sharesOf(origin)) {
      const spending = this.spendings.get(key);
      if (spending?.open) spending.open--;
    }
  }
}

const sharesOf = ({ actor, address }: Origin): [key: string, share: number][] => [
  ['all', 1],
  [`actor ${actor}`, ACTOR_SHARE],
  [`address ${address}`, ADDRESS_SHARE],
];
