import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { Problem } from '../../core/problem.js';
import type { PasswordWork } from './password-worker.js';

export const WAITING_MAX = 16;
export const WAITING_PER_ACCOUNT_MAX = 2;
const IDLE_MS = 30_000;

/** Whether the one who asks has proved anything yet. Strangers wait behind all others, and cannot fill their line. */
export type Asker = 'known' | 'stranger';

interface Waiter {
  readonly account: string | undefined;
  readonly proceed: () => void;
}

/** Runs scrypt on one thread of its own. Node's own scrypt would queue in libuv's pool, ahead of the log's fsync. */
@Injectable()
export class PasswordHasher implements OnModuleDestroy {
  private readonly waiting: Record<Asker, Waiter[]> = { known: [], stranger: [] };
  private busy = false;
  private worker: Worker | null = null;
  private idleTimer: NodeJS.Timeout | undefined;

  hash(password: string): Promise<string> {
    return this.run({ password }, 'known') as Promise<string>;
  }

  /** Each line has only a few places for one `account`, so that its holder cannot fill either. */
  verify(password: string, hash: string | null, asker: Asker, account: string): Promise<boolean> {
    return this.run({ password, hash }, asker, account) as Promise<boolean>;
  }

  onModuleDestroy(): void {
    this.stopWorker();
  }

  private async run(work: PasswordWork, asker: Asker, account?: string): Promise<unknown> {
    const line = this.waiting[asker];
    const own = account === undefined ? [] : line.filter((waiter) => waiter.account === account);
    if (line.length >= WAITING_MAX || own.length >= WAITING_PER_ACCOUNT_MAX) {
      throw new Problem('throttled', 'Too many passwords are waiting to be checked', { retryAfterSeconds: 2 });
    }
    if (this.busy) await new Promise<void>((proceed) => line.push({ account, proceed }));
    this.busy = true;
    clearTimeout(this.idleTimer);
    try {
      this.worker ??= new Worker(new URL(import.meta.resolve('#dist/bundle/password-worker.js')));
      this.worker.postMessage(work);
      return (await once(this.worker, 'message'))[0];
    } catch (error) {
      this.stopWorker();
      throw error;
    } finally {
      this.handOver();
    }
  }

  private handOver(): void {
    const next = this.waiting.known.shift() ?? this.waiting.stranger.shift();
    if (next) return next.proceed();
    this.busy = false;
    this.idleTimer = setTimeout(() => this.stopWorker(), IDLE_MS).unref();
  }

  private stopWorker(): void {
    clearTimeout(this.idleTimer);
    void this.worker?.terminate();
    this.worker = null;
  }
}
