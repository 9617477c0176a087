import { z } from 'zod';
import { Revision } from '../http/common.schemas.js';

export const Health = z.object({ status: z.literal('ok') });
export type Health = z.infer<typeof Health>;

export const ClusterMember = z.object({
  id: z.int(),
  host: z.string(),
  voting: z.boolean(),
  role: z
    .enum(['leader', 'follower', 'observer', 'looking', 'unreachable'])
    .describe('As the member itself reports it'),
  epoch: z.int().nullable(),
  revision: Revision.nullable(),
  refusal: z.string().nullable().describe('Why it refuses writes, such as a full disk'),
});
export type ClusterMember = z.infer<typeof ClusterMember>;

export const Cluster = z.object({
  clusterId: z.string().nullable(),
  answeredBy: z.int(),
  leaderId: z.int().nullable().describe('Whom the member that answers follows'),
  epoch: z.int(),
  members: z.array(ClusterMember),
});
export type Cluster = z.infer<typeof Cluster>;
