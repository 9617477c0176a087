import { createHash, type Hash } from 'node:crypto';
import { deserialize, serialize } from 'node:v8';
import { PRIVATE_ROOT, type Transaction } from '#tree';
import { Problem } from './problem.js';
import type { Committed, Origin } from './znode-store.js';

const ROOT = `${PRIVATE_ROOT}/idempotency`;
const ANSWERS_MAX = 100_000;
const KEPT_MS = 24 * 3600_000;

interface Answer extends Committed<unknown> {
  readonly request: string;
}

const answerPath = (key: string): string => `${ROOT}/answers/${key}`;
const orderPath = (position: number): string => `${ROOT}/order/${position}`;

/**
 * Runs a command once for each actor and `Idempotency-Key`, and gives a repeat the first answer. The answer is stored
 * in the command's own transaction, so it survives exactly when the change does.
 */
export function runOnce(
  transaction: Transaction,
  [name, input, origin]: readonly [string, unknown, Origin],
  run: () => unknown,
): Committed<unknown> {
  if (origin.idempotencyKey === undefined) return { result: run(), revision: transaction.zxid };
  const key = digest([origin.actor, origin.idempotencyKey, name]);
  // This is stored and the key is not, so as a salt it keeps a value that later proves secret from being guessed.
  const request = digest([origin.idempotencyKey, origin.requestDigest ?? input]);
  const stored = transaction.get(answerPath(key));
  const answer = stored ? (deserialize(stored.data) as Answer) : { request, result: run(), revision: transaction.zxid };
  if (answer.request !== request) {
    throw new Problem('unprocessable', 'This Idempotency-Key was already used, for a different request.');
  }
  if (!stored) remember(transaction, key, answer);
  return { result: answer.result, revision: answer.revision };
}

/** Each new answer forgets up to two old ones, so no sweep is needed. */
function remember(transaction: Transaction, key: string, answer: Answer): void {
  const [oldest, next] = JSON.parse(transaction.get(ROOT)?.data.toString() ?? '[0,0]') as [number, number];
  let first = oldest;
  for (; first < next && first < oldest + 2; first++) {
    const entry = transaction.get(orderPath(first))!;
    if (next - first < ANSWERS_MAX && transaction.timeMs - entry.createdAtMs < KEPT_MS) break;
    transaction.remove(answerPath(entry.data.toString()));
    transaction.remove(orderPath(first));
  }
  transaction.put(ROOT, Buffer.from(JSON.stringify([first, next + 1])));
  transaction.put(orderPath(next), Buffer.from(key));
  transaction.put(answerPath(key), serialize(answer));
}

function digest(value: unknown): string {
  return feed(createHash('sha256'), value).digest('base64url');
}

/** Equal values give equal bytes, which `serialize` does not promise. */
function feed(hash: Hash, value: unknown): Hash {
  if (value instanceof Uint8Array) return hash.update(`bytes ${value.length} `).update(value);
  if (typeof value !== 'object' || value === null) return hash.update(`${JSON.stringify(value)} `);
  hash.update('{');
  for (const [name, member] of Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
    feed(feed(hash, name), member);
  return hash.update('}');
}
