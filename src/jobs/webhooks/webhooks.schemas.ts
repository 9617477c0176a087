import { z } from 'zod';

export const EventType = z.enum([
  'config.published',
  'config.deleted',
  'instance.joined',
  'instance.changed',
  'instance.left',
]);
export type EventType = z.infer<typeof EventType>;

export const WebhookEvent = z.object({
  type: z.enum([...EventType.options, 'webhook.test']),
  timestamp: z.iso.datetime(),
  data: z.record(z.string(), z.union([z.string(), z.number(), z.null()])),
});
export type WebhookEvent = z.infer<typeof WebhookEvent>;

const fields = {
  url: z.url({ protocol: /^https?$/, normalize: true, error: 'must be an http:// or https:// URL' }).max(2048),
  description: z.string().max(500),
  prefix: z.string().max(1024).describe('Only keys and services whose name starts with this text'),
  events: z
    .array(EventType)
    .min(1)
    .transform((types) => [...new Set(types)]),
  timeoutMs: z.int().min(100).max(30_000).describe('For one attempt'),
  maxAttempts: z.int().min(1).max(1000).describe('After that many, a delivery is logged as failed'),
  paused: z.boolean(),
};

const Namespace = z
  .string()
  .max(255)
  .regex(/^[^/]+$/, 'must be the name of a namespace')
  .nullable()
  .describe('Null for all namespaces');

export const WebhookId = z.string().regex(/^\w{1,64}$/, 'must be the id of a webhook');

export const NewWebhook = z.strictObject({
  url: fields.url,
  namespace: Namespace.default(null),
  description: fields.description.default(''),
  prefix: fields.prefix.default(''),
  events: fields.events.default(EventType.options),
  timeoutMs: fields.timeoutMs.default(15_000),
  maxAttempts: fields.maxAttempts.default(200),
  paused: fields.paused.default(false),
});
export type NewWebhook = z.infer<typeof NewWebhook>;

export const WebhookChange = z.strictObject(fields).partial();
export type WebhookChange = z.infer<typeof WebhookChange>;

export const Rotation = z
  .strictObject({
    graceSeconds: z
      .int()
      .min(0)
      .max(7 * 86_400)
      .default(86_400)
      .describe('How long the old secret signs as well'),
  })
  .prefault({});
export type Rotation = z.infer<typeof Rotation>;

export const WebhookView = z.object({
  id: z.string(),
  namespace: Namespace,
  ...fields,
  url: z.string(),
  events: z.array(EventType),
  pausedBecause: z.string().nullable().describe('Set if Zabra paused it'),
  owner: z.string().describe('Who changed it last. It runs for as long as this account may read its events'),
  createdAt: z.iso.datetime(),
  failingSince: z.iso.datetime().nullable().describe('The first failed attempt since the last good one'),
  pending: z.int().describe('Deliveries under way; further events wait in history'),
});
export type WebhookView = z.infer<typeof WebhookView>;

export const WebhookWithSecret = WebhookView.extend({ secret: z.string().describe('Shown only here') });
export type WebhookWithSecret = z.infer<typeof WebhookWithSecret>;

export const WebhookList = z.object({ webhooks: z.array(WebhookView) });
export type WebhookList = z.infer<typeof WebhookList>;

export const Attempt = z.object({
  time: z.iso.datetime(),
  status: z.int().nullable().describe('Null if there was no answer'),
  error: z.string().nullable(),
  durationMs: z.int(),
});
export type Attempt = z.infer<typeof Attempt>;

export const DeliveryView = z.object({
  id: z.string().describe('The `webhook-id` header'),
  state: z.enum(['pending', 'delivered', 'failed', 'missed']),
  time: z.iso.datetime().describe('When it was queued, or for all but a pending one when it ended'),
  event: WebhookEvent.nullable().describe('Null for missed events'),
  attemptCount: z.int(),
  attempts: z.array(Attempt).describe('The last few, oldest first'),
  nextAttemptAt: z.iso.datetime().nullable(),
  detail: z.string().nullable(),
});
export type DeliveryView = z.infer<typeof DeliveryView>;

export const DeliveryQuery = z.object({
  state: DeliveryView.shape.state.optional(),
  limit: z.coerce.number().int().min(1).max(1000).default(100),
});
export type DeliveryQuery = z.infer<typeof DeliveryQuery>;

export const DeliveryList = z.object({
  deliveries: z.array(DeliveryView).describe('Pending ones, then the log; each newest first'),
});
export type DeliveryList = z.infer<typeof DeliveryList>;

export const Queued = z.object({ id: DeliveryView.shape.id });
export type Queued = z.infer<typeof Queued>;
