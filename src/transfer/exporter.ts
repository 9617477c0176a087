import { setImmediate as nextTurn } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { ByteWriter } from '#base';
import type { Caller } from '../auth/index.js';
import { ConfigIndex } from '../config/config-index.js';
import { ConfigReader } from '../config/config-reader.js';
import type { KeyRecord } from '../config/key-records.js';
import { requireNamespace } from '../config/namespace-records.js';
import { ZnodeStore } from '../core/znode-store.js';
import { isFlagSet } from '../http/common.schemas.js';
import { Secrets } from '../secrets/secrets.js';
import { WorkerPool } from '../workers/worker-pool.js';
import { packEntry, requireWithinLimits } from './entries.js';
import type { ExportQuery } from './transfer.schemas.js';

const KEYS_PER_TURN = 1000;
const BYTES_PER_TURN = 4 * 1024 * 1024;
const WRITE_DEADLINE_MS = 60_000;

export interface Export {
  readonly bytes: Buffer;
  readonly revision: number;
  readonly secretsLeftOut: number;
}

/** Writes out the stable versions that a caller may read, all as of one revision. */
@Injectable()
export class Exporter {
  constructor(
    private readonly store: ZnodeStore,
    private readonly index: ConfigIndex,
    private readonly reader: ConfigReader,
    private readonly secrets: Secrets,
    private readonly pool: WorkerPool,
  ) {}

  async export(namespace: string, query: ExportQuery, caller: Caller): Promise<Export> {
    requireNamespace(this.store.tree, namespace);
    const { revision } = this.store;
    const records = this.readable(namespace, query.folder, caller);
    const out = new ByteWriter(records.reduce((bytes, [key, { size }]) => bytes + key.length + size + 32, 0));
    const secretsLeftOut: string[] = [];
    let [seen, pausedAt] = [0, 0];
    for (const [key, record] of records) {
      if (++seen % KEYS_PER_TURN === 0 || out.length - pausedAt > BYTES_PER_TURN) {
        pausedAt = out.length;
        await nextTurn();
      }
      const ref = { namespace, key };
      // History has the version if the key has moved on meanwhile.
      const isCurrent = this.index.record(ref) === record;
      const state = isCurrent ? this.index.state(ref, record) : await this.reader.atVersion(ref, record.version);
      const name = key.slice(query.folder.length);
      const { format, description } = record;
      if (state.secret && !isFlagSet(query.secrets)) secretsLeftOut.push(name);
      else {
        const value = this.secrets.reveal(caller, ref, state);
        packEntry(out, { key: name, value, format, description, secret: state.secret });
      }
    }
    const input = { as: query.as, packed: out.written(), secretsLeftOut };
    const bytes = await this.pool.run('writeExport', input, { subject: 'The export', deadlineMs: WRITE_DEADLINE_MS });
    return { bytes, revision, secretsLeftOut: secretsLeftOut.length };
  }

  private readable(namespace: string, folder: string, caller: Caller): [string, KeyRecord][] {
    const records: [string, KeyRecord][] = [];
    const mayReadAll = caller.may('config:read', { namespace });
    let bytes = 0;
    for (const [key, record] of this.index.entries(namespace, folder)) {
      if (!mayReadAll && !caller.may('config:read', { namespace, name: key })) continue;
      requireWithinLimits(records.push([key, record]), (bytes += record.size));
    }
    return records;
  }
}
