import { versionFor, type ConfigChange, type ConfigIndex, type KeyState } from '../config/config-index.js';
import type { KeyRecord } from '../config/key-records.js';
import { selects } from '../config/releases/audience.js';
import type { RegistryIndex } from '../registry/registry-index.js';
import type { EventEncoder } from './event-encoder.js';
import type { Interest, KeyRange } from './interest.js';
import { keyItem, keySubject } from './items.js';
import type { WatchedKey } from './watch.schemas.js';

const SLICE_CHARS = 64 * 1024;
const SLICE_KEYS = 1000;
/** A filter can go through many chunks of instances and write too little for the socket to stop it. */
const FILTERED_CHUNKS_PER_TURN = 8;

/**
 * The state at the moment it is made, as one event of any size that is encoded slice by slice, as fast as the client
 * reads. Until it is done, it must hear of every config change, so that it can keep what the change overwrote.
 */
export class Snapshot {
  /** The last key that was looked at; null once all were. */
  private cursor: string | null = '';
  /** Keys ahead of the cursor that have changed since, as they were for this client. */
  private readonly overwritten = new Map<string, KeyState | null>();
  private readonly services: [name: string, instances: Iterable<Buffer>][];
  private separator = '';

  constructor(
    private readonly interest: Interest,
    private readonly config: Pick<ConfigIndex, 'entries' | 'record' | 'state'>,
    registry: Pick<RegistryIndex, 'service' | 'services'>,
    private readonly encoder: Pick<EventEncoder, 'presentKey' | 'earlierKey'>,
  ) {
    const { namespace, services, matches } = interest;
    const names = services === 'all' ? [...registry.services(namespace)].map(([name]) => name) : services;
    this.services = names
      .filter((name) => interest.mayRead('service', name))
      .map((service) => [service, registry.service({ namespace, service }).captureFit(matches)]);
  }

  changed({ namespace, key, before, canaryBefore }: ConfigChange): void {
    if (this.cursor === null || key <= this.cursor || this.overwritten.has(key)) return;
    if (!this.interest.names(keySubject(namespace, key))) return;
    const hadCanary = canaryBefore && selects(canaryBefore.audience, this.interest.client);
    this.overwritten.set(key, hadCanary ? canaryBefore : before);
  }

  /** The members `config` and `services` of the event's JSON. An empty slice asks for a pause. */
  *slices(): Generator<string | Buffer> {
    const { interest } = this;
    yield '"config":[';
    while (this.cursor !== null) {
      const text = this.nextKeys(this.cursor);
      if (text !== '' || this.cursor !== null) yield text;
    }
    for (const [key, state] of this.overwritten) {
      if (!state || !interest.mayRead('config', key)) continue;
      yield this.element(this.encoder.earlierKey(keyItem(interest.namespace, key, state), interest));
    }
    yield '],"services":[';
    let filtered = 0;
    for (const [index, [name, instances]] of this.services.entries()) {
      yield `${index > 0 ? ',' : ''}{"name":${JSON.stringify(name)},"instances":[`;
      for (const piece of instances) {
        if (piece.length > 0) yield piece;
        if (interest.matches && ++filtered % FILTERED_CHUNKS_PER_TURN === 0) yield '';
      }
      yield ']}';
    }
    yield ']';
  }

  private nextKeys(after: string): string {
    const { interest } = this;
    const { namespace } = interest;
    let text = '';
    let seen = 0;
    for (const range of interest.keyRanges) {
      for (const [key, record] of this.recordsIn(range, after)) {
        if (!this.overwritten.has(key) && interest.mayRead('config', key)) {
          const state = this.config.state({ namespace, key }, versionFor(record, interest.client));
          text += this.element(this.encoder.presentKey(keyItem(namespace, key, state), interest));
        }
        this.cursor = key;
        if (++seen === SLICE_KEYS || text.length >= SLICE_CHARS) return text;
      }
    }
    this.cursor = null;
    return text;
  }

  private recordsIn({ name, exact }: KeyRange, after: string): Iterable<[key: string, record: KeyRecord]> {
    const { namespace } = this.interest;
    if (!exact) return this.config.entries(namespace, name, after);
    const record = name > after && this.config.record({ namespace, key: name });
    return record ? [[name, record]] : [];
  }

  private element(key: WatchedKey): string {
    const text = this.separator + JSON.stringify(key);
    this.separator = ',';
    return text;
  }
}
