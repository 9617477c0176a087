import { z } from 'zod';
import { Revision, WriteQuery } from '../http/common.schemas.js';

export const MemberReport = z.object({
  id: z.int(),
  masterKeys: z.array(z.string()).describe('The ids of the keys in its `secretKeyFile`, oldest first'),
  problem: z.string().nullable().describe('Why it refuses secrets, or could not be asked'),
  erased: z.boolean().describe('Whether all that was erased so far is gone from its files'),
});
export type MemberReport = z.infer<typeof MemberReport>;

export const SecretsStatus = z.object({
  keys: z
    .object({
      masterKey: z.string().describe('The id of the key that wraps the data keys'),
      dataKey: z.int().describe('The number of the key that seals new values'),
      changedAt: z.iso.datetime(),
    })
    .nullable()
    .describe('Null until the first secret'),
  members: z.array(MemberReport),
});
export type SecretsStatus = z.infer<typeof SecretsStatus>;

export const MasterRotationQuery = WriteQuery.extend({
  force: z.string().optional().describe('Go ahead although some members lack the key or do not answer'),
});
export type MasterRotationQuery = z.infer<typeof MasterRotationQuery>;

export const ErasureQuery = WriteQuery.extend({
  version: z
    .union([z.literal('earlier'), z.coerce.number().int().min(1)], 'must be a version number, or `earlier`')
    .describe('A version number, or `earlier` for every version that is not live'),
});
export type ErasureQuery = z.infer<typeof ErasureQuery>;

export const Erased = z.object({
  revision: Revision,
  pending: z.array(z.int()).describe('The members that are down or not done yet. They go on by themselves.'),
});
export type Erased = z.infer<typeof Erased>;
