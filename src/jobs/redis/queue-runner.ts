import { Queue } from 'bullmq';
import type { Redis } from 'ioredis';
import type { RunId } from '../job.js';
import type { Runner } from '../run.js';
import { TroubleLog } from '../trouble-log.js';
import { connectRedis } from './connection.js';

/** A Redis that is silent for this long with commands waiting is reconnected, which also empties the send queue. */
const SILENCE_MAX_MS = 5000;

/**
 * Hands runs to workers. Redis gets their ids and nothing else, and BullMQ ignores an id that it still has, so
 * offering a run again costs nothing when all is well and restores it when Redis has forgotten.
 */
export class QueueRunner implements Runner {
  private readonly trouble = new TroubleLog('Jobs wait until Redis is back');
  private readonly redis: Redis;
  private readonly queue: Queue;

  constructor(url: string, name: string) {
    this.redis = connectRedis(url, {
      enableOfflineQueue: false,
      maxRetriesPerRequest: 0,
      socketTimeout: SILENCE_MAX_MS,
    });
    // With nothing to ask Redis first, the queue cannot be left half made by a Redis that is down.
    this.queue = new Queue(name, {
      connection: this.redis,
      skipWaitingForReady: true,
      skipVersionCheck: true,
      skipMetasUpdate: true,
      defaultJobOptions: { removeOnComplete: true, removeOnFail: true },
    });
    this.queue.on('error', this.trouble.report);
  }

  offer(ids: readonly RunId[]): void {
    if (ids.length === 0 || this.redis.status !== 'ready') return;
    this.queue.addBulk(ids.map((jobId) => ({ name: 'run', data: {}, opts: { jobId } }))).catch(this.trouble.report);
  }

  close(): void {
    this.redis.disconnect();
  }
}
