import type { Replica, Uplink } from '#replica';
import type { SessionId } from '#tree';
import { Problem } from './problem.js';

/** Long enough for an election, and a little under the 2 s that callers are promised. */
const QUORUM_WAIT_MS = 1800;

const noQuorum = (): Problem =>
  new Problem('unavailable', 'This member cannot reach a quorum. Try another member, or add ?stale to a read.');

const outcomeUnknown = (): Problem =>
  new Problem(
    'outcome-unknown',
    'The quorum was lost while the write was under way, so it may or may not have been applied. ' +
      'Read to find out, or repeat it with the same Idempotency-Key.',
  );

interface Wait {
  dueMs: number;
  /** Set while it waits for a leader. */
  retry: (() => void) | null;
  overdue(): void;
}

/** Turns the uplink's callbacks into promises that ride out a short election and fail promptly in a long one. */
export class LeaderRequests {
  private readonly waits = new Set<Wait>();

  constructor(private readonly replica: Replica) {}

  /** Resolves to whether `session`, which is renewed, still lives. */
  confirm(session?: SessionId): Promise<boolean> {
    return new Promise((resolve, reject) => {
      const wait = this.begin(() => reject(noQuorum()));
      const ask = (uplink: Uplink): void => {
        if (session !== undefined) uplink.touch(session);
        uplink.confirm((ended) => {
          if (!ended) return this.withLeader(wait, ask);
          this.waits.delete(wait);
          resolve(session === undefined || !ended.has(session));
        });
      };
      this.withLeader(wait, ask);
    });
  }

  write(command: Buffer): Promise<Buffer> {
    return new Promise((resolve, reject) => {
      const fail = (problem: Problem): void => {
        this.waits.delete(wait);
        reject(problem);
      };
      // A slow disk is waited for; a leader that no longer hears its quorum is not.
      const checkQuorum = (): void => {
        this.waits.add(wait);
        wait.dueMs = Infinity;
        const waitAgain = (): void => void (wait.dueMs = performance.now() + QUORUM_WAIT_MS);
        this.confirm().then(waitAgain, () => fail(outcomeUnknown()));
      };
      const wait = this.begin(() => (wait.retry ? reject(noQuorum()) : checkQuorum()));
      this.withLeader(wait, (uplink) => {
        if (uplink.isOverflowing)
          return fail(new Problem('throttled', 'Too many writes are waiting. Try again shortly.'));
        wait.dueMs = Math.min(wait.dueMs, performance.now() + 200);
        uplink.command(command, {
          answered: (_error, _reply, result) => {
            this.waits.delete(wait);
            resolve(result!);
          },
          abandoned: () => fail(outcomeUnknown()),
        });
      });
    });
  }

  leaderChanged(): void {
    if (this.replica.uplink) for (const { retry } of this.waits) retry?.();
  }

  tick(): void {
    const nowMs = performance.now();
    for (const wait of [...this.waits]) {
      if (wait.dueMs > nowMs) continue;
      this.waits.delete(wait);
      wait.overdue();
    }
  }

  private begin(overdue: () => void): Wait {
    const wait = { dueMs: performance.now() + QUORUM_WAIT_MS, retry: null, overdue };
    this.waits.add(wait);
    return wait;
  }

  private withLeader(wait: Wait, send: (uplink: Uplink) => void): void {
    const { uplink } = this.replica;
    wait.retry = uplink ? null : () => this.withLeader(wait, send);
    if (uplink) send(uplink);
  }
}
