import { setImmediate } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { Logger } from '@nestjs/common';
import { Chore } from '../../history/chore.js';
import { isSameEndpoint, type InstanceNode, type ReadableNode } from '../instance-node.js';
import type { Place } from '../instance-paths.js';
import type { Marks } from '../marks/mark-records.js';
import type { NodeListener, RegistryIndex } from '../registry-index.js';
import type { Endpoint, ServicePath } from '../registry.schemas.js';
import { isWilling } from '../service-nodes.js';
import { ProbeSchedule, Target, TICK_MS } from './probe-schedule.js';
import { passes } from './probe.js';

const TRANSACTION_VERDICTS_MAX = 100;
const REVIEWS_PER_TURN = 2000;

/** The mark that a node should have, as long as it is at the endpoint that was probed. */
export interface Verdict extends Endpoint, Pick<Marks, 'failing'> {
  readonly path: string;
}

const keyOf = ({ namespace, service }: ServicePath): string => `${namespace}/${service}`;

/** The probes of one leadership. Streaks and times live here; only which instances fail is written to the tree. */
export class ProbeTerm implements NodeListener {
  private readonly schedule = new ProbeSchedule(passes);
  private readonly timer = setInterval(() => this.schedule.tick(), TICK_MS);
  /** By the path of the instance's node. */
  private readonly targets = new Map<string, Target>();
  private readonly toReview = new Map<string, ServicePath>();
  /** Services whose marks may be out of date, with the ids that may have begun to fail. */
  private readonly toSettle = new Map<string, { readonly service: ServicePath; readonly ids: Set<string> }>();
  private readonly logger = new Logger('registry');
  private readonly reviewing = new Chore('Scheduling probes', () => this.reviewServices(), this.logger);
  private readonly settling = new Chore("Writing probes' results", () => this.settleServices(), this.logger);

  constructor(
    private readonly index: RegistryIndex,
    private readonly write: (verdicts: Verdict[]) => Promise<unknown>,
  ) {
    for (const service of index.allServices()) this.settingsChanged(service);
  }

  stop(): void {
    clearInterval(this.timer);
    this.reviewing.stop();
    this.settling.stop();
  }

  nodeChanged(place: Place): void {
    this.review(place, place.path, this.index.service(place).get(place.id));
    // Any coming or going can move the service across its protection threshold.
    if (this.index.service(place).failingIds.size > 0) this.unsettle(place);
  }

  settingsChanged(service: ServicePath): void {
    this.toReview.set(keyOf(service), service);
    this.reviewing.ask();
  }

  private async reviewServices(): Promise<void> {
    let count = 0;
    for (const [key, service] of this.toReview) {
      this.toReview.delete(key);
      const view = this.index.service(service);
      for (const { path, instance } of view.nodes()) {
        if (++count % REVIEWS_PER_TURN === 0) await setImmediate();
        if (this.reviewing.isStopped) return;
        if (!instance || !(instance.probe ?? view.settings.probe ?? this.targets.get(path))) continue;
        this.review(service, path, this.index.service(service).get(instance.id));
      }
      if (this.index.service(service).failingIds.size > 0) this.unsettle(service);
    }
  }

  /** Starts, keeps or ends the probing of one node. A new target starts from the state that the tree holds. */
  private review(service: ServicePath, path: string, node: InstanceNode | undefined): void {
    const probe = node?.instance && (node.instance.probe ?? this.index.service(service).settings.probe);
    const known = this.targets.get(path);
    if (known && probe && isSameEndpoint(known.endpoint, node.instance) && isDeepStrictEqual(known.probe, probe))
      return;
    if (known) this.schedule.remove(known);
    if (!probe) return void this.targets.delete(path);
    const { id, address, port } = node.instance;
    const target = new Target({ address, port }, probe, !!node.marks.failing, () => this.unsettle(service).add(id));
    this.targets.set(path, target);
    this.schedule.add(target);
  }

  private unsettle(service: ServicePath): Set<string> {
    const entry = this.toSettle.get(keyOf(service)) ?? { service, ids: new Set<string>() };
    this.toSettle.set(keyOf(service), entry);
    this.settling.ask();
    return entry.ids;
  }

  /** One write at a time, so the index holds every earlier verdict when the next are worked out. */
  private async settleServices(): Promise<void> {
    for (const [key, entry] of [...this.toSettle]) {
      if (this.settling.isStopped) return;
      const verdicts = this.verdictsFor(entry.service, entry.ids);
      if (verdicts.length === 0) {
        this.toSettle.delete(key);
        continue;
      }
      await this.write(verdicts.slice(0, TRANSACTION_VERDICTS_MAX));
      this.settling.ask();
    }
  }

  private verdictsFor(service: ServicePath, ids: ReadonlySet<string>): Verdict[] {
    const view = this.index.service(service);
    const nodes = [...new Set([...ids, ...view.failingIds])]
      .map((id) => view.get(id))
      .filter((node): node is ReadableNode => !!node?.instance);
    const fails = ({ path, instance, marks }: ReadableNode): boolean =>
      !!(instance.probe ?? view.settings.probe) && (this.targets.get(path)?.isFailing ?? !!marks.failing);
    const mark = view.wouldProtect(nodes.filter(isWilling).filter(fails).length) ? 'spared' : 'excluded';
    return nodes.flatMap((node): Verdict[] => {
      const failing = fails(node) ? mark : undefined;
      const { address, port } = node.instance;
      return failing === node.marks.failing ? [] : [{ path: node.path, address, port, failing }];
    });
  }
}
