import type { Instance } from '../registry/registry.schemas.js';
import { hostOf, type Host } from './hosts.js';
import { Pool } from './pool.js';

export interface Target {
  readonly host: Host;
  readonly instance: Instance;
}

/** The instances that one name stands for, by type of record. No record is in a pool twice. */
export type Pools = Partial<Record<Host['type'] | 'SRV', Pool<Target>>>;

const tagsOf = ({ tags }: Instance): Set<string | null> => new Set([null, ...tags.map((tag) => tag.toLowerCase())]);

const keysOf = ({ host, instance }: Target): [type: keyof Pools, key: string][] => [
  [host.type, host.text],
  ['SRV', `${host.text} ${instance.port}`],
];

/** The instances of one service that are fit for traffic and that DNS can point to. */
export class ServiceTargets {
  private readonly byId = new Map<string, Target>();
  private readonly byTag = new Map<string | null, Pools>();

  get isEmpty(): boolean {
    return this.byId.size === 0;
  }

  /** `tag` is in lower case, or null for all. Undefined if there is no such instance. */
  tagged(tag: string | null): Pools | undefined {
    return this.byTag.get(tag);
  }

  set(id: string, instance: Instance | null): void {
    const previous = this.byId.get(id);
    if (previous) this.remove(previous);
    const host = instance && hostOf(instance.address);
    if (host) this.add({ host, instance });
  }

  private add(target: Target): void {
    this.byId.set(target.instance.id, target);
    const keys = keysOf(target);
    for (const tag of tagsOf(target.instance)) {
      const pools = this.byTag.get(tag) ?? {};
      this.byTag.set(tag, pools);
      for (const [type, key] of keys) (pools[type] ??= new Pool()).add(key, target);
    }
  }

  private remove(target: Target): void {
    this.byId.delete(target.instance.id);
    const keys = keysOf(target);
    for (const tag of tagsOf(target.instance)) {
      const pools = this.byTag.get(tag)!;
      for (const [type, key] of keys) pools[type]!.remove(key, target);
      if (pools.SRV!.size === 0) this.byTag.delete(tag);
    }
  }
}
