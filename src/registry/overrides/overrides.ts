import { Injectable } from '@nestjs/common';
import type { Transaction } from '#tree';
import { Problem } from '../../core/problem.js';
import { ZnodeStore, type Command, type Origin } from '../../core/znode-store.js';
import { AuditRecorder } from '../../history/audit-recorder.js';
import { placeAt, requireServicePath } from '../instance-paths.js';
import { InstanceWriter } from '../instance-writer.js';
import { Marker } from '../marks/marker.js';
import { RegistryIndex } from '../registry-index.js';
import type { Endpoint, InstancePath, ServicePath } from '../registry.schemas.js';
import { Timeline, type Cause } from '../timeline.js';
import { endpointKey, overridesOf, readOverride, writeOverride } from './override-records.js';
import type { EndpointPath, Overridden, Override, OverrideChange, OverrideList } from './overrides.schemas.js';

/** They are all rewritten in one transaction, which must not hold up the leader. */
const ENDPOINT_INSTANCES_MAX = 250;

const ACTIONS = { drained: 'instance.drain', undrained: 'instance.undrain', reweighted: 'instance.reweight' } as const;

interface Input {
  readonly ref: InstancePath | EndpointPath;
  readonly change: OverrideChange;
}

function causesOf(before: Override, after: Override): Extract<Cause, keyof typeof ACTIONS>[] {
  const draining = before.drained === after.drained ? [] : ([after.drained ? 'drained' : 'undrained'] as const);
  return before.weight === after.weight ? [...draining] : [...draining, 'reweighted'];
}

/** What operators set. It belongs to a service's address and port, so it outlives any id and any session. */
@Injectable()
export class Overrides {
  readonly change: Command<Input, Omit<Overridden, 'revision'>>;

  constructor(
    private readonly store: ZnodeStore,
    private readonly index: RegistryIndex,
    private readonly writer: InstanceWriter,
    private readonly marker: Marker,
    private readonly timeline: Timeline,
    private readonly recorder: AuditRecorder,
  ) {
    this.change = store.command('override.change', this.planChange.bind(this));
  }

  list(ref: ServicePath): OverrideList['overrides'] {
    const { tree } = this.store;
    requireServicePath(tree, ref);
    const occupied = new Set<string>();
    for (const node of this.index.service(ref).nodes()) {
      if (node.instance && (node.marks.drained || node.marks.weight !== undefined)) {
        occupied.add(endpointKey(node.instance));
      }
    }
    return overridesOf(tree, ref)
      .sort((a, b) => b.setAtMs - a.setAtMs)
      .map(({ setAtMs, lapsesAtMs, ...override }) => ({
        ...override,
        setAt: new Date(setAtMs).toISOString(),
        lapsesAt: occupied.has(endpointKey(override)) ? null : new Date(lapsesAtMs).toISOString(),
      }));
  }

  private planChange(transaction: Transaction, { ref, change }: Input, origin: Origin): Omit<Overridden, 'revision'> {
    requireServicePath(transaction, ref);
    const { address, port } = 'id' in ref ? this.endpointOf(transaction, ref) : ref;
    const { drained = false, weight = null } = readOverride(transaction, ref, { address, port }) ?? {};
    const before = { address, port, drained, weight };
    const after = { ...before, ...change };
    const nodes = this.marker.instancesAt(transaction, ref, after);
    const causes = causesOf(before, after);
    const answer = { ...after, instances: nodes.map(({ instance }) => instance.id) };
    if (causes.length === 0) return answer;
    if (nodes.length > ENDPOINT_INSTANCES_MAX) {
      throw new Problem('conflict', `More than ${ENDPOINT_INSTANCES_MAX} instances share ${endpointKey(after)}`);
    }

    writeOverride(transaction, ref, { ...after, setBy: origin.actor, setAtMs: transaction.timeMs });
    for (const { path } of nodes) {
      const place = placeAt(path)!;
      this.marker.refresh(transaction, place);
      for (const cause of causes) this.timeline.record(transaction, origin, place, { before, after, cause });
    }
    const name = `${ref.service}/${'id' in ref ? ref.id : endpointKey(after)}`;
    const target = { kind: 'service', namespace: ref.namespace, name } as const;
    for (const cause of causes) {
      this.recorder.record(transaction, origin, { action: ACTIONS[cause], target, before, after });
    }
    return answer;
  }

  private endpointOf(transaction: Transaction, ref: InstancePath): Endpoint {
    const [, node] = this.writer.find(transaction, ref);
    if (node.instance) return node.instance;
    throw new Problem('conflict', `"${ref.id}" has no address and port. ${node.problem}`);
  }
}
