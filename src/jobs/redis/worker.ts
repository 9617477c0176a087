import { once } from 'node:events';
import { Logger } from '@nestjs/common';
import { Worker } from 'bullmq';
import { despiteOutages, run } from '../run.js';
import { RUNS_MAX } from '../schedule.js';
import { TroubleLog } from '../trouble-log.js';
import { connectRedis } from './connection.js';
import type { MemberClient } from './member-client.js';

/** More than the leader ever starts at once, so that calls which hang hold up no others even with one worker. */
const CONCURRENCY = 2 * RUNS_MAX;
/** With the interval of the check, how long the runs of a killed worker wait for another. */
const LOCK_MS = 4000;
const STALLED_CHECK_MS = 1000;

/** Runs the cluster's jobs until `stopped`, and resolves once those under way have ended. */
export async function work(members: MemberClient, redisUrl: string, stopped: AbortSignal): Promise<void> {
  const waiting = new TroubleLog('Waiting for the cluster');
  const { queue } = await despiteOutages(() => members.status(), stopped, waiting.report);
  if (queue === null) throw new Error('The cluster runs its jobs itself. Set redisUrl on every member to use workers.');

  const failures = new TroubleLog('A job did not finish and will run again');
  const running = new Set<Promise<void>>();
  const worker = new Worker(
    queue,
    ({ id = '' }) => {
      // The tree, not BullMQ, knows what is left to do: the leader offers a run again until it has a result.
      const done: Promise<void> = run(members, id, stopped)
        .catch(failures.report)
        .finally(() => running.delete(done));
      running.add(done);
      return done;
    },
    {
      connection: connectRedis(redisUrl, { maxRetriesPerRequest: null }),
      concurrency: CONCURRENCY,
      lockDuration: LOCK_MS,
      stalledInterval: STALLED_CHECK_MS,
      runRetryDelay: STALLED_CHECK_MS,
    },
  );
  worker.on('error', new TroubleLog('Trouble with Redis').report);
  worker.on('ready', () => new Logger('jobs').log(`The worker is taking jobs from the queue ${queue}`));

  if (!stopped.aborted) await once(stopped, 'abort');
  // Closing waits for Redis, which may be down. Only the runs are worth waiting for.
  worker.close().catch(failures.report);
  await Promise.all(running);
}
