import { LRUCache } from 'lru-cache';
import { MalformedInput, type Zxid } from '#base';
import { parentOf } from '#protocol';
import { inUsersTree } from './access.js';
import { NEW_QUOTAS_PER_TRANSACTION_MAX } from './limits.js';
import type { Projection } from './projection.js';
import { type Data, QUOTA_ROOT, type Znode } from './znode.js';

const QUOTA_PREFIX = `${QUOTA_ROOT}/`;
const LIMITS = '/zookeeper_limits';
const USAGE = '/zookeeper_stats';
const UNSET = -1;
const WARNING_INTERVAL_MS = 60_000;

/** Clients write these nodes, so only so much of one is parsed for each write. */
const FIGURES_CHARS_MAX = 1024;

const NONE: readonly string[] = [];

/** The named numbers in a quota's node, as in `count=5,bytes=-1=;byteHardLimit=900`. */
class Figures {
  private readonly byName = new Map<string, number>();

  constructor(data: Data) {
    for (const pair of (data ?? '').slice(0, FIGURES_CHARS_MAX).split(/[,;]/)) {
      const [, name, value] = /^(\w+)=([+-]?\d{1,19})(?:=|$)/.exec(pair) ?? [];
      if (name !== undefined) this.byName.set(name, Number(value));
    }
  }

  get(name: string): number {
    return this.byName.get(name) ?? UNSET;
  }
}

/** A name, then a number or nothing between two `=`. What follows a second `=` is ignored. */
const WELL_FORMED_PAIR = /^[^=]+=(?:[+-]?\d{1,19}(?:=|$)|=+[^=])/;

/** Whether `path` is one of a quota's two nodes, and `data` or its place makes no sense for one. */
export function isBadQuotaNode(path: string, data: Data): boolean {
  if (!path.startsWith(QUOTA_PREFIX) || !(path.endsWith(LIMITS) || path.endsWith(USAGE))) return false;
  if (data === null || parentOf(path) === QUOTA_ROOT) return true;
  const pairs = data.split(/[,;]+/);
  if (pairs.at(-1) === '') pairs.pop();
  const isBlank = pairs.length === 1 && pairs[0] === '';
  return !isBlank && !pairs.every((pair) => WELL_FORMED_PAIR.test(pair));
}

export const formatUsage = (count: number, bytes: number): string => `count=${count},bytes=${bytes}`;

/** The top of the subtree whose usage the node at `path` holds; null if it is no such node. */
export const measuredBy = (path: string): string | null =>
  path.startsWith(QUOTA_PREFIX) && path.endsWith(USAGE) ? path.slice(QUOTA_ROOT.length, -USAGE.length) : null;

/**
 * A quota on path P is two nodes that clients make under `/zookeeper/quota` + P: its limits, and its usage, which the
 * leader keeps current. As in ZooKeeper, a node counts only against the nearest quota above it.
 */
export class Quotas {
  private readonly changedUsage = new Set<string>();
  private measured = 0;
  private readonly warnedAtMs = new LRUCache<string, number>({ max: 1024 });

  constructor(
    private readonly projection: Projection,
    private readonly warn: (message: string) => void,
  ) {}

  /** Whether this growth at `path` passes a hard limit. As in ZooKeeper, earlier parts of a multi do not count. */
  forbids(path: string, count: number, bytes: number): boolean {
    const quota = this.nearest(path, (limits) => this.projection.nodeBefore(limits) !== undefined);
    const usageNode = quota === null ? undefined : this.projection.nodeBefore(quota + USAGE);
    if (usageNode === undefined) return false;
    const limits = new Figures(this.projection.nodeBefore(quota + LIMITS)!.data);
    const usage = new Figures(usageNode.data);
    const passes = (growth: number, used: string, limit: string): boolean =>
      growth !== 0 && limits.get(limit) > UNSET && usage.get(used) + growth > limits.get(limit);
    return passes(count, 'count', 'countHardLimit') || passes(bytes, 'bytes', 'byteHardLimit');
  }

  /** Call once the change at `path` is staged. */
  account(path: string, count: number, bytes: number, zxid: Zxid): void {
    if (!this.projection.mayHaveQuotas()) return;
    const top = count > 0 ? measuredBy(path) : null;
    if (top !== null) this.measure(top, path, zxid);
    const quota = this.nearest(path, (limits) => this.projection.has(limits));
    const node = quota === null ? undefined : this.projection.node(quota + USAGE);
    if (node === undefined) return;
    const usage = new Figures(node.data);
    this.record(node, formatUsage(usage.get('count') + count, usage.get('bytes') + bytes), zxid);
  }

  /** The usage nodes changed since the last call. A transaction logs each once, however many writes it holds. */
  takeChanged(): readonly string[] {
    this.measured = 0;
    if (this.changedUsage.size === 0) return NONE;
    const paths = [...this.changedUsage];
    this.changedUsage.clear();
    return paths;
  }

  /** A soft limit refuses nothing: passing it is only logged. */
  checkSoftLimits({ path, data }: Znode, timeMs: number): void {
    if (timeMs < (this.warnedAtMs.get(path) ?? -Infinity) + WARNING_INTERVAL_MS) return;
    const quota = path.slice(0, -USAGE.length);
    const limits = new Figures(this.projection.node(quota + LIMITS)?.data ?? null);
    const usage = new Figures(data);
    const passed = ['count', 'bytes'].find((name) => limits.get(name) > UNSET && usage.get(name) > limits.get(name));
    if (passed === undefined) return;
    this.warnedAtMs.set(path, timeMs);
    const top = quota.slice(QUOTA_ROOT.length);
    this.warn(
      `${top} is over its soft quota: ${passed}=${usage.get(passed)}, where the limit is ${limits.get(passed)}`,
    );
  }

  private measure(top: string, usagePath: string, zxid: Zxid): void {
    if (++this.measured > NEW_QUOTAS_PER_TRANSACTION_MAX)
      throw new MalformedInput('too many new quotas in one request');
    const { count, bytes } = inUsersTree(top) ? this.projection.usage(top) : { count: 0, bytes: 0 };
    this.record(this.projection.node(usagePath)!, formatUsage(count, bytes), zxid);
  }

  private record(node: Znode, usage: string, zxid: Zxid): void {
    node.data = usage;
    this.projection.stage(node.path, node, zxid);
    this.changedUsage.add(node.path);
  }

  /** The parent of the two nodes of the quota that `path` falls under. */
  private nearest(path: string, exists: (path: string) => boolean): string | null {
    if (!inUsersTree(path)) return null;
    let nearest = null;
    for (let end = 0; end < path.length;) {
      end = path.indexOf('/', end + 1);
      if (end === -1) end = path.length;
      const quota = QUOTA_ROOT + path.slice(0, end);
      if (!exists(quota)) break;
      if (exists(quota + LIMITS)) nearest = quota;
    }
    return nearest;
  }
}
