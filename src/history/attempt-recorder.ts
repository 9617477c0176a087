import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { SYSTEM_ORIGIN, ZnodeStore, type Command, type Origin } from '../core/znode-store.js';
import { AttemptMerger, type Attempt, type MergedAttempt } from './attempt-merger.js';
import { AuditRecorder } from './audit-recorder.js';

const WRITE_INTERVAL_MS = 250;

/** Records what changes nothing and so has no transaction of its own: sign-ins and refusals. */
@Injectable()
export class AttemptRecorder implements OnModuleDestroy {
  private readonly merger = new AttemptMerger();
  private readonly write: Command<MergedAttempt[], void>;
  private readonly timer = setInterval(() => void this.writeDue(), WRITE_INTERVAL_MS).unref();
  private writing = false;

  constructor(store: ZnodeStore, recorder: AuditRecorder) {
    this.write = store.command('history.attempts', (transaction, attempts: MergedAttempt[]) => {
      for (const { origin, attempt, count } of attempts) recorder.record(transaction, origin, { ...attempt, count });
    });
  }

  /** Returns at once and never throws. Safe to call for every request of a flood. */
  record(origin: Origin, attempt: Attempt): void {
    this.merger.add(origin, attempt, performance.now());
  }

  onModuleDestroy(): void {
    clearInterval(this.timer);
  }

  private async writeDue(): Promise<void> {
    if (this.writing) return;
    const due = this.merger.due(performance.now());
    if (due.length === 0) return;
    this.writing = true;
    try {
      await this.write(due, SYSTEM_ORIGIN);
      this.merger.written(due, performance.now());
    } catch {
      // They stay due. If the outcome was unknown, an attempt may be counted twice, which beats losing it.
    } finally {
      this.writing = false;
    }
  }
}
