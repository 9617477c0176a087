import { z } from 'zod';
import { Revision, Written } from '../../http/common.schemas.js';
import { Address, Port, ServicePath, Weight } from '../registry.schemas.js';

export const EndpointPath = ServicePath.extend({ address: Address, port: z.coerce.number().pipe(Port) });
export type EndpointPath = z.infer<typeof EndpointPath>;

export const OverrideChange = z
  .strictObject({
    drained: z.boolean().optional(),
    weight: Weight.nullable().optional().describe('Null gives the instance its own weight back'),
  })
  .refine(({ drained, weight }) => (drained ?? weight) !== undefined, 'must have "drained" or "weight"');
export type OverrideChange = z.infer<typeof OverrideChange>;

const Override = z.object({ address: z.string(), port: z.int(), drained: z.boolean(), weight: z.number().nullable() });
export type Override = z.infer<typeof Override>;

export const Overridden = Written.extend({
  ...Override.shape,
  instances: z.array(z.string()).describe('The ids of the instances at that address and port'),
});
export type Overridden = z.infer<typeof Overridden>;

export const OverrideList = z.object({
  revision: Revision,
  overrides: z.array(
    Override.extend({
      setBy: z.string(),
      setAt: z.iso.datetime(),
      lapsesAt: z.iso.datetime().nullable().describe('Null while an instance is at that address and port'),
    }),
  ),
});
export type OverrideList = z.infer<typeof OverrideList>;
