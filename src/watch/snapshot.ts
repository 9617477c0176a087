import type { ConfigChange, ConfigIndex, KeyState } from '../config/config-index.js';
import type { RegistryIndex } from '../registry/registry-index.js';
import { EVENT_END } from './frames.js';
import type { Interest } from './interest.js';
import { watchedKey } from './items.js';

const SLICE_CHARS = 64 * 1024;
const SLICE_KEYS = 1000;

/**
 * The state at the moment it is made, as one event of any size that is encoded slice by slice, as fast as the client
 * reads. Until it is done, it must hear of every config change, so that it can keep what the change overwrote.
 */
export class Snapshot {
  /** The last key that was looked at; null once all were. */
  private cursor: string | null = '';
  /** Keys ahead of the cursor that have changed since, as they were. */
  private readonly overwritten = new Map<string, KeyState | null>();
  private readonly services: [name: string, instances: Buffer[]][];
  private separator = '';

  constructor(
    private readonly interest: Interest,
    private readonly config: Pick<ConfigIndex, 'entries' | 'state'>,
    registry: Pick<RegistryIndex, 'service' | 'services'>,
  ) {
    const { namespace, services } = interest;
    const names = services === 'all' ? [...registry.services(namespace)].map(([name]) => name) : services;
    this.services = names
      .filter((name) => interest.mayRead('service', name))
      .map((service) => [service, registry.service({ namespace, service }).json('fit')]);
  }

  changed({ namespace, key, before }: ConfigChange): void {
    if (this.cursor === null || key <= this.cursor || namespace !== this.interest.namespace) return;
    if (this.overwritten.has(key) || !this.interest.keyPrefixes.some((prefix) => key.startsWith(prefix))) return;
    this.overwritten.set(key, before);
  }

  /** `opening` ends inside the event's JSON object, after a comma. */
  *slices(opening: string): Generator<string | Buffer> {
    yield `${opening}"config":[`;
    while (this.cursor !== null) {
      const text = this.nextKeys(this.cursor);
      if (text !== '' || this.cursor !== null) yield text;
    }
    for (const [key, state] of this.overwritten) {
      if (state && this.interest.mayRead('config', key)) yield this.element(key, state);
    }
    yield '],"services":[';
    for (const [index, [name, instances]] of this.services.entries()) {
      yield `${index > 0 ? ',' : ''}{"name":${JSON.stringify(name)},"instances":[`;
      yield* instances;
      yield ']}';
    }
    yield `]}${EVENT_END}`;
  }

  private nextKeys(after: string): string {
    const { namespace, keyPrefixes } = this.interest;
    let text = '';
    let seen = 0;
    for (const prefix of keyPrefixes) {
      for (const [key, record] of this.config.entries(namespace, prefix, after)) {
        if (!this.overwritten.has(key) && this.interest.mayRead('config', key)) {
          text += this.element(key, this.config.state({ namespace, key }, record));
        }
        this.cursor = key;
        if (++seen === SLICE_KEYS || text.length >= SLICE_CHARS) return text;
      }
    }
    this.cursor = null;
    return text;
  }

  private element(key: string, state: KeyState): string {
    const text = this.separator + JSON.stringify(watchedKey(key, state));
    this.separator = ',';
    return text;
  }
}
