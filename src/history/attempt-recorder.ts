import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { SYSTEM_ORIGIN, ZnodeStore, type Command, type Origin } from '../core/znode-store.js';
import { AttemptMerger, type Attempt, type MergedAttempt } from './attempt-merger.js';
import { AuditRecorder } from './audit-recorder.js';

const WRITE_INTERVAL_MS = 250;
const ENTRIES_PER_WRITE = 400;
/** A fleet that starts reads many different secrets at once, and each read should keep its name. */
const READ_TALLIES_MAX = 50_000;
const NEW_READ_INTERVAL_MS = 10;

/** Records what changes nothing and so has no transaction of its own: sign-ins, refusals and reads of secrets. */
@Injectable()
export class AttemptRecorder implements OnModuleDestroy {
  private readonly merger = new AttemptMerger();
  private readonly reads = new AttemptMerger(READ_TALLIES_MAX, NEW_READ_INTERVAL_MS);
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

  /** Like `record`, from a budget of its own. */
  recordRead(origin: Origin, attempt: Attempt): void {
    this.reads.add(origin, attempt, performance.now());
  }

  onModuleDestroy(): void {
    clearInterval(this.timer);
  }

  private async writeDue(): Promise<void> {
    if (this.writing) return;
    this.writing = true;
    try {
      for (const merger of [this.merger, this.reads]) {
        const due = merger.due(performance.now());
        while (due.length > 0) {
          const batch = due.splice(0, ENTRIES_PER_WRITE);
          await this.write(batch, SYSTEM_ORIGIN);
          merger.written(batch, performance.now());
        }
      }
    } catch {
      // They stay due. If the outcome was unknown, an attempt may be counted twice, which beats losing it.
    } finally {
      this.writing = false;
    }
  }
}
