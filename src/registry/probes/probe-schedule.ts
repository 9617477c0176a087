import type { Endpoint, Probe } from '../registry.schemas.js';

export const TICK_MS = 50;

/** These bound the leader's sockets, and its time on probes. Past them, probes wait their turn and so run less often. */
export const RUNNING_MAX = 512;
export const STARTS_PER_TICK_MAX = 25;

/** One instance under one probe. */
export class Target {
  /** Results in a row that speak against `isFailing`. */
  private streak = 0;

  constructor(
    readonly endpoint: Endpoint,
    readonly probe: Probe,
    public isFailing: boolean,
    private readonly onTurn: () => void,
  ) {}

  observe(passed: boolean): void {
    this.streak = passed === this.isFailing ? this.streak + 1 : 0;
    if (this.streak < (this.isFailing ? this.probe.rise : this.probe.fall)) return;
    this.streak = 0;
    this.isFailing = !this.isFailing;
    this.onTurn();
  }
}

/** Probes each target once an interval, first due first. Time is counted in ticks, so a stall brings no burst. */
export class ProbeSchedule {
  /** The set in which each target waits; null while its probe runs. */
  private readonly targets = new Map<Target, Set<Target> | null>();
  private readonly filed = new Map<number, Set<Target>>();
  private readonly due = new Set<Target>();
  private nowTick = 0;
  private running = 0;

  /** `passes` must not reject. */
  constructor(private readonly passes: (endpoint: Endpoint, probe: Probe) => Promise<boolean>) {}

  /** At a random point of its first interval, so that a new leader does not probe everything at once. */
  add(target: Target): void {
    this.file(target, Math.random() * target.probe.intervalMs);
  }

  remove(target: Target): void {
    this.targets.get(target)?.delete(target);
    this.targets.delete(target);
  }

  tick(): void {
    for (const target of this.filed.get(++this.nowTick) ?? []) this.targets.set(target, this.due.add(target));
    this.filed.delete(this.nowTick);
    let room = Math.min(STARTS_PER_TICK_MAX, RUNNING_MAX - this.running);
    for (const target of this.due) {
      if (room-- === 0) break;
      void this.run(target);
    }
  }

  private async run(target: Target): Promise<void> {
    this.due.delete(target);
    this.targets.set(target, null);
    this.running++;
    const passed = await this.passes(target.endpoint, target.probe);
    this.running--;
    if (!this.targets.has(target)) return;
    this.file(target, target.probe.intervalMs);
    target.observe(passed);
  }

  private file(target: Target, delayMs: number): void {
    const tick = this.nowTick + Math.max(1, Math.ceil(delayMs / TICK_MS));
    const waiting = this.filed.get(tick) ?? new Set();
    this.filed.set(tick, waiting);
    this.targets.set(target, waiting.add(target));
  }
}
