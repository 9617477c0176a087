import type { RunId } from './job.js';
import { run, type Desk, type Runner } from './run.js';
import { TroubleLog } from './trouble-log.js';

/** Runs jobs in the leader's own process. */
export class LocalRunner implements Runner {
  private readonly running = new Set<RunId>();
  private readonly closing = new AbortController();
  private readonly trouble = new TroubleLog('A job did not finish and will run again');

  constructor(private readonly desk: Desk) {}

  offer(ids: readonly RunId[]): void {
    for (const id of ids) {
      if (this.running.has(id)) continue;
      this.running.add(id);
      void run(this.desk, id, this.closing.signal)
        .catch(this.trouble.report)
        .finally(() => this.running.delete(id));
    }
  }

  close(): void {
    this.closing.abort();
  }
}
