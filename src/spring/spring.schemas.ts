import { z } from 'zod';
import { ReadQuery } from '../http/common.schemas.js';

/** OpenAPI calls a route's wildcard `path`. */
export const SpringRoute = z.object({
  namespace: z.string(),
  path: z
    .string()
    .describe(
      '`{application}/{profiles}[/{label}]`, `[{label}/]{application}-{profiles}.{yml,properties,json}` or `{application}/{profiles}/{label}/{file}`',
    ),
});

/** Spring's clients add parameters that mean nothing here, such as `forceRefresh`. */
export const SpringQuery = z.object({
  ...ReadQuery.shape,
  resolvePlaceholders: z.stringbool().default(true).describe('In merged views and files'),
  useDefaultLabel: z.string().optional().describe("A file's path has no label before it"),
});
