import { z } from 'zod';
import { ReadQuery } from '../http/common.schemas.js';
import { InstanceFilter, repeatable } from '../registry/instance-filter.js';

export const TargetQuery = ReadQuery.extend({
  service: repeatable(z.string().min(1)).describe('Only this service. May be repeated.'),
  fit: z.string().optional().describe('Only the instances that are fit for traffic'),
  ...InstanceFilter.shape,
});
export type TargetQuery = z.infer<typeof TargetQuery>;

export const TargetGroup = z.object({
  targets: z.array(z.string()).describe("One instance's `host:port`"),
  labels: z.record(z.string(), z.string()).describe('Each name starts with `__meta_zabra_`'),
});
export type TargetGroup = z.infer<typeof TargetGroup>;
