import { randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { Transaction, TreeView } from '#tree';
import { requireNamespace } from '../../config/namespace-records.js';
import { Problem } from '../../core/problem.js';
import { ZnodeStore, type Command, type CommandOptions, type Origin } from '../../core/znode-store.js';
import { AuditRecorder, type AuditDraft } from '../../history/audit-recorder.js';
import { countJobs, removeGroup, removeJob } from '../job.js';
import { removeSubtree } from '../stored.js';
import { logEnd, messageId, PENDING_MAX, pendingOf, queueDeliveries, restart, type Message } from './deliveries.js';
import { readLog } from './delivery-log.js';
import { sourcesOf, SOURCES } from './events.js';
import { newSecret } from './signing.js';
import {
  auditedValue,
  auditTarget,
  isoTime,
  requireWebhook,
  saveWebhook,
  webhookPath,
  WEBHOOKS_ROOT,
  type Webhook,
} from './webhook.js';
import type { EventType, NewWebhook, Rotation, WebhookChange } from './webhooks.schemas.js';

const WEBHOOKS_MAX = 100;
/** Tests and redeliveries find room even when events have taken all of theirs. */
const PENDING_BY_HAND_MAX = 2 * PENDING_MAX;

/** A source that is new to a webhook starts at the present. */
const cursorsFor = (tree: TreeView, events: EventType[], kept: Webhook['cursors']): Webhook['cursors'] =>
  Object.fromEntries(sourcesOf(events).map((name) => [name, kept[name] ?? SOURCES[name].head(tree)]));

function queueByHand(transaction: Transaction, webhook: Webhook, message: Message): void {
  if (countJobs(transaction, webhook.id) >= PENDING_BY_HAND_MAX) {
    throw new Problem('throttled', `This webhook has ${PENDING_BY_HAND_MAX} pending deliveries, which is the limit`);
  }
  queueDeliveries(transaction, webhook, [message]);
}

/** Each action's audit entry, but for its name and target. */
type Action<Input> = (transaction: Transaction, webhook: Webhook, input: Input, origin: Origin) => Partial<AuditDraft>;

type OnWebhook<Input> = Command<{ readonly id: string; readonly input: Input }, void>;

const change: Action<WebhookChange> = (transaction, before, input, { actor }) => {
  const next = { ...before, ...input };
  const moved = next.url !== before.url;
  const afresh = moved || next.paused !== before.paused;
  const after: Webhook = {
    ...next,
    owner: actor,
    pausedBecause: next.paused ? before.pausedBecause : null,
    failingSinceMs: afresh ? null : before.failingSinceMs,
    cursors: cursorsFor(transaction, next.events, before.cursors),
  };
  saveWebhook(transaction, after);
  if (afresh) restart(transaction, after);
  return { before: auditedValue(before), after: auditedValue(after), detail: moved ? 'The URL changed' : undefined };
};

const remove: Action<null> = (transaction, webhook) => {
  removeGroup(transaction, webhook.id);
  removeSubtree(transaction, webhookPath(webhook.id));
  return { before: auditedValue(webhook) };
};

const rotate: Action<Rotation> = (transaction, webhook, { graceSeconds }) => {
  const previous = { secret: webhook.secrets.current, untilMs: transaction.timeMs + graceSeconds * 1000 };
  const secrets = { current: newSecret(), revision: transaction.zxid, ...(graceSeconds > 0 && { previous }) };
  saveWebhook(transaction, { ...webhook, secrets });
  return { detail: `The old secret signs for another ${graceSeconds} s` };
};

const test: Action<null> = (transaction, webhook, _input, { actor }) => {
  const id = messageId(webhook, 'test', transaction.zxid);
  const data = { webhook: webhook.id, actor };
  queueByHand(transaction, webhook, {
    id,
    event: { type: 'webhook.test', timestamp: isoTime(transaction.timeMs), data },
  });
  return { detail: id };
};

const redeliver: Action<string> = (transaction, webhook, id) => {
  const pending = pendingOf(transaction, webhook).filter(({ payload }) => payload.id === id);
  if (pending.length > 0) restart(transaction, webhook, pending);
  else {
    const event = readLog(transaction, webhook.id).find((entry) => entry.id === id)?.event;
    if (!event) throw new Problem('not-found', `The delivery log holds no event with the id "${id}"`);
    queueByHand(transaction, webhook, { id, event });
  }
  return { detail: id };
};

const giveUp: Action<string> = (transaction, webhook, id, { actor }) => {
  const job = pendingOf(transaction, webhook).find(({ payload }) => payload.id === id);
  if (!job) throw new Problem('not-found', `No delivery with the id "${id}" is pending`);
  removeJob(transaction, job);
  logEnd(transaction, webhook, job.payload, 'failed', `Given up by ${actor}`);
  return { detail: id };
};

/** Every change that people make to a webhook, each with its audit entry. */
@Injectable()
export class WebhookCommands {
  readonly create: Command<NewWebhook, string>;
  readonly change: OnWebhook<WebhookChange>;
  readonly remove: OnWebhook<null>;
  readonly rotate: OnWebhook<Rotation>;
  readonly test: OnWebhook<null>;
  readonly redeliver: OnWebhook<string>;
  readonly giveUp: OnWebhook<string>;

  constructor(
    private readonly store: ZnodeStore,
    private readonly audit: AuditRecorder,
  ) {
    this.create = store.command('webhook.create', (transaction, input, origin) => this.add(transaction, input, origin));
    this.change = this.audited('webhook.change', change);
    this.remove = this.audited('webhook.delete', remove, { essential: true });
    this.rotate = this.audited('webhook.rotate', rotate);
    this.test = this.audited('webhook.test', test);
    this.redeliver = this.audited('webhook.redeliver', redeliver);
    this.giveUp = this.audited('webhook.abandon', giveUp);
  }

  private audited<Input>(action: string, act: Action<Input>, options?: CommandOptions<unknown>): OnWebhook<Input> {
    return this.store.command<{ id: string; input: Input }, void>(
      action,
      (transaction, { id, input }, origin) => {
        const webhook = requireWebhook(transaction, id);
        const facts = act(transaction, webhook, input, origin);
        this.audit.record(transaction, origin, { ...facts, action, target: auditTarget(webhook) });
      },
      options,
    );
  }

  private add(transaction: Transaction, settings: NewWebhook, origin: Origin): string {
    if (settings.namespace !== null) requireNamespace(transaction, settings.namespace);
    if (transaction.children(WEBHOOKS_ROOT).length >= WEBHOOKS_MAX) {
      throw new Problem('conflict', `The cluster has ${WEBHOOKS_MAX} webhooks, which is the limit`);
    }
    const webhook: Webhook = {
      ...settings,
      id: randomBytes(8).toString('hex'),
      owner: origin.actor,
      createdAtMs: transaction.timeMs,
      secrets: { current: newSecret(), revision: transaction.zxid },
      pausedBecause: null,
      failingSinceMs: null,
      cursors: cursorsFor(transaction, settings.events, {}),
    };
    saveWebhook(transaction, webhook);
    const entry = { action: 'webhook.create', target: auditTarget(webhook), after: auditedValue(webhook) };
    this.audit.record(transaction, origin, entry);
    return webhook.id;
  }
}
