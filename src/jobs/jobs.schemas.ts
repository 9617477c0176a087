import { z } from 'zod';

/** Workers ask for many runs in one request. This many outcomes fit in a body. */
export const BATCH_RUNS_MAX = 32;

const Run = z.string().regex(/^[\w-]+\.\d+\.\d+$/, 'must name a run of a job');

export const Task = z.object({ kind: z.string(), input: z.unknown() });
export type Task = z.infer<typeof Task>;

export const Claims = z.strictObject({ runs: z.array(Run).max(BATCH_RUNS_MAX) });
export type Claims = z.infer<typeof Claims>;

export const Tasks = z.object({ tasks: z.array(Task.nullable().describe('Null if the run is over or held back')) });
export type Tasks = z.infer<typeof Tasks>;

export const Results = z.strictObject({
  results: z.array(z.strictObject({ run: Run, outcome: z.unknown() })).max(BATCH_RUNS_MAX),
});
export type Results = z.infer<typeof Results>;

export const JobsStatus = z.object({
  queue: z.string().nullable().describe('The name of the BullMQ queue; null if the leader runs the jobs itself'),
  pending: z.int().describe('Jobs in the tree'),
});
export type JobsStatus = z.infer<typeof JobsStatus>;
