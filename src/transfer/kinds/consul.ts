import { z } from 'zod';
import { Problem } from '../../core/problem.js';
import type { Contents } from '../entries.js';
import { readDocument } from './read-document.js';

const ConsulExport = z.array(
  z.object({
    key: z.string(),
    value: z.base64().nullish(),
    namespace: z.string().optional(),
    partition: z.string().optional(),
  }),
);

/** What `consul kv export` prints. */
export function readConsul(value: Buffer): Contents {
  const file = { key: 'the file', format: 'json', value, secret: true } as const;
  const pairs = readDocument(file, ConsulExport, 'the output of consul kv export');
  if (new Set(pairs.map(({ namespace, partition }) => `${partition}/${namespace}`)).size > 1) {
    throw new Problem('unprocessable', 'The file holds several Consul namespaces or partitions; export each alone');
  }
  const contents: Contents = { entries: [], skipped: [] };
  for (const { key, value } of pairs) {
    if (!key.endsWith('/')) contents.entries.push({ key, value: Buffer.from(value ?? '', 'base64') });
    else if (value) throw new Problem('unprocessable', `"${key}" is a folder with a value, which no key can be`);
    else contents.skipped.push({ name: key, reason: 'It is a folder' });
  }
  return contents;
}
