import { setTimeout as delay } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { ZnodeStore, type CommandHandler, type CommandOptions, type Origin } from '../../core/znode-store.js';

/** A member that takes longer is cut off or stalled: it serves only stale reads until it has caught up. */
const CATCH_UP_MS = 1000;

export type AccessCommand<Input, Result> = (input: Input, origin: Origin) => Promise<Result>;

/**
 * Commands that answer only once every member in reach has applied them. Streams, stale reads and the ZooKeeper port
 * consult only their own member, and so a change has reached them too by then.
 */
@Injectable()
export class AccessCommands {
  private readonly catchUp: (memberId: number, input: null) => Promise<void>;

  constructor(private readonly store: ZnodeStore) {
    this.catchUp = store.memberCall('access.catch-up', () => store.confirm());
  }

  /** Essential unless it says otherwise: access can always be taken back. */
  define<Input, Result>(
    name: string,
    handler: CommandHandler<Input, Result>,
    options: CommandOptions<Input> = { essential: true },
  ): AccessCommand<Input, Result> {
    const command = this.store.command(name, handler, options);
    return async (input, origin) => {
      const { result } = await command(input, origin);
      const { members, memberId } = this.store.status;
      const others = members.filter(({ id }) => id !== memberId).map(({ id }) => this.catchUp(id, null));
      await Promise.race([Promise.allSettled(others), delay(CATCH_UP_MS, null, { ref: false })]);
      return result;
    };
  }
}

/** For input with a fresh salt or secret, which makes a retry a different command. */
export const withoutIdempotency = (origin: Origin): Origin => ({ ...origin, idempotencyKey: undefined });
