import { setImmediate as nextTurn } from 'node:timers/promises';
import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import type { Change, TreeView } from '#tree';
import { clusterIdOf } from '../auth/index.js';
import { ZnodeStore } from '../core/znode-store.js';
import { Settings } from '../settings/settings.js';
import { JobDesk } from './job-desk.js';
import { countJobs, JOBS_ROOT, jobsIn, type Job } from './job.js';
import type { JobsStatus } from './jobs.schemas.js';
import { WhileLeading } from './leadership.js';
import { LocalRunner } from './local-runner.js';
import type { Runner } from './run.js';
import { Schedule } from './schedule.js';
import { decodeStored } from './stored.js';
import { TroubleLog } from './trouble-log.js';

/** How late a job may start, and how soon a run that was dropped on the way is offered again. */
const TICK_MS = 250;
const TICKS_BETWEEN_OFFERS = 4;
/** Starting a run takes the thread that runs consensus, so many are spread over turns of the event loop. */
const STARTS_PER_TURN_MAX = 16;

const groupOf = (path: string): string => path.slice(JOBS_ROOT.length + 1).replace(/\/.*/, '');

/** One leader's hold on the jobs. It keeps nothing that the next leader cannot read from the tree. */
class Term {
  private readonly schedule = new Schedule();
  private readonly unread: Set<string>;
  private readonly timer = setInterval(() => this.tick(), TICK_MS).unref();
  private readonly trouble = new TroubleLog('Jobs are not being run');
  private runner: Runner | null = null;
  private ticks = 0;
  private busy = false;
  private stopped = false;

  constructor(
    private readonly tree: TreeView,
    private readonly openRunner: () => Runner,
  ) {
    this.unread = new Set(tree.children(JOBS_ROOT));
  }

  changed({ path, before, after }: Change): void {
    if (this.unread.has(groupOf(path))) return;
    // A group's own node is empty.
    if (after?.length) this.schedule.put(decodeStored<Job>(after), Date.now());
    else if (before?.length) this.schedule.remove(decodeStored<Job>(before));
    this.wake();
  }

  stop(): void {
    this.stopped = true;
    clearInterval(this.timer);
    this.runner?.close();
  }

  private tick(): void {
    if (++this.ticks % TICKS_BETWEEN_OFFERS === 0) this.runner?.offer([...this.schedule.running]);
    this.wake();
  }

  private wake(): void {
    if (this.busy) return;
    this.busy = true;
    void this.dispatch()
      .catch(this.trouble.report)
      .finally(() => (this.busy = false));
  }

  private async dispatch(): Promise<void> {
    for (;;) {
      await nextTurn();
      if (this.stopped) return;
      const [group] = this.unread;
      if (group !== undefined) {
        for (const job of jobsIn(this.tree, group)) this.schedule.put(job, Date.now());
        this.unread.delete(group);
      }
      const ids = this.schedule.start(Date.now(), STARTS_PER_TURN_MAX);
      if (ids.length === 0 && this.unread.size === 0) return;
      this.runner ??= this.openRunner();
      this.runner.offer(ids);
    }
  }
}

/** On the leader, starts the jobs that are due: in this process, or with `redisUrl` through BullMQ. */
@Injectable()
export class Dispatcher implements OnModuleInit, OnModuleDestroy {
  private readonly leading: WhileLeading<Term>;
  private openRunner: () => Runner;

  constructor(
    private readonly store: ZnodeStore,
    private readonly settings: Settings,
    desk: JobDesk,
  ) {
    this.openRunner = () => new LocalRunner(desk);
    this.leading = new WhileLeading(store, () => new Term(store.tree, () => this.openRunner()));
    store.listen({
      prefixes: [`${JOBS_ROOT}/`],
      committed: ({ changes }) => changes.forEach((change) => this.leading.term?.changed(change)),
    });
  }

  /** Loading BullMQ takes over 100 ms, so it happens before consensus starts, and only if it is needed. */
  async onModuleInit(): Promise<void> {
    const { redisUrl } = this.settings;
    if (redisUrl === null) return;
    const { QueueRunner } = await import('./redis/queue-runner.js');
    this.openRunner = () => new QueueRunner(redisUrl, this.queueName());
  }

  status(): JobsStatus {
    const { tree } = this.store;
    const pending = tree.children(JOBS_ROOT).reduce((sum, group) => sum + countJobs(tree, group), 0);
    return { queue: this.settings.redisUrl === null ? null : this.queueName(), pending };
  }

  onModuleDestroy(): void {
    this.leading.close();
  }

  /** Clusters may share a Redis. */
  private queueName(): string {
    return `zabra-${clusterIdOf(this.store.tree)}`;
  }
}
