// How a result or a Problem crosses from one member to another.
import { deserialize, serialize } from 'node:v8';
import { Logger } from '@nestjs/common';
import { ZnodeError } from '#protocol';
import { Problem, type ProblemKind } from './problem.js';

type Outcome = { value: unknown } | { problem: [ProblemKind, string, Problem['extra']] };

const logger = new Logger('Store');

export const packValue = (value: unknown): Buffer => serialize({ value });

/** Anything but a refusal is a bug: it is logged where it happened, and the caller learns only that. */
export function packFailure(error: unknown): Buffer {
  if (error instanceof Problem) return serialize({ problem: [error.kind, error.message, error.extra] });
  if (error instanceof ZnodeError) return packFailure(new Problem('conflict', `The tree cannot hold ${error.message}`));
  logger.error(error);
  return packFailure(new Problem('internal', "The request failed on another member; see that member's log."));
}

export function unpack<Value>(bytes: Buffer): Value {
  const outcome = deserialize(bytes) as Outcome;
  if ('problem' in outcome) throw new Problem(...outcome.problem);
  return outcome.value as Value;
}
