import { runIdOf, type Job, type RunId } from './job.js';

export const GROUP_RUNS_MAX = 16;
/** A group with nothing running may start one job even beyond this, so that stuck groups cannot starve the rest. */
export const RUNS_MAX = 256;

interface Entry {
  readonly id: RunId;
  readonly lane: string;
  readonly dueAtMs: number | null;
}

interface Group {
  /** By job number, oldest first. */
  readonly entries: Map<number, Entry>;
  readonly running: Set<RunId>;
  /** Until then there is nothing to start. */
  idleUntilMs: number;
}

/** An index of the jobs in the tree that decides which run next. It has no clock and does no I/O. */
export class Schedule {
  private readonly groups = new Map<string, Group>();
  private readonly started = new Set<RunId>();

  /** The runs that were started and have no result yet. */
  get running(): ReadonlySet<RunId> {
    return this.started;
  }

  /** Adds a job, or takes note of its change. Add a group's jobs oldest first. */
  put(job: Job, nowMs: number): void {
    const { number, lane, dueAtMs } = job;
    const group: Group = this.groups.get(job.group) ?? { entries: new Map(), running: new Set(), idleUntilMs: 0 };
    const id = runIdOf(job);
    const before = group.entries.get(number);
    if (before && (before.id !== id || dueAtMs === null || dueAtMs > nowMs)) this.release(group, before.id);
    group.entries.set(number, { id, lane, dueAtMs });
    group.idleUntilMs = 0;
    this.groups.set(job.group, group);
  }

  remove(job: Job): void {
    const group = this.groups.get(job.group);
    if (!group) return;
    this.release(group, runIdOf(job));
    group.entries.delete(job.number);
    group.idleUntilMs = 0;
    if (group.entries.size === 0) this.groups.delete(job.group);
  }

  /** Starts at most `limit` of the runs that are due. Groups take turns. */
  start(nowMs: number, limit: number): RunId[] {
    const ids: RunId[] = [];
    for (const [name, group] of [...this.groups]) {
      const shared = Math.max(RUNS_MAX - this.started.size, group.running.size === 0 ? 1 : 0);
      const room = Math.min(limit - ids.length, GROUP_RUNS_MAX - group.running.size, shared);
      if (room <= 0 || group.idleUntilMs > nowMs) continue;
      ids.push(...this.startIn(group, nowMs, room));
      this.groups.delete(name);
      this.groups.set(name, group);
    }
    return ids;
  }

  private startIn(group: Group, nowMs: number, room: number): RunId[] {
    const ids: RunId[] = [];
    const lanes = new Set<string>();
    let nextDueMs = Infinity;
    for (const { id, lane, dueAtMs } of group.entries.values()) {
      if (lanes.has(lane)) continue;
      lanes.add(lane);
      if (dueAtMs === null || group.running.has(id)) continue;
      if (dueAtMs > nowMs) {
        nextDueMs = Math.min(nextDueMs, dueAtMs);
        continue;
      }
      group.running.add(id);
      this.started.add(id);
      if (ids.push(id) === room) return ids;
    }
    group.idleUntilMs = nextDueMs;
    return ids;
  }

  private release(group: Group, id: RunId): void {
    group.running.delete(id);
    this.started.delete(id);
  }
}
