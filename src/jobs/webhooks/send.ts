import { z } from 'zod';
import { call } from '../outbound/call.js';

export const DELIVERY_KIND = 'webhook-delivery';

const ERROR_LENGTH_MAX = 200;

/** Signed by a member, so that the secret never reaches a worker. */
export interface SignedRequest {
  readonly url: string;
  readonly headers: Record<string, string>;
  readonly body: string;
  readonly timeoutMs: number;
}

export const SendOutcome = z.strictObject({
  status: z.int().nullable(),
  error: z.string().max(ERROR_LENGTH_MAX).nullable(),
  durationMs: z.int().nonnegative(),
  retryAfterMs: z.int().nonnegative(),
});
export type SendOutcome = z.infer<typeof SendOutcome>;

/** The header holds seconds or a date. */
function retryAfterMs(header = ''): number {
  const waitMs = /^\d{1,9}$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return waitMs > 0 ? waitMs : 0;
}

export async function sendDelivery(request: SignedRequest): Promise<SendOutcome> {
  const startMs = performance.now();
  const result = await call({ method: 'POST', ...request }).then(
    ({ status, headers }) => ({ status, error: null, retryAfterMs: retryAfterMs(headers['retry-after']) }),
    ({ message }: Error) => ({ status: null, error: message.slice(0, ERROR_LENGTH_MAX), retryAfterMs: 0 }),
  );
  return { ...result, durationMs: Math.round(performance.now() - startMs) };
}
