import { randomBytes } from 'node:crypto';
import { Logger } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { TICK_MS, type Environment, type Log } from '#replica';
import type { Settings } from '../settings/settings.js';
import { PeerNetwork } from './network/peer-network.js';

const REPEAT_AFTER_MS = 30_000;
const RANDOM_POOL_BYTES = 4096;

/** An uncaught error is logged and ends the process. */
export function fatal(error: unknown): void {
  process.nextTick(() => {
    throw error;
  });
}

export function realEnvironment(settings: Settings): Environment {
  const log = quietLog();
  return {
    log,
    fatal,
    network: new PeerNetwork(settings, log, fatal),
    clock: { nowMs: Date.now, defer: (task) => void setImmediate(task) },
    randomBytes: pooledRandomBytes(),
  };
}

/** Ticks keep pace with a busy process, but a stall is not made up for: nothing could be heard during it. */
export function startTicking(tick: () => void): () => void {
  let tickedUpToMs = performance.now();
  const timer = setInterval(() => {
    const nowMs = performance.now();
    tickedUpToMs = Math.max(tickedUpToMs, nowMs - 2.5 * TICK_MS);
    for (; tickedUpToMs + TICK_MS <= nowMs; tickedUpToMs += TICK_MS) tick();
  }, TICK_MS / 2);
  return () => clearInterval(timer);
}

/** A client or peer that keeps knocking must not fill the log. */
function quietLog(): Log {
  const logger = new Logger('Store');
  const said = new LRUCache<string, true>({ max: 256, ttl: REPEAT_AFTER_MS });
  return {
    info: (message) => logger.log(message),
    warn(message) {
      if (said.has(message)) return;
      said.set(message, true);
      logger.warn(message);
    },
  };
}

/** One call into OpenSSL for each session would cost more than the rest of opening it. */
function pooledRandomBytes(): (count: number) => Buffer {
  let pool = Buffer.alloc(0);
  return (count) => {
    if (pool.length < count) pool = randomBytes(Math.max(count, RANDOM_POOL_BYTES));
    const bytes = pool.subarray(0, count);
    pool = pool.subarray(count);
    return bytes;
  };
}
