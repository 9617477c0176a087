import { setTimeout as sleep } from 'node:timers/promises';

/**
 * Polls until `condition` neither throws nor returns false or null, and returns its result. It may hold `expect`
 * calls: at the deadline, the last failure is thrown.
 */
export async function eventually<Result>(
  condition: () => Result | Promise<Result>,
  timeoutMs = 60_000,
): Promise<Exclude<Result, false | null>> {
  const deadline = performance.now() + timeoutMs;
  for (let pauseMs = 10; ; pauseMs = Math.min(pauseMs * 1.5, 100)) {
    let failure: unknown;
    try {
      const result = await condition();
      if (result !== false && result !== null) return result as Exclude<Result, false | null>;
    } catch (error) {
      failure = error;
    }
    if (performance.now() > deadline) throw failure ?? new Error(`Not true within ${timeoutMs} ms: ${condition}`);
    await sleep(pauseMs);
  }
}
