import { Injectable } from '@nestjs/common';
import type { Transaction, TreeView } from '#tree';
import type { Caller } from '../../auth/index.js';
import { Problem } from '../../core/problem.js';
import { ZnodeStore, type Origin } from '../../core/znode-store.js';
import { AuditRecorder } from '../../history/audit-recorder.js';
import { wasEverSecret } from '../../history/concealment.js';
import { Secrets } from '../../secrets/secrets.js';
import { WorkerPool } from '../../workers/worker-pool.js';
import { requireCondition, type Condition } from '../conditions.js';
import { ConfigIndex } from '../config-index.js';
import type { Outcome } from '../config.schemas.js';
import { ConfigWriter, type Operate } from '../config-writer.js';
import { outdated, type ChangeOptions, type ReleaseOptions } from '../edits.js';
import { requireKeyName, type KeyRef } from '../key-names.js';
import { latestVersion } from '../key-records.js';
import { requireNamespace } from '../namespace-records.js';
import { readSchema, schemaVersion, writeSchema } from './schema-records.js';

const ATTEMPTS_MAX = 4;

interface SchemaChange extends Condition {
  readonly key: string;
  /** Null removes it. */
  readonly schema: string | null;
  /** The key's latest version when its values were found to fit. */
  readonly checkedVersion?: number;
}

const noSchema = (key: string): Problem => new Problem('not-found', `"${key}" has no schema`);

function check(tree: TreeView, namespace: string, change: SchemaChange): void {
  const { key, schema, checkedVersion } = change;
  const version = schemaVersion(tree, { namespace, key });
  requireCondition(change, `${key} (schema)`, version);
  if (schema === null && version === undefined) throw noSchema(key);
  if (schema !== null && checkedVersion !== latestVersion(tree, { namespace, key })) {
    throw outdated(`"${key}" has changed since it was checked against the new schema`);
  }
}

/** A key's JSON Schema. Its live value fits it at every revision, and so does a canary's. */
@Injectable()
export class KeySchemas {
  private readonly change: Operate<SchemaChange>;

  constructor(
    private readonly store: ZnodeStore,
    private readonly index: ConfigIndex,
    private readonly secrets: Secrets,
    private readonly pool: WorkerPool,
    private readonly recorder: AuditRecorder,
    writer: ConfigWriter,
  ) {
    this.change = writer.operation<SchemaChange>('schema', {
      keys: (_tree, _namespace, { key }) => [key],
      base: (tree, namespace, { key }) => schemaVersion(tree, { namespace, key }) ?? null,
      check,
      apply: this.apply.bind(this),
    });
  }

  read(ref: KeyRef): { schema: Buffer; version: number } {
    requireNamespace(this.store.tree, ref.namespace);
    const schema = readSchema(this.store.tree, ref);
    if (!schema) throw noSchema(ref.key);
    return { schema, version: schemaVersion(this.store.tree, ref)! };
  }

  async set(
    ref: KeyRef,
    schema: Buffer,
    condition: Condition,
    caller: Caller,
    release: ReleaseOptions,
  ): Promise<Outcome> {
    requireKeyName(ref.key);
    const asked = { key: ref.key, schema: schema.toString(), ...condition };
    const options: ChangeOptions = { ...release, asked };
    for (let attempt = 1; ; attempt++) {
      await this.store.confirm();
      const checkedVersion = latestVersion(this.store.tree, ref);
      await this.requireFit(ref, schema, caller);
      try {
        return await this.change(ref.namespace, { ...asked, checkedVersion }, caller, options);
      } catch (error) {
        if (!(error instanceof Problem && error.extra.outdated) || attempt === ATTEMPTS_MAX) throw error;
      }
    }
  }

  remove({ namespace, key }: KeyRef, condition: Condition, caller: Caller, release: ReleaseOptions): Promise<Outcome> {
    return this.change(namespace, { key, schema: null, ...condition }, caller, release);
  }

  private requireFit(ref: KeyRef, schema: Buffer, caller: Caller): Promise<void> {
    const { key } = ref;
    // A rollback or a restore tries earlier versions against it too.
    if (wasEverSecret(this.store.tree, ref)) caller.require('secrets:read', { namespace: ref.namespace, name: key });
    const record = this.index.record(ref);
    const contents = [record, record?.canary]
      .filter((live) => live !== undefined)
      .map((live) => {
        // Whether a secret fits a schema of one's own choice tells what it is, so this counts as reading it.
        const value = this.secrets.reveal(caller, ref, this.index.state(ref, live));
        return { key, format: live.format, secret: live.secret, value };
      });
    return this.pool.run('checkSchema', { key, schema, contents }, { subject: `Checking the schema for "${key}"` });
  }

  private apply(transaction: Transaction, namespace: string, { key, schema }: SchemaChange, origin: Origin): void {
    const before = readSchema(transaction, { namespace, key });
    writeSchema(transaction, { namespace, key }, schema);
    this.recorder.record(transaction, origin, {
      action: schema === null ? 'schema.remove' : 'schema.set',
      target: { kind: 'config', namespace, name: key },
      before,
      after: schema === null ? null : Buffer.from(schema),
    });
  }
}
