import { toJson, type Value, type ValueMap } from '../config/formats/value.js';
import { flatten, toProperties, toYaml } from '../config/formats/write.js';
import { answerOf, mergeLayers, type Layered } from '../config/layers/merge-layers.js';
import type { SettingTree } from '../config/layers/setting-tree.js';
import { Placeholders } from './placeholders.js';
import type { MergedFormat } from './spring-path.js';

export type SpringView =
  | { readonly kind: 'environment'; readonly namespace: string; readonly withOrigins: boolean }
  | { readonly kind: 'merged'; readonly format: MergedFormat; readonly resolvePlaceholders: boolean }
  | { readonly kind: 'file'; readonly key: string };

const WRITERS: Record<MergedFormat, (settings: Value) => string> = {
  properties: (settings) => toProperties(flatten(settings)),
  yaml: toYaml,
  json: toJson,
};

const mapOf = (members: Record<string, Value>): ValueMap => new Map(Object.entries(members));

/**
 * Highest first, with the values that won. They go by layer, since Spring binds a list from one source only.
 *
 * A client asks once before it knows its profiles and once after, and keeps both answers. So a source's name holds the
 * profiles, lest the first answer replace the second, and a conditional document keeps its condition, for the client
 * to drop it from the first.
 */
function propertySources(
  tree: SettingTree,
  { layers, profiles }: Layered,
  namespace: string,
  withOrigins: boolean,
): Value {
  const byLayer = new Map(layers.toReversed().map(({ name }) => [name, new Map<string, ValueMap>()]));
  for (const { name, value, origin } of tree.flat()) {
    if (value instanceof Map) continue;
    const { key, version, onProfile } = origin;
    const layer = key.slice(0, key.indexOf('/'));
    const sources = byLayer.get(layer)!;
    const title = `zabra:${namespace}/${layer}/ for ${profiles.join()}${onProfile ? ` if ${onProfile}` : ''}`;
    const isEarly = onProfile !== undefined && profiles.join() === 'default';
    if (!sources.has(title))
      sources.set(title, mapOf(isEarly ? { 'spring.config.activate.on-profile': onProfile } : {}));
    const plain = value === null || Array.isArray(value) ? '' : value;
    sources.get(title)!.set(name, withOrigins ? mapOf({ value: plain, origin: `${key}, version ${version}` }) : plain);
  }
  return [...byLayer.values()].flatMap((sources) => Array.from(sources, ([name, source]) => mapOf({ name, source })));
}

/** For an environment, only its `propertySources`. */
export function renderForSpring({ view, ...layered }: Layered & { readonly view: SpringView }): Buffer {
  const tree = mergeLayers(layered);
  if (view.kind === 'environment') {
    return answerOf(toJson(propertySources(tree, layered, view.namespace, view.withOrigins)));
  }
  const settings = tree.nested();
  const placeholders = new Placeholders(flatten(settings));
  if (view.kind === 'file') {
    const file = layered.layers.flatMap(({ keys }) => keys).find(({ key }) => key === view.key)!;
    return answerOf(placeholders.fill(file.value.toString()));
  }
  return answerOf(WRITERS[view.format](view.resolvePlaceholders ? placeholders.fillAll(settings) : settings));
}
