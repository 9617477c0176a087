import { PRIVATE_ROOT, type Transaction, type TreeView } from '#tree';
import type { Permission, Target } from '../../auth/index.js';
import { Problem } from '../../core/problem.js';
import type { AuditDraft } from '../../history/audit-recorder.js';
import { countJobs } from '../job.js';
import { readStored, writeStored } from '../stored.js';
import { sourcesOf, SOURCES, type SourceName } from './events.js';
import type { Secrets } from './signing.js';
import type { NewWebhook, WebhookView } from './webhooks.schemas.js';

export const WEBHOOKS_ROOT = `${PRIVATE_ROOT}/webhooks`;

export interface Webhook extends NewWebhook {
  /** Also the group of its jobs. */
  readonly id: string;
  readonly owner: string;
  readonly createdAtMs: number;
  readonly secrets: Secrets;
  readonly pausedBecause: string | null;
  readonly failingSinceMs: number | null;
  /** For each source that it listens to, the last record that was queued or passed over. */
  readonly cursors: Partial<Record<SourceName, number>>;
}

export const webhookPath = (id: string): string => `${WEBHOOKS_ROOT}/${id}`;

export const findWebhook = (tree: TreeView, id: string): Webhook | undefined => readStored(tree, webhookPath(id));

export function requireWebhook(tree: TreeView, id: string): Webhook {
  const webhook = findWebhook(tree, id);
  if (!webhook) throw new Problem('not-found', `There is no webhook "${id}"`);
  return webhook;
}

export const allWebhooks = (tree: TreeView): Webhook[] =>
  tree.children(WEBHOOKS_ROOT).flatMap((id) => findWebhook(tree, id) ?? []);

export const saveWebhook = (transaction: Transaction, webhook: Webhook): void =>
  writeStored(transaction, webhookPath(webhook.id), webhook);

export const isoTime = (timeMs: number): string => new Date(timeMs).toISOString();

export type Subscription = Pick<NewWebhook, 'namespace' | 'events'>;

export const scopeOf = ({ namespace }: Subscription): Target => ({ namespace: namespace ?? undefined });

/** What it takes, on the webhook's scope, to see it, change it or own it. */
export const permissionsFor = ({ events }: Subscription): Permission[] => [
  'webhooks:manage',
  ...sourcesOf(events).map((name) => SOURCES[name].permission),
];

function settingsOf(webhook: Webhook): NewWebhook & Pick<Webhook, 'id' | 'owner' | 'pausedBecause'> {
  const { id, url, description, namespace, prefix, events, timeoutMs, maxAttempts, paused, pausedBecause, owner } =
    webhook;
  return { id, url, description, namespace, prefix, events, timeoutMs, maxAttempts, paused, pausedBecause, owner };
}

export function viewOf(tree: TreeView, webhook: Webhook): WebhookView {
  return {
    ...settingsOf(webhook),
    createdAt: isoTime(webhook.createdAtMs),
    failingSince: webhook.failingSinceMs === null ? null : isoTime(webhook.failingSinceMs),
    pending: countJobs(tree, webhook.id),
  };
}

/** The rest of a URL is often a credential, and more people read the audit than manage webhooks. */
export const auditedValue = (webhook: Webhook): object => ({
  ...settingsOf(webhook),
  url: new URL(webhook.url).origin,
});

export const auditTarget = ({ id, namespace }: Webhook): AuditDraft['target'] => ({
  kind: namespace === null ? 'cluster' : 'namespace',
  namespace,
  name: `webhooks/${id}`,
});
