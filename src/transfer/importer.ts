import { setImmediate as nextTurn } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import type { Caller } from '../auth/index.js';
import { ConfigIndex } from '../config/config-index.js';
import { ConfigWriter } from '../config/config-writer.js';
import type { Edit } from '../config/edits.js';
import type { KeyRecord } from '../config/key-records.js';
import { requireNamespace } from '../config/namespace-records.js';
import { releaseOptionsOf } from '../config/outcomes.js';
import { Problem } from '../core/problem.js';
import { ZnodeStore } from '../core/znode-store.js';
import { isFlagSet } from '../http/common.schemas.js';
import { Secrets } from '../secrets/secrets.js';
import { WorkerPool } from '../workers/worker-pool.js';
import { unpackEntries, type Entry } from './entries.js';
import type { ImportQuery, ImportReport } from './transfer.schemas.js';

const ENTRIES_PER_TURN = 500;
const CONFLICTS_NAMED_MAX = 5;

type Sorted = Pick<ImportReport, 'created' | 'overwritten' | 'unchanged' | 'conflicts'> & { edits: Edit[] };

/** Brings a file in as one change. Each edit names the version it was compared with, so a race changes nothing. */
@Injectable()
export class Importer {
  constructor(
    private readonly store: ZnodeStore,
    private readonly index: ConfigIndex,
    private readonly writer: ConfigWriter,
    private readonly secrets: Secrets,
    private readonly pool: WorkerPool,
  ) {}

  async import(namespace: string, bytes: Buffer, query: ImportQuery, caller: Caller): Promise<ImportReport> {
    const { from, into, strip, only, onConflict } = query;
    const file = { from, bytes, into, strip, only, secret: isFlagSet(query.secret) };
    const { packed, skipped } = await this.pool.run('readImport', file, { subject: 'Reading the file' });
    if (packed.length === 0) throw new Problem('unprocessable', 'The file holds no key to import', { skipped });
    await this.store.confirm();
    requireNamespace(this.store.tree, namespace);
    const { edits, ...keys } = await this.sort(namespace, unpackEntries(packed), onConflict === 'overwrite', caller);

    const options = { ...releaseOptionsOf(query), via: 'import' };
    const { conflicts } = keys;
    if (conflicts.length > 0 && onConflict === 'abort' && !options.dryRun) {
      const named = conflicts.slice(0, CONFLICTS_NAMED_MAX).join('", "');
      const detail = `Nothing was imported: ${conflicts.length} of the keys exist with another value ("${named}")`;
      throw new Problem('conflict', `${detail}. Choose onConflict=skip or overwrite`, { conflicts });
    }
    const outcome =
      edits.length > 0
        ? await this.writer.change(namespace, edits, caller, options)
        : { status: options.dryRun ? 'checked' : 'unchanged', revision: String(this.store.revision), versions: [] };
    return { ...outcome, ...keys, skipped } as ImportReport;
  }

  private async sort(namespace: string, entries: Iterable<Entry>, overwrite: boolean, caller: Caller): Promise<Sorted> {
    const sorted: Sorted = { edits: [], created: [], overwritten: [], unchanged: [], conflicts: [] };
    let seen = 0;
    for (const entry of entries) {
      if (++seen % ENTRIES_PER_TURN === 0) await nextTurn();
      const { key } = entry;
      const target = { namespace, name: key };
      // Also for a key that stays as it is: the report would tell that it exists.
      if (!caller.may('config:write', target)) caller.require('config:write', target);
      const live = this.index.record({ namespace, key });
      const verdict = !live ? 'created' : this.isSame(namespace, entry, live, caller) ? 'unchanged' : null;
      const list = verdict ?? (overwrite ? 'overwritten' : 'conflicts');
      sorted[list].push(key);
      if (list === 'unchanged' || list === 'conflicts') continue;
      // A setting named `log.json` is no JSON document.
      const format = entry.format ?? live?.format ?? 'text';
      sorted.edits.push({ ...entry, format, ...(live ? { match: [live.version] } : { noneMatch: 'any' }) });
    }
    return sorted;
  }

  /** To tell that a value is the same is to read it. */
  private isSame(namespace: string, entry: Entry, live: KeyRecord, caller: Caller): boolean {
    const ref = { namespace, key: entry.key };
    const { value, format = live.format, description = live.description, secret } = entry;
    if (format !== live.format || description !== live.description || (secret && !live.secret)) return false;
    if (!caller.may('config:read', { namespace, name: entry.key })) return false;
    return this.secrets.revealIfAllowed(caller, ref, this.index.state(ref, live))?.equals(value) ?? false;
  }
}
