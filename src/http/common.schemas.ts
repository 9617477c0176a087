import { z } from 'zod';

export const Revision = z.string().describe('The transaction in the log, as a decimal number');

/** A query parameter that needs no value, as in `?stale`. */
export const isFlagSet = (value: unknown): boolean => value !== undefined && value !== 'false' && value !== '0';

export const ReadQuery = z.strictObject({
  stale: z.string().optional().describe("Answer from this member's own copy, with or without a quorum"),
});

export const WriteQuery = z.strictObject({
  reason: z.string().optional().describe('Why; kept in the audit history'),
});

export const WriteHeaders = z.object({
  'Idempotency-Key': z.string().optional().describe("A repeat of the request gets the first one's answer"),
});

export const Written = z.object({ revision: Revision });
export type Written = z.infer<typeof Written>;
