import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import type { Transaction } from '#tree';
import { Accounts } from '../../auth/accounts.js';
import { LOCAL } from '../../auth/records.js';
import { SYSTEM_ORIGIN, ZnodeStore, type Command } from '../../core/znode-store.js';
import { History, type Following } from '../../history/history.js';
import { countJobs } from '../job.js';
import { WhileLeading } from '../leadership.js';
import { TroubleLog } from '../trouble-log.js';
import { Deliveries, messageId, PENDING_MAX, queueDeliveries } from './deliveries.js';
import { appendToLog } from './delivery-log.js';
import { matches, sourcesOf, SOURCES, type Occurrence, type SourceName } from './events.js';
import {
  allWebhooks,
  findWebhook,
  isoTime,
  permissionsFor,
  saveWebhook,
  scopeOf,
  WEBHOOKS_ROOT,
  type Webhook,
} from './webhook.js';

/** History is read only when a whole page would fit, so a page is never read for the sake of a few free places. */
const PAGE_RECORDS = PENDING_MAX / 2;
const TICK_MS = 1000;
/** Under a stream of changes, events are gathered for this long instead of being queued one by one. */
const GATHER_MS = 10;

/** One step of a webhook's cursor. */
interface Advance {
  readonly id: string;
  readonly source: SourceName;
  /** The step counts only if the cursor is still here. */
  readonly from: number;
  readonly page: Following<Occurrence>;
}

/** How far the leader has looked beyond a cursor and found nothing. Saving that at every record would double the log. */
interface Lookahead {
  readonly from: number;
  readonly reached: number;
}

/** On the leader, moves each webhook's cursors over history and queues a delivery for each event that it wants. */
@Injectable()
export class Collector implements OnModuleDestroy {
  private readonly leading: WhileLeading<{ stop(): void }>;
  private readonly advance: Command<Advance, void>;
  private readonly pauseUnowned: Command<string, void>;
  private readonly trouble = new TroubleLog('Events wait for their webhooks');
  private readonly lookaheads = new Map<string, Lookahead>();
  private roundWanted = false;
  private saveWanted = false;
  private busy = false;

  constructor(
    private readonly store: ZnodeStore,
    private readonly history: History,
    private readonly accounts: Accounts,
    private readonly deliveries: Deliveries,
  ) {
    this.advance = store.command('webhooks.advance', (transaction, step) => this.takeStep(transaction, step));
    this.pauseUnowned = store.command('webhooks.pause-unowned', (transaction, id) => void this.live(transaction, id));
    this.leading = new WhileLeading(store, () => {
      const timer = setInterval(() => this.tick(), TICK_MS).unref();
      return { stop: () => clearInterval(timer) };
    });
    history.onAppend(() => this.wake());
    store.listen({ prefixes: [WEBHOOKS_ROOT], committed: () => this.wake() });
  }

  onModuleDestroy(): void {
    this.leading.close();
  }

  private tick(): void {
    this.saveWanted = true;
    this.wake();
  }

  private wake(): void {
    this.roundWanted = true;
    if (this.busy || !this.leading.term || !this.store.tree.get(WEBHOOKS_ROOT)?.childCount) return;
    this.busy = true;
    void this.collect()
      .catch(this.trouble.report)
      .finally(() => (this.busy = false));
  }

  private async collect(): Promise<void> {
    await nextTurn();
    while (this.roundWanted && this.leading.term) {
      const save = this.saveWanted;
      this.roundWanted = this.saveWanted = false;
      await this.round(save);
      await sleep(GATHER_MS);
    }
  }

  /** Gives each webhook one page of each source. Webhooks at the same place share the page. */
  private async round(save: boolean): Promise<void> {
    const { tree } = this.store;
    const pages = new Map<string, Following<Occurrence>>();
    const writes: Promise<unknown>[] = [];
    const write = (pending: Promise<unknown>): number => writes.push(pending.catch(this.trouble.report));

    for (const webhook of allWebhooks(tree).filter(({ paused }) => !paused)) {
      const { id } = webhook;
      if (!this.ownerMayRead(webhook)) write(this.pauseUnowned(id, SYSTEM_ORIGIN));
      for (const source of sourcesOf(webhook.events)) {
        if (countJobs(tree, id) + PAGE_RECORDS > PENDING_MAX) break;
        const key = `${id}/${source}`;
        const from = webhook.cursors[source] ?? 0;
        const lookahead = this.lookaheads.get(key);
        const at = lookahead?.from === from ? lookahead.reached : from;
        const head = SOURCES[source].head(tree);

        let page = pages.get(`${source}/${at}`) ?? { items: [], cursor: at, missed: 0 };
        if (page.cursor === at && at < head) page = await SOURCES[source].after(this.history, at, PAGE_RECORDS);
        pages.set(`${source}/${at}`, page);
        if (page.cursor > at && page.cursor < head) this.roundWanted = true;
        if (page.cursor === from) continue;

        if (save || page.missed > 0 || page.items.some((item) => matches(webhook, item))) {
          write(this.advance({ id, source, from, page }, SYSTEM_ORIGIN));
          await nextTurn();
        } else this.lookaheads.set(key, { from, reached: page.cursor });
      }
    }
    await Promise.all(writes);
    if (save) this.lookaheads.clear();
  }

  private ownerMayRead(webhook: Webhook): boolean {
    const { owner } = webhook;
    return (
      owner === LOCAL || permissionsFor(webhook).every((needed) => this.accounts.may(owner, needed, scopeOf(webhook)))
    );
  }

  /** The webhook, if it is to get events. Pauses it if its owner may no longer read them. */
  private live(transaction: Transaction, id: string): Webhook | undefined {
    const webhook = findWebhook(transaction, id);
    if (!webhook || webhook.paused) return undefined;
    if (this.ownerMayRead(webhook)) return webhook;
    this.deliveries.suspend(transaction, webhook, `Its owner, ${webhook.owner}, may no longer manage it`);
    return undefined;
  }

  /** The cursor and the jobs move in one transaction, so each event is queued exactly once. */
  private takeStep(transaction: Transaction, { id, source, from, page }: Advance): void {
    const webhook = this.live(transaction, id);
    if (!webhook || webhook.cursors[source] !== from) return;
    const messages = page.items
      .filter((item) => matches(webhook, item))
      .map(({ sequence, event }) => ({ id: messageId(webhook, source, sequence), event }));
    if (countJobs(transaction, id) + messages.length > PENDING_MAX) return;

    saveWebhook(transaction, { ...webhook, cursors: { ...webhook.cursors, [source]: page.cursor } });
    queueDeliveries(transaction, webhook, messages);
    if (page.missed === 0) return;
    appendToLog(transaction, id, {
      id: messageId(webhook, `missed_${source}`, from),
      state: 'missed',
      time: isoTime(transaction.timeMs),
      event: null,
      attemptCount: 0,
      attempts: [],
      detail: `Retention removed ${page.missed} records of the ${source} before this webhook reached them. Any events among them were not delivered.`,
    });
  }
}
