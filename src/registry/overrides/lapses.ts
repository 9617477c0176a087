import { setImmediate } from 'node:timers/promises';
import { Injectable, Logger, type OnModuleDestroy } from '@nestjs/common';
import type { Transaction } from '#tree';
import { NAMESPACE_RECORDS } from '../../config/namespace-records.js';
import { SYSTEM_ORIGIN, ZnodeStore, type Command, type Origin } from '../../core/znode-store.js';
import { AuditRecorder } from '../../history/audit-recorder.js';
import { Chore } from '../../history/chore.js';
import { WhileLeading } from '../../jobs/leadership.js';
import { Marker } from '../marks/marker.js';
import { endpointKey, lapseTimeOf, readOverride, removeOverride, servicesWithOverrides } from './override-records.js';
import { Overrides } from './overrides.js';
import type { EndpointPath } from './overrides.schemas.js';

const SWEEP_INTERVAL_MS = 10 * 60_000;

/** The leader removes overrides whose address and port have long had no instance, since addresses are used again. */
@Injectable()
export class Lapses implements OnModuleDestroy {
  private readonly lapse: Command<EndpointPath, void>;
  private readonly leading: WhileLeading<{ stop(): void }>;

  constructor(
    private readonly store: ZnodeStore,
    private readonly overrides: Overrides,
    private readonly marker: Marker,
    private readonly recorder: AuditRecorder,
  ) {
    this.lapse = store.command('override.lapse', this.planLapse.bind(this));
    this.leading = new WhileLeading(store, () => {
      const chore: Chore = new Chore('Removing lapsed overrides', () => this.sweep(chore), new Logger('registry'));
      const timer = setInterval(() => chore.ask(), SWEEP_INTERVAL_MS);
      chore.ask();
      return {
        stop() {
          clearInterval(timer);
          chore.stop();
        },
      };
    });
  }

  onModuleDestroy(): void {
    this.leading.close();
  }

  private async sweep(chore: Chore): Promise<void> {
    for (const namespace of this.store.tree.children(NAMESPACE_RECORDS)) {
      for (const service of servicesWithOverrides(this.store.tree, namespace)) {
        for (const { address, port, lapsesAt } of this.overrides.list({ namespace, service })) {
          if (chore.isStopped) return;
          if (lapsesAt === null || Date.parse(lapsesAt) > Date.now()) continue;
          await this.lapse({ namespace, service, address, port }, SYSTEM_ORIGIN);
        }
        await setImmediate();
      }
    }
  }

  private planLapse(transaction: Transaction, ref: EndpointPath, origin: Origin): void {
    const isDue = (lapseTimeOf(transaction, ref, ref) ?? Infinity) <= transaction.timeMs;
    if (!isDue || this.marker.instancesAt(transaction, ref, ref).length > 0) return;
    const before = readOverride(transaction, ref, ref);
    removeOverride(transaction, ref, ref);
    const target = { kind: 'service', namespace: ref.namespace, name: `${ref.service}/${endpointKey(ref)}` } as const;
    this.recorder.record(transaction, origin, { action: 'instance.override-lapse', target, before });
  }
}
