import ipaddr from 'ipaddr.js';
import { LRUCache } from 'lru-cache';
import { Problem } from '../../core/problem.js';

const BUCKETS_MAX = 50_000;

/** So many failures at once, and then one in each interval. Waiting always helps: nothing is ever locked. */
export interface Limit {
  readonly key: string;
  readonly burst: number;
  readonly intervalMs: number;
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

/**
 * One address spends an account's allowance more slowly than it comes back. A browser that has signed in before has an
 * allowance of its own, so that no number of strangers can keep it out, even from behind the same proxy.
 */
export function passwordLimits(account: string, address: string | null, knownDevice: string | null): Limit[] {
  if (knownDevice !== null) return [{ key: `device ${knownDevice}`, burst: 10, intervalMs: 10_000 }];
  return [
    addressLimit(address),
    { key: `pair ${networkOf(address)} ${account}`, burst: 5, intervalMs: 10_000 },
    { key: `account ${account}`, burst: 30, intervalMs: 2000 },
  ];
}

/** Counts failed sign-ins in this member's memory. */
export class Throttle {
  /** When each allowance will be whole again. */
  private readonly wholeAtMs = new LRUCache<string, number>({ max: BUCKETS_MAX });

  /**
   * Counts a failure in advance, so that attempts made all at once are limited too, or throws `throttled`. The function
   * that it returns takes the failure back.
   */
  charge(limits: readonly Limit[], nowMs = performance.now()): () => void {
    const owedMs = ({ key }: Limit): number => Math.max(0, (this.wholeAtMs.get(key) ?? 0) - nowMs);
    const waitMs = Math.max(...limits.map((limit) => owedMs(limit) - (limit.burst - 1) * limit.intervalMs));
    if (waitMs > 0) {
      const retryAfterSeconds = Math.ceil(waitMs / 1000);
      const detail = `Too many failed sign-ins; try again in ${retryAfterSeconds} s`;
      throw new Problem('throttled', detail, { retryAfterSeconds });
    }
    const add = (failures: number): void => {
      for (const limit of limits) this.wholeAtMs.set(limit.key, nowMs + owedMs(limit) + failures * limit.intervalMs);
    };
    add(1);
    return () => add(-1);
  }
}
