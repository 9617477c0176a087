import { Redis, type RedisOptions } from 'ioredis';

const RECONNECT_MS = 500;

/** Reconnects for as long as it is open. */
export function connectRedis(url: string, options: RedisOptions): Redis {
  return new Redis(url, { retryStrategy: () => RECONNECT_MS, keepAlive: 10_000, ...options });
}
