import type { History } from './history.js';
import type { ZabHost } from './host.js';

/** One stint as leader or follower. It ends at the first fault, and the member goes back to the election. */
export abstract class Role {
  ended = false;
  /** The state machine has been told to serve. */
  serving = false;
  private work: Promise<void> = Promise.resolve();

  constructor(
    readonly host: ZabHost,
    readonly history: History,
    private readonly onEnd: (reason: string) => void,
  ) {}

  abstract start(): void;
  abstract tick(elapsedMs: number): void;
  /** More of the log is durable. */
  abstract logged(): void;
  protected abstract release(): void;

  end(reason: string): void {
    if (this.ended) return;
    this.ended = true;
    this.release();
    if (this.serving) this.host.machine.stop();
    this.onEnd(reason);
  }

  /** Resolves when the disk work that this role began is over. The next role must not start before. */
  settled(): Promise<void> {
    return this.work;
  }

  /** Runs disk work after the work before it, then `next` unless the role has ended. */
  protected afterDisk(step: () => Promise<void>, next?: () => void): void {
    this.work = this.work
      .then(step)
      .then(() => (this.ended ? undefined : next?.()))
      .catch((error: unknown) => this.host.fatal(error));
  }
}
