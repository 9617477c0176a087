import { Logger } from '@nestjs/common';

const RETRY_MS = 1000;

/** Background work that runs when asked, never twice at once, and again after a failure. */
export class Chore {
  private state: 'idle' | 'running' | 'asked-again' | 'stopped' = 'idle';
  private failure: string | null = null;

  constructor(
    private readonly name: string,
    private readonly work: () => Promise<void>,
    private readonly logger = new Logger('history'),
  ) {}

  /** Long work should end early once this is true. */
  get isStopped(): boolean {
    return this.state === 'stopped';
  }

  /** Safe to call on the apply path: the work starts later. */
  ask(): void {
    if (this.state === 'running') this.state = 'asked-again';
    if (this.state !== 'idle') return;
    this.state = 'running';
    setImmediate(() => void this.run());
  }

  stop(): void {
    this.state = 'stopped';
  }

  private async run(): Promise<void> {
    if (this.isStopped) return;
    this.state = 'running';
    try {
      await this.work();
      this.failure = null;
    } catch (error) {
      const { message } = error as Error;
      if (message !== this.failure && !this.isStopped) this.logger.warn(`${this.name} will be tried again: ${message}`);
      this.failure = message;
      setTimeout(() => void this.run(), RETRY_MS).unref();
      return;
    }
    if (this.state === 'running') this.state = 'idle';
    else setImmediate(() => void this.run());
  }
}
