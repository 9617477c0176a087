import { Injectable } from '@nestjs/common';
import type { TreeView } from '#tree';
import { ZnodeStore } from '../../core/znode-store.js';
import { WorkerPool } from '../../workers/worker-pool.js';
import type { ConfigFormat } from '../config.schemas.js';
import { ConfigWriter } from '../config-writer.js';
import { outdated, type PreparedEdit, type Preparer } from '../edits.js';
import { isStructured, readDocuments, type Parse } from './documents.js';
import { parseJson } from './json.js';
import { parseProperties } from './properties.js';
import { readSchema, schemaVersion } from './schema-records.js';

/** These take linear time, and for a small value less of it than a trip to a worker. */
const QUICK_PARSERS: Partial<Record<ConfigFormat, Parse>> = { json: parseJson, properties: parseProperties };
const QUICK_BYTES_MAX = 4096;

/** Refuses a value that its format or its key's schema does not allow, by whatever route it comes. */
@Injectable()
export class ValueChecker implements Preparer {
  readonly stage = 'check';

  constructor(
    private readonly store: ZnodeStore,
    private readonly pool: WorkerPool,
    writer: ConfigWriter,
  ) {
    writer.addPreparer(this);
  }

  async prepare(namespace: string, edits: readonly PreparedEdit[]): Promise<void> {
    let quickBytes = 0;
    for (const { key, format, value, secret, facts } of edits) {
      if (value === null) continue;
      const content = { key, format, value, secret };
      const version = schemaVersion(this.store.tree, { namespace, key });
      const quick = QUICK_PARSERS[format];
      if (version !== undefined) {
        facts.schema = version;
        const check = { key, schema: readSchema(this.store.tree, { namespace, key })!, contents: [content] };
        await this.pool.run('checkSchema', check, { subject: `Checking "${key}" against its schema` });
      } else if (quick && (quickBytes += value.length) <= QUICK_BYTES_MAX) {
        readDocuments(content, quick);
      } else if (isStructured(format)) {
        await this.pool.run('checkValue', content, { subject: `Checking "${key}"` });
      }
    }
  }

  recheck(tree: TreeView, namespace: string, { key, value, facts }: PreparedEdit): void {
    const version = schemaVersion(tree, { namespace, key });
    if (value === null || version === undefined || version === facts.schema) return;
    throw outdated(`The schema of "${key}" has changed since the value was checked`);
  }
}
