import { z } from 'zod';

export const Task = z.object({ kind: z.string(), input: z.unknown() });
export type Task = z.infer<typeof Task>;

export const Claim = z.object({ task: Task.nullable().describe('Null if the run is over or held back') });
export type Claim = z.infer<typeof Claim>;

export const RunResult = z.strictObject({ outcome: z.unknown() });
export type RunResult = z.infer<typeof RunResult>;

export const JobsStatus = z.object({
  queue: z.string().nullable().describe('The name of the BullMQ queue; null if the leader runs the jobs itself'),
  pending: z.int().describe('Jobs in the tree'),
});
export type JobsStatus = z.infer<typeof JobsStatus>;
