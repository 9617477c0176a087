import { z } from 'zod';

const Stream = z.enum(['audit', 'timeline']);

export const Fault = z.object({
  stream: Stream,
  sequence: z.string(),
  problem: z.string(),
});
export type Fault = z.infer<typeof Fault>;

export const LostRange = z.object({ stream: Stream, first: z.string(), last: z.string() });
export type LostRange = z.infer<typeof LostRange>;

export const LossReport = z.object({ lost: z.array(LostRange) });
export type LossReport = z.infer<typeof LossReport>;

export const MemberVerdict = z.object({
  id: z.int(),
  faults: z.array(Fault).describe('The first bad record of each stream'),
  unchecked: z.string().nullable().describe('Why the member could not be checked to the end'),
});
export type MemberVerdict = z.infer<typeof MemberVerdict>;

export const Verdict = z.object({
  sound: z.boolean().describe('Every member was checked, and none has a fault'),
  head: z.object({ sequence: z.string(), hash: z.string() }),
  trimmedThrough: z.string(),
  lost: z.array(LostRange).describe('Ranges whose loss an administrator has accepted'),
  members: z.array(MemberVerdict),
});
export type Verdict = z.infer<typeof Verdict>;
