import { existsSync, readFileSync } from 'node:fs';

const LIMITS = '/proc/self/limits';
/** Where the system does not tell: what macOS gives Node. */
const ASSUMED_LIMIT = 10_240;

/** How many files and sockets this process may have open. Node raises it to the hard limit when it starts. */
export const descriptorLimit = (): number =>
  existsSync(LIMITS) ? Number(/Max open files\s+(\d+)/.exec(readFileSync(LIMITS, 'utf8'))?.[1]) : ASSUMED_LIMIT;

/**
 * One listener's share of the descriptors. The shares add up to less than 1, because a log that cannot open its next
 * file stops the process.
 */
export const connectionBudget = (share: number): number => Math.floor(descriptorLimit() * share);
