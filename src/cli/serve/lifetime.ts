import type { LoggerService } from '@nestjs/common';
import { explain } from '../explain.js';

const SHUTDOWN_MS_MAX = 10_000;

/** A terminal's Ctrl-C reaches a whole process group and npm passes it on too, so `stop` runs only for the first. */
export function onStopRequest(stop: () => Promise<unknown>): () => void {
  let stopping = false;
  const request = (): void => {
    if (stopping) return;
    stopping = true;
    setTimeout(() => {
      console.error(`zabra: The shutdown did not finish within ${SHUTDOWN_MS_MAX / 1000} s.`);
      process.exit(1);
    }, SHUTDOWN_MS_MAX);
    void stop().then(() => process.exit());
  };
  process.on('SIGTERM', request).on('SIGINT', request);
  return request;
}

/** State that an unexpected error left behind cannot be trusted, so nothing is closed or written on the way out. */
export function exitOnUncaughtError(logger: LoggerService): void {
  process.on('uncaughtException', (error) => {
    const [summary, ...trace] = explain(error).split('\n');
    logger.error(`Stopping: ${summary}`, trace.join('\n') || undefined, 'Process');
    process.exit(1);
  });
}
