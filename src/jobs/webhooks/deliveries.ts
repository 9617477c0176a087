import { Injectable, Logger } from '@nestjs/common';
import type { Transaction, TreeView } from '#tree';
import { SYSTEM_ORIGIN } from '../../core/znode-store.js';
import { AuditRecorder } from '../../history/audit-recorder.js';
import { JobDesk, type NextRun } from '../job-desk.js';
import { addJobs, jobsIn, saveJob, type Job } from '../job.js';
import { appendToLog, type LogEntry } from './delivery-log.js';
import { laneOf } from './events.js';
import { judge } from './retry-policy.js';
import { DELIVERY_KIND, SendOutcome, type SignedRequest } from './send.js';
import { signatureHeaders } from './signing.js';
import { auditTarget, isoTime, requireWebhook, saveWebhook, type Webhook } from './webhook.js';
import type { DeliveryView, WebhookEvent } from './webhooks.schemas.js';

/** How many deliveries a webhook has in the tree. The rest of its backlog is history that its cursor has not reached. */
export const PENDING_MAX = 256;
const ATTEMPTS_KEPT = 3;

export interface Message {
  readonly id: string;
  readonly event: WebhookEvent;
}

/** The payload of a job that delivers one event to one webhook. */
export type Delivery = Message & Pick<DeliveryView, 'time' | 'attemptCount' | 'attempts'>;

export const messageId = ({ id }: Webhook, series: string, number: number): string => `msg_${id}_${series}_${number}`;

export const pendingOf = (tree: TreeView, webhook: Webhook): Job<Delivery>[] => jobsIn(tree, webhook.id);

const dueNow = (transaction: Transaction, webhook: Webhook): number | null =>
  webhook.paused ? null : transaction.timeMs;

export function queueDeliveries(transaction: Transaction, webhook: Webhook, messages: readonly Message[]): void {
  const time = isoTime(transaction.timeMs);
  const drafts = messages.map(({ id, event }) => ({
    kind: DELIVERY_KIND,
    group: webhook.id,
    lane: laneOf(event),
    dueAtMs: dueNow(transaction, webhook),
    payload: { id, event, time, attemptCount: 0, attempts: [] } satisfies Delivery,
  }));
  addJobs(transaction, drafts);
}

/** Gives deliveries a fresh count of attempts, at once or, if the webhook is paused, when it is resumed. */
export function restart(transaction: Transaction, webhook: Webhook, jobs = pendingOf(transaction, webhook)): void {
  for (const job of jobs) {
    saveJob(transaction, {
      ...job,
      dueAtMs: dueNow(transaction, webhook),
      payload: { ...job.payload, attemptCount: 0 },
    });
  }
}

export function logEnd(
  transaction: Transaction,
  webhook: Webhook,
  delivery: Delivery,
  state: LogEntry['state'],
  detail: string | null = null,
): void {
  appendToLog(transaction, webhook.id, { ...delivery, state, time: isoTime(transaction.timeMs), detail });
}

function prepare(tree: TreeView, job: Job<Delivery>): SignedRequest {
  const { url, secrets, timeoutMs } = requireWebhook(tree, job.group);
  const body = JSON.stringify(job.payload.event);
  const signature = signatureHeaders(secrets, job.payload.id, body, Date.now());
  return { url, body, timeoutMs, headers: { 'content-type': 'application/json', 'user-agent': 'Zabra', ...signature } };
}

/** The kind of job that delivers an event. A second run sends the same `webhook-id`, by which receivers drop it. */
@Injectable()
export class Deliveries {
  private readonly logger = new Logger('jobs');

  constructor(
    desk: JobDesk,
    private readonly audit: AuditRecorder,
  ) {
    desk.define<Delivery, SendOutcome>(DELIVERY_KIND, {
      outcome: SendOutcome,
      prepare,
      settle: this.settle.bind(this),
    });
  }

  /** Pauses a webhook on Zabra's own account. Its deliveries and its cursors stay. */
  suspend(transaction: Transaction, webhook: Webhook, because: string): void {
    if (webhook.paused) return;
    const paused = { ...webhook, paused: true, pausedBecause: because };
    saveWebhook(transaction, paused);
    restart(transaction, paused);
    this.audit.record(transaction, SYSTEM_ORIGIN, {
      action: 'webhook.pause',
      target: auditTarget(webhook),
      detail: because,
    });
    this.logger.warn(`Pausing the webhook ${webhook.id}. ${because}.`);
  }

  private settle(transaction: Transaction, job: Job<Delivery>, outcome: SendOutcome): NextRun<Delivery> | null {
    const { timeMs } = transaction;
    const { status, error, durationMs } = outcome;
    const payload = {
      ...job.payload,
      attemptCount: job.payload.attemptCount + 1,
      attempts: [...job.payload.attempts, { time: isoTime(timeMs), status, error, durationMs }].slice(-ATTEMPTS_KEPT),
    };
    const before = requireWebhook(transaction, job.group);
    const verdict = judge(before, payload.attemptCount, outcome, timeMs);
    const webhook = {
      ...before,
      failingSinceMs: verdict.next === 'delivered' ? null : (before.failingSinceMs ?? timeMs),
    };
    if (webhook.failingSinceMs !== before.failingSinceMs) saveWebhook(transaction, webhook);

    switch (verdict.next) {
      case 'retry':
        return { payload, dueAtMs: webhook.paused ? null : timeMs + verdict.waitMs };
      case 'pause':
        this.suspend(transaction, webhook, verdict.because);
        return { payload, dueAtMs: null };
      default:
        logEnd(transaction, webhook, payload, verdict.next);
        return null;
    }
  }
}
