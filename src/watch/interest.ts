import type { Caller, Permission, Target } from '../auth/index.js';
import { clientOf } from '../config/client-query.js';
import { requireKeyName } from '../config/key-names.js';
import { layersOf, type LayerChoice } from '../config/layers/layer-names.js';
import { selects, type ConfigClient } from '../config/releases/audience.js';
import { Problem } from '../core/problem.js';
import { isFlagSet } from '../http/common.schemas.js';
import { matcherOf, type Matcher } from '../registry/instance-filter.js';
import { ALL_SERVICES, requireName } from '../registry/instance-paths.js';
import { keySubject, prefixSubject, serviceSubject, type Item } from './items.js';
import type { WatchQuery } from './watch.schemas.js';

const READ_PERMISSION = { config: 'config:read', service: 'service:read' } as const;

/** The keys that start with `name` or, if it is exact, that one key. */
export interface KeyRange {
  readonly name: string;
  readonly exact: boolean;
}

/** Sorted, and with none that another covers, so that walking them in turn meets each key once and in order. */
function disjointRanges(prefixes: readonly string[], keys: readonly string[]): KeyRange[] {
  const kept: KeyRange[] = [];
  for (const name of [...new Set([...prefixes, ...keys])].sort()) {
    const last = kept.at(-1);
    if (!last || last.exact || !name.startsWith(last.name)) kept.push({ name, exact: !prefixes.includes(name) });
  }
  return kept;
}

const startsWithAny = (subject: string, prefixes: readonly string[]): boolean =>
  prefixes.some((prefix) => subject.startsWith(prefix));

/** What one stream asked for, and may see. */
export class Interest {
  readonly keyRanges: readonly KeyRange[];
  readonly services: readonly string[] | 'all';
  readonly matches: Matcher | undefined;
  readonly application: LayerChoice | undefined;
  /** The prefixes of the keys that make up the application's settings. */
  readonly layers: readonly string[];
  readonly client: ConfigClient;
  readonly asksForSecrets: boolean;
  /** Only an item whose subject starts with one of these can concern the stream. */
  readonly subjects: readonly string[];
  private readonly itemSubjects: readonly string[];
  private readonly layerSubjects: readonly string[];
  private readonly needs: [Permission, Target][];

  constructor(
    readonly namespace: string,
    query: WatchQuery,
    readonly caller: Caller,
  ) {
    const { key: keys, application, profiles } = query;
    const namesAny = application !== undefined || keys.length + query.config.length + query.service.length > 0;
    const { config, service } = namesAny ? query : this.allThatIsPermitted();
    for (const key of keys) requireKeyName(key);
    for (const name of service) requireName(name, 'a service');
    if (profiles.length > 0 && !application) throw new Problem('invalid', '"profiles" needs an "application"');
    this.matches = matcherOf(query);
    if (this.matches && service.length === 0) throw new Problem('invalid', 'A filter of instances needs a "service"');

    this.keyRanges = disjointRanges(config, keys);
    this.services = service.includes(ALL_SERVICES) ? 'all' : [...new Set(service)].sort();
    this.application = application === undefined ? undefined : { applications: [application], profiles };
    const layers = this.application ? layersOf(this.application) : [];
    this.layers = layers.map((layer) => `${layer}/`);
    this.client = clientOf(query, caller);
    this.asksForSecrets = isFlagSet(query.secrets);

    const services = this.services === 'all' ? [undefined] : this.services;
    this.itemSubjects = [
      ...this.keyRanges.map(({ name, exact }) => (exact ? keySubject : prefixSubject)(namespace, name)),
      ...services.map((name) => serviceSubject(namespace, name)),
    ];
    this.layerSubjects = this.layers.map((layer) => prefixSubject(namespace, layer));
    this.subjects = [...this.itemSubjects, ...this.layerSubjects];
    this.needs = [
      ...config.map((name): [Permission, Target] => ['config:read', { namespace, name, partly: true }]),
      ...[...keys, ...layers].map((name): [Permission, Target] => ['config:read', { namespace, name }]),
      ...services.map((name): [Permission, Target] => ['service:read', { namespace, name, partly: !name }]),
    ];
  }

  /** Throws if the caller may read nothing of something that it named: silence would look like no data. */
  requireAccess(): void {
    for (const [permission, target] of this.needs) this.caller.require(permission, target);
  }

  get permitted(): boolean {
    return this.needs.every(([permission, target]) => this.caller.may(permission, target));
  }

  mayRead(kind: Item['kind'], name: string): boolean {
    return this.caller.may(READ_PERMISSION[kind], { namespace: this.namespace, name });
  }

  /** Whether it asked for the key or the service itself. */
  names(subject: string): boolean {
    return startsWithAny(subject, this.itemSubjects);
  }

  hasInLayers(subject: string): boolean {
    return startsWithAny(subject, this.layerSubjects);
  }

  /** What the client is told of an item. An instance that ceases to pass the filter is, to this client, gone. */
  partOf(item: Item): 'whole' | 'removal' | null {
    if (!this.names(item.subject) || !this.mayRead(item.kind, item.name)) return null;
    if (item.kind === 'config') return selects(item.audience, this.client) ? 'whole' : null;
    if (item.instance && (this.matches?.(item.instance) ?? true)) return 'whole';
    return item.before && (this.matches?.(item.before) ?? true) ? 'removal' : null;
  }

  changesSettings(items: readonly Item[]): boolean {
    return items.some(
      (item) => item.kind === 'config' && this.hasInLayers(item.subject) && selects(item.audience, this.client),
    );
  }

  private allThatIsPermitted(): Pick<WatchQuery, 'config' | 'service'> {
    const may = (permission: Permission): boolean =>
      this.caller.may(permission, { namespace: this.namespace, partly: true });
    if (!may('service:read')) return { config: [''], service: [] };
    return { config: may('config:read') ? [''] : [], service: [ALL_SERVICES] };
  }
}
