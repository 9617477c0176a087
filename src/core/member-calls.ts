import { deserialize, serialize } from 'node:v8';
import { invariant } from '#base';
import type { Replica } from '#replica';
import { packFailure, packValue, unpack } from './outcome.js';
import { Problem } from './problem.js';

const MESSAGE_BYTES_MAX = 16 << 20;

function bounded(message: Buffer): Buffer {
  if (message.length <= MESSAGE_BYTES_MAX) return message;
  throw new Problem('too-large', `A message between members may hold at most ${MESSAGE_BYTES_MAX >> 20} MiB.`);
}

/** Questions that features ask of other members, outside the log. */
export class MemberCalls {
  private readonly handlers = new Map<string, (input: never) => unknown>();

  constructor(private readonly replica: Replica) {}

  define<Input, Result>(
    name: string,
    handler: (input: Input) => Result | Promise<Result>,
  ): (memberId: number, input: Input) => Promise<Result> {
    invariant(!this.handlers.has(name), `one member call is named ${name}`);
    this.handlers.set(name, handler);
    return async (memberId, input) => {
      if (memberId === this.replica.options.id) return handler(input);
      const question = bounded(serialize([name, input]));
      const answer = await new Promise<Buffer | null>((resolve) => this.replica.ask(memberId, question, resolve));
      if (!answer) throw new Problem('unavailable', `Member ${memberId} does not answer.`);
      return unpack<Result>(answer);
    };
  }

  async answer(question: Buffer): Promise<Buffer> {
    try {
      const [name, input] = deserialize(question) as [string, never];
      const handler = this.handlers.get(name);
      if (!handler) throw new Problem('unavailable', `That member runs a release that does not know "${name}".`);
      return bounded(packValue(await handler(input)));
    } catch (error) {
      return packFailure(error);
    }
  }
}
