import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Matcher } from '../registry/instance-filter.js';
import type { Instance, ServicePath } from '../registry/registry.schemas.js';
import { showAddress } from '../settings/addresses.js';
import type { TargetGroup } from './prometheus.schemas.js';

const TURN_MS = 3;

export interface ListedService extends ServicePath {
  readonly instances: readonly Instance[];
}

function targetGroupOf({ namespace, service }: ServicePath, instance: Instance): TargetGroup {
  const { address, port, tags } = instance;
  const labels: TargetGroup['labels'] = {
    __meta_zabra_namespace: namespace,
    __meta_zabra_service: service,
    __meta_zabra_id: instance.id,
    __meta_zabra_address: address,
    __meta_zabra_port: String(port),
    __meta_zabra_scheme: instance.secure ? 'https' : 'http',
    __meta_zabra_status: instance.status,
    __meta_zabra_drained: String(instance.drained),
    __meta_zabra_weight: String(instance.weight),
    __meta_zabra_zone: instance.zone ?? '',
    __meta_zabra_version: instance.version ?? '',
    __meta_zabra_source: instance.source,
    // With a comma at each end, `.*,tag,.*` finds a tag wherever it stands.
    __meta_zabra_tags: tags.length > 0 ? `,${tags.join()},` : '',
  };
  // One label with an illegal name would make Prometheus reject the whole list.
  for (const [name, value] of Object.entries(instance.metadata)) {
    labels[`__meta_zabra_metadata_${name.replace(/\W/g, '_')}`] = value;
  }
  return { targets: [showAddress(address, port)], labels };
}

/** A JSON array, in pieces between which other work runs. */
export async function* targetGroupsJson(services: ListedService[], matches?: Matcher): AsyncGenerator<string> {
  let piece = '[';
  let separator = '';
  let pauseAtMs = performance.now() + TURN_MS;
  for (const service of services) {
    for (const instance of service.instances) {
      if (matches?.(instance) === false) continue;
      piece += separator + JSON.stringify(targetGroupOf(service, instance));
      separator = ',';
      if (performance.now() < pauseAtMs) continue;
      yield piece;
      await nextTurn();
      piece = '';
      pauseAtMs = performance.now() + TURN_MS;
    }
  }
  yield `${piece}]`;
}
