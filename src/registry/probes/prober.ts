import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import type { Transaction } from '#tree';
import { SYSTEM_ORIGIN, ZnodeStore, type Origin } from '../../core/znode-store.js';
import { WhileLeading } from '../../jobs/leadership.js';
import { isSameEndpoint, readInstanceNode } from '../instance-node.js';
import { placeAt } from '../instance-paths.js';
import { Marker } from '../marks/marker.js';
import { RegistryIndex } from '../registry-index.js';
import { Timeline } from '../timeline.js';
import { ProbeTerm, type Verdict } from './probe-term.js';

/** Probes instances while this member leads, and writes each change of their state. */
@Injectable()
export class Prober implements OnModuleDestroy {
  private readonly leading: WhileLeading<ProbeTerm>;

  constructor(
    store: ZnodeStore,
    index: RegistryIndex,
    private readonly marker: Marker,
    private readonly timeline: Timeline,
  ) {
    const write = store.command('probe.verdicts', (transaction, verdicts: Verdict[], origin) => {
      for (const verdict of verdicts) this.planVerdict(transaction, verdict, origin);
    });
    this.leading = new WhileLeading(store, () => new ProbeTerm(index, (verdicts) => write(verdicts, SYSTEM_ORIGIN)));
    index.onNodes({
      nodeChanged: (place) => this.leading.term?.nodeChanged(place),
      settingsChanged: (service) => this.leading.term?.settingsChanged(service),
    });
  }

  onModuleDestroy(): void {
    this.leading.close();
  }

  private planVerdict(transaction: Transaction, verdict: Verdict, origin: Origin): void {
    const place = placeAt(verdict.path)!;
    const node = readInstanceNode(transaction, place);
    if (!node?.instance || !isSameEndpoint(node.instance, verdict) || node.marks.failing === verdict.failing) return;
    const [was, is] = [node.marks.failing, verdict.failing];
    this.marker.refresh(transaction, place, { failing: is });
    this.timeline.record(transaction, origin, place, {
      before: was === 'excluded' ? null : verdict,
      after: is === 'excluded' ? null : verdict,
      cause: !is ? 'probe-passed' : was === 'excluded' ? 'protected' : 'probe-failed',
    });
  }
}
