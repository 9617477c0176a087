import { setTimeout as sleep } from 'node:timers/promises';
import { Problem } from '../core/problem.js';
import type { Proposal } from './edits.js';

const SMALL_EDITS_MAX = 100;
const SMALL_BYTES_MAX = 1024 * 1024;
const WAITING_MAX = 32;
/** Time for other work, between one large change and the next. */
const GAP_MS = 10;

export const isLarge = (proposal: Proposal): boolean =>
  'edits' in proposal &&
  (proposal.edits.length > SMALL_EDITS_MAX ||
    proposal.edits.reduce((bytes, { value }) => bytes + (value?.length ?? 0), 0) > SMALL_BYTES_MAX);

/** The leader plans all that arrives in one turn without a pause, so a member sends large changes one at a time. */
export class LargeChanges {
  private last: Promise<unknown> = Promise.resolve();
  private waiting = 0;

  send<Result>(change: () => Promise<Result>): Promise<Result> {
    if (this.waiting === WAITING_MAX) {
      throw new Problem('throttled', `${WAITING_MAX} large changes are already waiting`, { retryAfterSeconds: 1 });
    }
    this.waiting++;
    const sent = this.last.then(change).finally(() => this.waiting--);
    this.last = sent.catch(() => {}).then(() => sleep(GAP_MS));
    return sent;
  }
}
