import { z } from 'zod';

export const NamespacePath = z.object({
  namespace: z
    .string()
    .max(63)
    .regex(
      /^[a-z\d][\w.-]*$/i,
      'must start with a letter or digit, and hold only ASCII letters, digits, ".", "_" and "-"',
    ),
});
export type NamespacePath = z.infer<typeof NamespacePath>;

export const Description = z.string().max(1024);

export const NamespaceDraft = z
  .strictObject({ description: Description.optional().describe('If left out, it stays as it is') })
  .default({});
export type NamespaceDraft = z.infer<typeof NamespaceDraft>;

export const Namespace = z.object({
  name: z.string(),
  description: z.string(),
  protected: z.boolean().describe('Changes to its config wait for approval'),
  createdAt: z.iso.datetime(),
});
export type Namespace = z.infer<typeof Namespace>;

export const NamespaceList = z.object({ namespaces: z.array(Namespace) });
export type NamespaceList = z.infer<typeof NamespaceList>;
