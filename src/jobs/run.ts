import { setTimeout as sleep } from 'node:timers/promises';
import { RELEASE_KIND } from '../config/releases/job-kind.js';
import { Problem, PROBLEM_STATUS } from '../core/problem.js';
import type { RunId } from './job.js';
import type { Task } from './jobs.schemas.js';
import { DELIVERY_KIND, sendDelivery } from './webhooks/send.js';

/** Where a run gets its task and leaves its outcome: this member, or for a worker any member. */
export interface Desk {
  /** Null if there is nothing left to do. */
  claim(id: RunId): Promise<Task | null>;
  finish(id: RunId, outcome: unknown): Promise<void>;
}

/** Has runs done, in this process or by workers. */
export interface Runner {
  /** Never waits or throws. A run is offered again and again until it has a result, so an offer may be dropped. */
  offer(ids: readonly RunId[]): void;
  close(): void;
}

/** For each kind of job, the part that reaches outside. It needs no store, so the leader and workers share it. */
const PERFORMERS = new Map<string, (input: never) => Promise<unknown>>([
  [DELIVERY_KIND, sendDelivery],
  [RELEASE_KIND, () => Promise.resolve(null)],
]);

const OUTAGE_PAUSE_MS = 500;

const isOutage = (error: unknown): boolean =>
  error instanceof Problem && (error.kind === 'throttled' || PROBLEM_STATUS[error.kind] > PROBLEM_STATUS.internal);

/** Asks again for as long as the cluster cannot answer. */
export async function despiteOutages<Result>(
  ask: () => Promise<Result>,
  stopped: AbortSignal,
  report?: (error: unknown) => void,
): Promise<Result> {
  for (;;) {
    try {
      return await ask();
    } catch (error) {
      if (stopped.aborted || !isOutage(error)) throw error;
      report?.(error);
      await sleep(OUTAGE_PAUSE_MS);
    }
  }
}

export async function run(desk: Desk, id: RunId, stopped: AbortSignal): Promise<void> {
  const task = await desk.claim(id);
  if (!task) return;
  const perform = PERFORMERS.get(task.kind);
  if (!perform) throw new Error(`this version of Zabra knows no job of the kind "${task.kind}"`);
  const outcome = await perform(task.input as never);
  // Giving up here would repeat the work for as long as the cluster refuses writes.
  await despiteOutages(() => desk.finish(id, outcome), stopped);
}
