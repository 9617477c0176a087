import ipaddr from 'ipaddr.js';
import { LRUCache } from 'lru-cache';
import { Problem } from '../../core/problem.js';

const BUCKETS_MAX = 50_000;

/** So many failures at once, and then one in each interval. Waiting always helps: nothing is ever locked. */
export interface Limit {
  readonly key: string;
  readonly burst: number;
  readonly intervalMs: number;
  readonly countsSuccesses?: boolean;
}

/** One subscriber usually holds a whole IPv6 /64. */
function networkOf(address: string | null): string {
  if (!address?.includes(':')) return address ?? '';
  return ipaddr.IPv6.parse(address.replace(/%.*/, '')).parts.slice(0, 4).join(':');
}

export const addressLimit = (address: string | null): Limit => ({
  key: `address ${networkOf(address)}`,
  burst: 30,
  intervalMs: 1000,
});

/** A right password costs a hash too, and earns a new browser's mark. */
const accountLimit = (key: string): Limit => ({ key, burst: 30, intervalMs: 2000, countsSuccesses: true });

/**
 * One address spends an account's allowance more slowly than it comes back. A browser that has signed in before has an
 * allowance of its own, so that no number of strangers can keep it out, even from behind the same proxy.
 */
export function passwordLimits(account: string, address: string | null, knownDevice: string | null): Limit[] {
  if (knownDevice !== null) {
    return [{ key: `device ${knownDevice}`, burst: 10, intervalMs: 10_000 }, accountLimit(`devices ${account}`)];
  }
  return [
    addressLimit(address),
    { key: `pair ${networkOf(address)} ${account}`, burst: 5, intervalMs: 10_000 },
    accountLimit(`account ${account}`),
  ];
}

export const saslLimit = (address: string): Limit => ({ ...addressLimit(address), key: `sasl ${networkOf(address)}` });

/** Counts sign-ins in this member's memory. */
export class Throttle {
  /** When each allowance will be whole again. */
  private readonly wholeAtMs = new LRUCache<string, number>({ max: BUCKETS_MAX });

  /**
   * Counts a failure in advance, so that attempts made all at once are limited too, or throws `throttled`. The function
   * that it returns takes the failure back: from every limit, or after a success from those that count only failures.
   */
  charge(limits: readonly Limit[], nowMs = performance.now()): (succeeded?: boolean) => void {
    const waitMs = Math.max(...limits.map((limit) => this.waitMs(limit, nowMs)));
    if (waitMs > 0) {
      const retryAfterSeconds = Math.ceil(waitMs / 1000);
      const detail = `Too many attempts to sign in; try again in ${retryAfterSeconds} s`;
      throw new Problem('throttled', detail, { retryAfterSeconds });
    }
    for (const limit of limits) this.count(limit, 1, nowMs);
    return (succeeded) => {
      for (const limit of limits) if (!(succeeded && limit.countsSuccesses)) this.count(limit, -1, nowMs);
    };
  }

  /** Until the limit allows another attempt; 0 if it does now. */
  waitMs(limit: Limit, nowMs = performance.now()): number {
    return Math.max(0, this.owedMs(limit, nowMs) - (limit.burst - 1) * limit.intervalMs);
  }

  count(limit: Limit, attempts = 1, nowMs = performance.now()): void {
    this.wholeAtMs.set(limit.key, nowMs + this.owedMs(limit, nowMs) + attempts * limit.intervalMs);
  }

  private owedMs({ key }: Limit, nowMs: number): number {
    return Math.max(0, (this.wholeAtMs.get(key) ?? 0) - nowMs);
  }
}
