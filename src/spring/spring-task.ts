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
 * One source a layer, highest first, with the values that won. Spring binds a list from one source only, which a source
 * for each key would split.
 */
function propertySources(tree: SettingTree, { layers }: Layered, namespace: string, withOrigins: boolean): Value {
  const sources = new Map(layers.toReversed().map(({ name }) => [name, new Map<string, Value>()]));
  for (const { name, value, origin } of tree.flat()) {
    if (value instanceof Map) continue;
    const plain = value === null || Array.isArray(value) ? '' : value;
    const shown = withOrigins ? mapOf({ value: plain, origin: `${origin.key}, version ${origin.version}` }) : plain;
    sources.get(origin.key.slice(0, origin.key.indexOf('/')))!.set(name, shown);
  }
  return [...sources]
    .filter(([, source]) => source.size > 0)
    .map(([layer, source]) => mapOf({ name: `zabra:${namespace}/${layer}/`, source }));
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
