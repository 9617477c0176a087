import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import type { Transaction, TreeView } from '#tree';
import type { Caller } from '../../auth/index.js';
import { Problem } from '../../core/problem.js';
import { ZnodeStore, type Command, type Origin } from '../../core/znode-store.js';
import { AuditRecorder } from '../../history/audit-recorder.js';
import { validate } from '../../http/index.js';
import { ConfigWriter, type Operate } from '../config-writer.js';
import type { Outcome } from '../config.schemas.js';
import type { Operation, ReleaseOptions } from '../edits.js';
import { mayOnKeys, requireOnKeys } from '../key-access.js';
import { liveRecord, readValue } from '../key-records.js';
import { KeyWriter } from '../key-writer.js';
import { requireNamespace } from '../namespace-records.js';
import { pageOf } from '../paging.js';
import { CanaryRule, type Canary, type CanaryList, type CanaryPath } from './canaries.schemas.js';
import { canaryEntry, canaryIds, findCanary, removeCanary, saveCanary, type CanaryRecord } from './canary-records.js';

interface Step {
  readonly id: string;
  /** For widening: whom to add. */
  readonly add?: CanaryRule;
}

function requireCanary(tree: TreeView, namespace: string, id: string): CanaryRecord {
  const canary = findCanary(tree, namespace, id);
  if (!canary) throw new Problem('not-found', `No canary ${id} is running in the namespace "${namespace}"`);
  return canary;
}

function union<Item>(had: readonly Item[], added: readonly Item[]): Item[] {
  return [...had, ...added.filter((item) => !had.some((other) => isDeepStrictEqual(item, other)))];
}

/** A client that left a canary would go back to a lower version, so a rule only grows. */
function widened(rule: CanaryRule, add: CanaryRule): CanaryRule {
  if (add.percent > 0 && add.percent < rule.percent) {
    throw new Problem('conflict', `The canary is at ${rule.percent} percent and cannot narrow; abort it instead`);
  }
  const wider = {
    labels: union(rule.labels, add.labels),
    addresses: union(rule.addresses, add.addresses),
    percent: Math.max(rule.percent, add.percent),
  };
  if (isDeepStrictEqual(wider, rule)) throw new Problem('conflict', 'The canary already selects these clients');
  return validate(CanaryRule, wider, 'the widened rule');
}

/** Each step makes a new version of every key, so that history alone says what any client should have seen. */
@Injectable()
export class Canaries {
  private readonly widening: Operate<Step>;
  private readonly completion: Operate<Step>;
  private readonly abandonment: Command<CanaryPath, void>;

  constructor(
    private readonly store: ZnodeStore,
    writer: ConfigWriter,
    private readonly keys: KeyWriter,
    private readonly recorder: AuditRecorder,
  ) {
    const step: Omit<Operation<Step>, 'apply'> = {
      keys: (tree, namespace, { id }) => requireCanary(tree, namespace, id).keys,
      base: (tree, namespace, { id }) => JSON.stringify(requireCanary(tree, namespace, id).rule),
      check(tree, namespace, { id, add }) {
        const { rule } = requireCanary(tree, namespace, id);
        if (add) widened(rule, add);
      },
    };
    this.widening = writer.operation('canary.widen', {
      ...step,
      apply: (transaction, namespace, input, origin) => this.take(transaction, namespace, 'widen', input, origin),
    });
    this.completion = writer.operation('canary.complete', {
      ...step,
      apply: (transaction, namespace, input, origin) => this.take(transaction, namespace, 'complete', input, origin),
    });
    // It waits for nobody: it only puts back the value that all other clients have.
    this.abandonment = store.command(
      'canary.abort',
      (transaction, { namespace, id }, origin) => this.take(transaction, namespace, 'abort', { id }, origin),
      { essential: true },
    );
  }

  async list(namespace: string, caller: Caller): Promise<CanaryList> {
    const { tree } = this.store;
    requireNamespace(tree, namespace);
    const ids = canaryIds(tree, namespace).sort((a, b) => Number(a) - Number(b));
    const laterThan = (after = '0'): [string, null][] =>
      ids.filter((id) => Number(id) > Number(after)).map((id) => [id, null]);
    const { items } = await pageOf(laterThan, { limit: Infinity }, (id) => {
      const canary = findCanary(tree, namespace, id);
      return canary && mayOnKeys(caller, 'config:read', namespace, canary.keys) ? this.viewOf(namespace, canary) : null;
    });
    return { canaries: items };
  }

  view({ namespace, id }: CanaryPath, caller: Caller): Canary {
    const canary = requireCanary(this.store.tree, namespace, id);
    requireOnKeys(caller, 'config:read', namespace, canary.keys);
    return this.viewOf(namespace, canary);
  }

  async widen(path: CanaryPath, add: CanaryRule, caller: Caller, options: ReleaseOptions): Promise<Outcome> {
    this.authorize(path, caller);
    const outcome = await this.widening(path.namespace, { id: path.id, add }, caller, options);
    return outcome.status === 'published' ? { ...outcome, status: 'canary', canary: path.id } : outcome;
  }

  complete(path: CanaryPath, caller: Caller, options: ReleaseOptions): Promise<Outcome> {
    this.authorize(path, caller);
    return this.completion(path.namespace, { id: path.id }, caller, options);
  }

  async abort(path: CanaryPath, caller: Caller): Promise<string> {
    this.authorize(path, caller);
    return String((await this.abandonment(path, caller.origin)).revision);
  }

  /** One who may write everything goes on to the leader even if the canary has ended: it may be a repeat. */
  private authorize({ namespace, id }: CanaryPath, caller: Caller): void {
    const keys = caller.may('config:write', { namespace }) ? [] : requireCanary(this.store.tree, namespace, id).keys;
    requireOnKeys(caller, 'config:write', namespace, keys);
  }

  private viewOf(namespace: string, { id, rule, keys, startedBy, startedAtMs }: CanaryRecord): Canary {
    const versions = keys.map((key) => {
      const { version, canary } = liveRecord(this.store.tree, { namespace, key })!;
      return { key, version: canary!.version, stableVersion: version };
    });
    return { id, rule, keys: versions, startedBy, startedAt: new Date(startedAtMs).toISOString() };
  }

  private take(
    transaction: Transaction,
    namespace: string,
    verb: 'widen' | 'complete' | 'abort',
    { id, add }: Step,
    origin: Origin,
  ): void {
    const before = requireCanary(transaction, namespace, id);
    const canary = add ? { ...before, rule: widened(before.rule, add) } : before;
    if (add) saveCanary(transaction, namespace, canary);
    else removeCanary(transaction, namespace, id);
    this.recorder.record(transaction, origin, canaryEntry(verb, namespace, canary));
    const audience = add && { id, ...canary.rule };
    const versions = canary.keys.map((key) => {
      const ref = { namespace, key };
      const live = liveRecord(transaction, ref)!;
      const copied = verb === 'abort' ? live : live.canary!;
      const value = readValue(transaction, ref, copied);
      return { ...copied, ref, live, value, audience, version: live.canary!.version + 1 };
    });
    this.keys.write(transaction, origin, versions, `canary ${id}: ${verb}`);
  }
}
