import { Queue } from '#base';
import type { SessionId } from '#tree';
import { TICK_MS } from '../options.js';

interface Deadline {
  readonly id: SessionId;
  timeoutTicks: number;
  dueTick: number;
}

/**
 * When each session runs out, known only to the leader. Renewing moves a number; a session is looked at once a
 * timeout. Time is counted in ticks, so a stalled leader expires nobody for the time that it could not listen.
 */
export class SessionDeadlines {
  private readonly deadlines = new Map<SessionId, Deadline>();
  private readonly filed = new Map<number, Deadline[]>();
  private readonly overdue = new Queue<Deadline>();
  private nowTick = 0;

  get hasOverdue(): boolean {
    return this.overdue.length > 0;
  }

  /** Gives the session a whole timeout from now. */
  start(id: SessionId, timeoutMs: number): void {
    // One more, because the present tick is already partly over.
    const timeoutTicks = Math.ceil(timeoutMs / TICK_MS) + 1;
    const deadline = { id, timeoutTicks, dueTick: this.nowTick + timeoutTicks };
    this.deadlines.set(id, deadline);
    this.file(deadline);
  }

  renew(id: SessionId): void {
    const deadline = this.deadlines.get(id);
    if (deadline) deadline.dueTick = this.nowTick + deadline.timeoutTicks;
  }

  forget(id: SessionId): void {
    this.deadlines.delete(id);
  }

  tick(): void {
    const due = this.filed.get(++this.nowTick) ?? [];
    this.filed.delete(this.nowTick);
    for (const deadline of due) if (this.isOverdue(deadline)) this.overdue.push(deadline);
  }

  /** A session that has run out and has not been renewed since. */
  nextOverdue(): SessionId | undefined {
    for (let deadline; (deadline = this.overdue.shift());) if (this.isOverdue(deadline)) return deadline.id;
    return undefined;
  }

  /** Files a renewed one again. */
  private isOverdue(deadline: Deadline): boolean {
    if (this.deadlines.get(deadline.id) !== deadline) return false;
    if (deadline.dueTick > this.nowTick) this.file(deadline);
    return deadline.dueTick <= this.nowTick;
  }

  private file(deadline: Deadline): void {
    const list = this.filed.get(deadline.dueTick);
    if (list) list.push(deadline);
    else this.filed.set(deadline.dueTick, [deadline]);
  }
}
