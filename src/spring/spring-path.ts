import { z } from 'zod';
import type { LayerChoice } from '../config/layers/layer-names.js';
import { LayerNames } from '../config/layers/layers.schemas.js';
import { Problem } from '../core/problem.js';
import { validate } from '../http/validation.js';

export type MergedFormat = 'properties' | 'yaml' | 'json';

export type SpringPath = LayerChoice &
  (
    | { readonly kind: 'environment'; readonly label: string | null }
    | { readonly kind: 'merged'; readonly format: MergedFormat }
    | { readonly kind: 'file'; readonly path: string }
  );

const MERGED = /^(.+)-([^-]+)\.(properties|ya?ml|json)$/;

const Choice = z.object({
  applications: LayerNames.refine((names) => names.length > 0, 'must name an application'),
  profiles: LayerNames,
});

/** Reads what follows the server's address in a request to Spring Cloud Config Server. */
export function parseSpringPath(path: string, useDefaultLabel: boolean): SpringPath {
  const segments = path.replace(/\/$/, '').split('/');
  const merged = segments.length <= 2 && MERGED.exec(segments.at(-1)!);
  if (merged) {
    const [, applications, profiles, extension] = merged;
    const format = (extension === 'yml' ? 'yaml' : extension) as MergedFormat;
    return { ...validate(Choice, { applications, profiles }), kind: 'merged', format };
  }
  const [applications, profiles, ...rest] = segments;
  if (profiles === undefined) {
    throw new Problem(
      'not-found',
      'Ask for {application}/{profiles}, or {application}-{profiles}.yml, .properties or .json',
    );
  }
  const choice = validate(Choice, { applications, profiles });
  const file = rest.slice(useDefaultLabel ? 0 : 1);
  if (file.length > 0) return { ...choice, kind: 'file', path: file.join('/') };
  return { ...choice, kind: 'environment', label: rest[0]?.replaceAll('(_)', '/') ?? null };
}
