import { Logger } from '@nestjs/common';

const QUIET_MS = 30_000;

/** Warns of a failure that repeats until its cause is mended, without flooding the log. */
export class TroubleLog {
  private readonly logger = new Logger('jobs');
  private quietUntilMs = 0;

  constructor(private readonly consequence: string) {}

  readonly report = (error: unknown): void => {
    if (performance.now() < this.quietUntilMs) return;
    this.quietUntilMs = performance.now() + QUIET_MS;
    const { message, code } = error as NodeJS.ErrnoException;
    this.logger.warn(`${this.consequence}: ${message || code}`);
  };
}
