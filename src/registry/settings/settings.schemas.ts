import { z } from 'zod';
import { Probe } from '../registry.schemas.js';

export const ServiceSettings = z.strictObject({
  probe: Probe.nullable().default(null).describe('For each instance that has none of its own'),
  protectionThreshold: z
    .number()
    .min(0)
    .max(1)
    .default(0.1)
    .describe('While a smaller share than this passes its probes, the failing instances get traffic too'),
});
export type ServiceSettings = z.infer<typeof ServiceSettings>;
