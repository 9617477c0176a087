import { deserialize, serialize } from 'node:v8';
import { invariant } from '#base';
import type { Transaction } from '#tree';
import { runOnce } from './idempotency.js';
import type { LeaderRequests } from './leader-requests.js';
import { packFailure, packValue, unpack } from './outcome.js';
import { Problem } from './problem.js';
import type { Command, CommandHandler, CommandOptions, Committed, Origin } from './znode-store.js';

type Call = readonly [name: string, input: unknown, origin: Origin];

interface Definition {
  readonly handler: CommandHandler<never, unknown>;
  readonly isEssential: (input: never) => boolean;
}

/** The features' writes: sent from any member, and run on the leader. */
export class Commands {
  readonly checks: ((origin: Origin) => void)[] = [];
  private readonly definitions = new Map<string, Definition>();

  constructor(
    private readonly requests: LeaderRequests,
    private readonly refusal: () => string | null,
  ) {}

  define<Input, Result>(
    name: string,
    handler: CommandHandler<Input, Result>,
    { essential = false }: CommandOptions<Input> = {},
  ): Command<Input, Result> {
    invariant(!this.definitions.has(name), `one command is named ${name}`);
    const isEssential = typeof essential === 'function' ? essential : () => essential;
    this.definitions.set(name, { handler, isEssential });
    return async (input, origin) => {
      if (!isEssential(input)) this.requireRoom(origin);
      return unpack<Committed<Result>>(await this.requests.write(serialize([name, input, origin] satisfies Call)));
    };
  }

  execute(bytes: Buffer, run: (fill: (transaction: Transaction) => void) => void): Buffer {
    try {
      const call = deserialize(bytes) as Call;
      const [name, input, sender] = call;
      const definition = this.definitions.get(name);
      if (!definition) throw new Problem('unavailable', `The leader runs a release that does not know "${name}".`);
      const { handler, isEssential } = definition;
      const origin = isEssential(input as never) ? { ...sender, essential: true } : sender;
      if (!origin.essential) this.requireRoom(origin);
      for (const check of this.checks) check(origin);
      let result!: Buffer;
      run((transaction) => {
        result = packValue(runOnce(transaction, call, () => handler(transaction, input as never, origin)));
      });
      return result;
    } catch (error) {
      return packFailure(error);
    }
  }

  /** The cluster's own work goes on, since it includes the trimming that frees room. */
  private requireRoom({ door }: Origin): void {
    const refusal = this.refusal();
    if (refusal !== null && door !== 'system') throw new Problem('out-of-space', `Writes are refused: ${refusal}.`);
  }
}
