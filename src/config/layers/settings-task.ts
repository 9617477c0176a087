import { toJson } from '../formats/value.js';
import { answerOf, mergeLayers, type Layered } from './merge-layers.js';
import type { Origin } from './setting-tree.js';

const keyVersionOf = ({ key, version }: Origin): Origin => ({ key, version });

/** `ResolvedSettings` as JSON, without its revision. */
export function resolveSettings(layered: Layered): Buffer {
  const tree = mergeLayers(layered);
  const settings = tree.flat();
  const flat = toJson(new Map(settings.map(({ name, value }) => [name, value])));
  const origins = JSON.stringify(Object.fromEntries(settings.map(({ name, origin }) => [name, keyVersionOf(origin)])));
  const keys = JSON.stringify(layered.layers.flatMap((layer) => layer.keys.map(keyVersionOf)));
  return answerOf(`{"settings":${toJson(tree.nested())},"flat":${flat},"origins":${origins},"keys":${keys}}`);
}
