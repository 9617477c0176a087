import type { Zxid } from '#base';
import type { PlanHook, Transaction, TreeObserver } from '#tree';
import type { Gatekeeper } from './options.js';

/** What is built on a replica. Commands, results and questions are opaque bytes here. */
export interface Application {
  readonly gatekeeper: Gatekeeper;
  /** If it throws a `ZnodeError`, the client's write is refused with that code. */
  readonly hook: PlanHook;
  readonly observer: Pick<TreeObserver, 'covers' | 'changed' | 'noted'>;
  /** Why this member must not store more, or null. */
  readonly refusal: string | null;
  /** One transaction has been applied, and the observer has heard all of it. */
  applied(zxid: Zxid, timeMs: number): void;
  /** The tree was replaced by a snapshot's. */
  reset(): void;
  /** Resolves once the application no longer needs the log that it has been shown so far. */
  flush(): Promise<void>;
  /** On the leader: carries out a command by calling `run` at most once, and returns its result. Never throws. */
  execute(command: Buffer, run: (fill: (transaction: Transaction) => void) => void): Buffer;
  /** Answers another member's question. Never rejects. */
  answer(question: Buffer): Promise<Buffer>;
  /** The role, the leader or the membership has changed. */
  statusChanged(): void;
  /** The answer to a four-letter word, or null if there is no such word. */
  fourLetterWord(word: string, address: string): string | null;
}
