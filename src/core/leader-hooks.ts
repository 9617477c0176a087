import { ErrorCode, ZnodeError } from '#protocol';
import type { Caller, Change, PlanHook, Transaction } from '#tree';
import { Problem } from './problem.js';
import { SYSTEM_ORIGIN, type LeaderHook, type Origin } from './znode-store.js';

/** Lets features amend, or refuse, the transactions that no command made. */
export class LeaderHooks implements PlanHook {
  readonly hooks: LeaderHook[] = [];

  covers(path: string): boolean {
    for (const hook of this.hooks) if (hook.covers(path)) return true;
    return false;
  }

  rewrite(transaction: Transaction, path: string, data: Buffer): Buffer | null {
    let rewritten: Buffer | null = null;
    for (const hook of this.hooks) {
      if (hook.covers(path)) rewritten = hook.rewrite?.(transaction, path, rewritten ?? data) ?? rewritten;
    }
    return rewritten;
  }

  amend(transaction: Transaction, changes: readonly Change[], caller: Caller | null): void {
    const origin: Origin = caller
      ? { actor: caller.principal.name, door: 'zookeeper', address: caller.address }
      : SYSTEM_ORIGIN;
    try {
      for (const hook of this.hooks) {
        const covered = changes.filter(({ path }) => hook.covers(path));
        if (covered.length > 0) hook.amend(transaction, covered, origin);
      }
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      const code = error.kind === 'throttled' ? ErrorCode.Throttled : ErrorCode.BadArguments;
      throw new ZnodeError(code, changes[0]?.path ?? '/', error.message);
    }
  }
}
