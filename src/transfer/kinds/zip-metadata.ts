// The files in a zip that describe the others: Zabra's own, and Nacos's two.
import { z } from 'zod';
import { ConfigFormat } from '../../config/config.schemas.js';
import type { Entry } from '../entries.js';
import { readDocument } from './read-document.js';

export const MANIFEST = '.zabra.json';
const NACOS_METADATA = '.metadata.yml';
/** Not YAML, and it only names each config's application. */
const OLD_NACOS_METADATA = '.meta.yml';

export const isMetadata = (name: string): boolean => [MANIFEST, NACOS_METADATA, OLD_NACOS_METADATA].includes(name);

export type Facts = Partial<Omit<Entry, 'value'>>;

export const Manifest = z.object({
  layout: z.literal(1, 'it was written by a later release'),
  keys: z.array(
    z.object({
      file: z.string(),
      key: z.string(),
      format: ConfigFormat.optional(),
      description: z.string().optional(),
      secret: z.boolean().optional(),
    }),
  ),
  secretsLeftOut: z.array(z.string()),
});
export type Manifest = z.infer<typeof Manifest>;

/** A name made of digits is a number to YAML. */
const Name = z.coerce.string();
const NacosMetadata = z.object({
  metadata: z.array(z.object({ group: Name, dataId: Name, type: z.string().nullish(), desc: Name.nullish() })),
});

/** What the metadata among `files` says of each other file, by name. */
export function factsIn(files: ReadonlyMap<string, Buffer>): Map<string, Facts> {
  const [manifest, nacos] = [files.get(MANIFEST), files.get(NACOS_METADATA)];
  if (manifest) {
    const { keys } = readDocument({ key: MANIFEST, format: 'json', value: manifest }, Manifest, "an export's list");
    return new Map(keys.map(({ file, ...facts }) => [file, facts]));
  }
  if (!nacos) return new Map();
  const content = { key: NACOS_METADATA, format: 'yaml', value: nacos } as const;
  return new Map(
    readDocument(content, NacosMetadata, "Nacos's metadata").metadata.map(({ group, dataId, type, desc }) => [
      `${group}/${dataId}`,
      { format: ConfigFormat.catch('text').parse(type?.toLowerCase()), description: desc ?? undefined },
    ]),
  );
}
