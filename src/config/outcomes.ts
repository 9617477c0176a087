// How a route that changes config reads its options and answers.
import { applyDecorators } from '@nestjs/common';
import { ApiAcceptedResponse, ApiOkResponse } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import type { ZodType } from 'zod';
import { isFlagSet } from '../http/common.schemas.js';
import { Outcome, type ReleaseQuery } from './config.schemas.js';
import type { ReleaseOptions } from './edits.js';

export const releaseOptionsOf = ({ dryRun, draft, at }: ReleaseQuery): ReleaseOptions => ({
  dryRun: isFlagSet(dryRun),
  draft: isFlagSet(draft),
  atMs: at === undefined ? undefined : Date.parse(at),
});

/** A change that clients do not see yet is 202, so that it cannot be taken for a published one. */
export function answer<Answer extends Pick<Outcome, 'release'>>(reply: FastifyReply, outcome: Answer): Answer {
  reply.code(outcome.release === undefined ? 200 : 202);
  return outcome;
}

export const ApiOutcome = (done: ZodType = Outcome): MethodDecorator =>
  applyDecorators(
    ApiOkResponse({ standardSchema: done }),
    ApiAcceptedResponse({ standardSchema: Outcome, description: 'Held for approval, or until its time' }),
  );
