import { z } from 'zod';
import type { Caller } from '../auth/index.js';
import type { ConfigClient } from './releases/audience.js';

const LABELS_MAX = 16;

export const ClientId = z.string().min(1).max(255);

const Label = z
  .string()
  .max(128)
  .regex(/^[^=]+=/, 'must be name=value');

/** How a reader introduces itself. It is in the query, because an `EventSource` can set no header. */
export const ClientQuery = z.object({
  client: ClientId.optional().describe("The reader's own id, which should outlast its restarts"),
  label: z
    .preprocess((value) => (typeof value === 'string' ? [value] : value), z.array(Label).max(LABELS_MAX).default([]))
    .describe('`name=value`, for canaries to select by. May be repeated.'),
});
export type ClientQuery = z.infer<typeof ClientQuery>;

export function clientOf({ client, label }: ClientQuery, caller: Caller): ConfigClient {
  const labels = label.map((text) => [text.slice(0, text.indexOf('=')), text.slice(text.indexOf('=') + 1)] as const);
  return { id: client, address: caller.origin.address, labels: Object.fromEntries(labels) };
}
