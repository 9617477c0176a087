import type { SendOutcome } from './send.js';
import type { Webhook } from './webhook.js';

const FIRST_WAIT_MS = 1000;
const WAIT_MAX_MS = 10 * 60_000;
const FAILING_HOURS_MAX = 24;
const ATTEMPTS_BEFORE_PAUSE_MIN = 20;
const GONE = 410;

export type Verdict =
  | { readonly next: 'delivered' }
  | { readonly next: 'failed' }
  | { readonly next: 'retry'; readonly waitMs: number }
  | { readonly next: 'pause'; readonly because: string };

/**
 * What follows a delivery's latest attempt. The default `maxAttempts` outlasts a day, so a dead endpoint is paused with
 * its events kept, and only an event that a working endpoint keeps refusing is given up.
 */
export function judge(
  { maxAttempts, failingSinceMs }: Pick<Webhook, 'maxAttempts' | 'failingSinceMs'>,
  attemptCount: number,
  { status, retryAfterMs }: Pick<SendOutcome, 'status' | 'retryAfterMs'>,
  nowMs: number,
): Verdict {
  if (status !== null && status >= 200 && status < 300) return { next: 'delivered' };
  if (status === GONE) return { next: 'pause', because: 'The endpoint answered 410 Gone' };
  if (attemptCount >= maxAttempts) return { next: 'failed' };
  // A delivery with few attempts says little: the failure before it may be an old one, with no event since.
  if (attemptCount >= ATTEMPTS_BEFORE_PAUSE_MIN && nowMs - (failingSinceMs ?? nowMs) >= FAILING_HOURS_MAX * 3_600_000) {
    return { next: 'pause', because: `The endpoint has accepted nothing for ${FAILING_HOURS_MAX} hours` };
  }
  // The jitter keeps deliveries that failed together from coming back together.
  const backoffMs = Math.min(FIRST_WAIT_MS * 2 ** (attemptCount - 1), WAIT_MAX_MS) * (1 - Math.random() / 5);
  return { next: 'retry', waitMs: Math.round(Math.min(Math.max(backoffMs, retryAfterMs), WAIT_MAX_MS)) };
}
