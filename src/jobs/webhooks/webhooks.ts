import { Injectable } from '@nestjs/common';
import type { Zxid } from '#base';
import type { Caller } from '../../auth/index.js';
import { Problem } from '../../core/problem.js';
import { ZnodeStore } from '../../core/znode-store.js';
import { guardedHost } from '../outbound/guard.js';
import { messageId, pendingOf } from './deliveries.js';
import { readLog } from './delivery-log.js';
import { WebhookCommands } from './webhook-commands.js';
import {
  allWebhooks,
  findWebhook,
  isoTime,
  permissionsFor,
  requireWebhook,
  scopeOf,
  viewOf,
  type Subscription,
  type Webhook,
} from './webhook.js';
import type {
  DeliveryList,
  DeliveryQuery,
  DeliveryView,
  NewWebhook,
  Queued,
  Rotation,
  WebhookChange,
  WebhookList,
  WebhookView,
  WebhookWithSecret,
} from './webhooks.schemas.js';

function authorize(caller: Caller, subscription: Subscription): void {
  for (const permission of permissionsFor(subscription)) caller.require(permission, scopeOf(subscription));
}

/** Tells at once of an address that every call would refuse. A name is checked when it is called. */
function checkUrl(url: string): void {
  try {
    guardedHost(new URL(url).hostname);
  } catch (refusal) {
    throw new Problem('invalid', `url: ${(refusal as Error).message}`);
  }
}

/** What callers do with webhooks, once they are known to be allowed to read the events. */
@Injectable()
export class Webhooks {
  constructor(
    private readonly store: ZnodeStore,
    private readonly commands: WebhookCommands,
  ) {}

  list(caller: Caller): WebhookList {
    const visible = allWebhooks(this.store.tree)
      .filter((webhook) => permissionsFor(webhook).every((permission) => caller.may(permission, scopeOf(webhook))))
      .sort((a, b) => a.createdAtMs - b.createdAtMs || a.id.localeCompare(b.id));
    return { webhooks: visible.map((webhook) => viewOf(this.store.tree, webhook)) };
  }

  get(caller: Caller, id: string): WebhookView {
    return viewOf(this.store.tree, this.open(caller, id));
  }

  deliveries(caller: Caller, id: string, { state, limit }: DeliveryQuery): DeliveryList {
    const { tree } = this.store;
    const pending = pendingOf(tree, this.open(caller, id)).map(({ payload, dueAtMs }): DeliveryView => {
      return { ...payload, state: 'pending', nextAttemptAt: dueAtMs === null ? null : isoTime(dueAtMs), detail: null };
    });
    const all = [...pending.reverse(), ...readLog(tree, id).map((entry) => ({ ...entry, nextAttemptAt: null }))];
    return { deliveries: all.filter((delivery) => state === undefined || delivery.state === state).slice(0, limit) };
  }

  async create(caller: Caller, settings: NewWebhook): Promise<WebhookWithSecret> {
    authorize(caller, settings);
    checkUrl(settings.url);
    const { result: id, revision } = await this.commands.create(settings, caller.origin);
    return this.withSecret(id, revision);
  }

  async change(caller: Caller, id: string, input: WebhookChange): Promise<WebhookView> {
    authorize(caller, { ...this.open(caller, id), ...input });
    if (input.url !== undefined) checkUrl(input.url);
    await this.commands.change({ id, input }, caller.origin);
    return viewOf(this.store.tree, requireWebhook(this.store.tree, id));
  }

  async remove(caller: Caller, id: string): Promise<void> {
    // For one that is gone the leader answers, because only it can tell a repeat of the request that deleted it.
    await this.store.confirm();
    if (findWebhook(this.store.tree, id)) this.open(caller, id);
    await this.commands.remove({ id, input: null }, caller.origin);
  }

  async rotate(caller: Caller, id: string, input: Rotation): Promise<WebhookWithSecret> {
    this.open(caller, id);
    return this.withSecret(id, (await this.commands.rotate({ id, input }, caller.origin)).revision);
  }

  async test(caller: Caller, id: string): Promise<Queued> {
    const webhook = this.open(caller, id);
    const { revision } = await this.commands.test({ id, input: null }, caller.origin);
    return { id: messageId(webhook, 'test', revision) };
  }

  async redeliver(caller: Caller, id: string, delivery: string): Promise<Queued> {
    this.open(caller, id);
    await this.commands.redeliver({ id, input: delivery }, caller.origin);
    return { id: delivery };
  }

  async giveUp(caller: Caller, id: string, delivery: string): Promise<void> {
    this.open(caller, id);
    await this.commands.giveUp({ id, input: delivery }, caller.origin);
  }

  private open(caller: Caller, id: string): Webhook {
    const webhook = requireWebhook(this.store.tree, id);
    authorize(caller, webhook);
    return webhook;
  }

  /** A request that is repeated under its Idempotency-Key must not show a secret that a later one made. */
  private withSecret(id: string, revision: Zxid): WebhookWithSecret {
    const webhook = requireWebhook(this.store.tree, id);
    if (webhook.secrets.revision !== revision) throw new Problem('conflict', 'The secret has been rotated since');
    return { ...viewOf(this.store.tree, webhook), secret: webhook.secrets.current };
  }
}
