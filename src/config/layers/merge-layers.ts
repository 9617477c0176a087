import { isUtf8 } from 'node:buffer';
import { Problem } from '../../core/problem.js';
import { formatByExtension } from '../formats.js';
import { isStructured, type Content } from '../formats/documents.js';
import { joinName } from '../formats/names.js';
import { parseDocuments } from '../formats/parse.js';
import { textOf, type Value, type ValueMap } from '../formats/value.js';
import { flatten } from '../formats/write.js';
import { matchesProfiles } from './profile-match.js';
import { SettingTree, type Origin } from './setting-tree.js';

const ANSWER_BYTES_MAX = 32 * 1024 * 1024;
/** Spring Boot's way to keep one document of a file for some profiles, and its way before 2.4. */
const ON_PROFILE = /^spring\.(config\.activate\.on-?profile|profiles)(\[\d+\])?$/i;

export interface LayerKey extends Content, Origin {}

export interface Layer {
  readonly name: string;
  /** In name order. */
  readonly keys: readonly LayerKey[];
}

export interface Layered {
  readonly profiles: readonly string[];
  /** Lowest first. */
  readonly layers: readonly Layer[];
}

/** Moves the document's profile expressions to `found`, and leaves out the maps that held only those. */
export function withoutConditions(map: ValueMap, found: string[], parent?: string): ValueMap {
  const kept: ValueMap = new Map();
  for (const [step, value] of map) {
    const name = joinName(parent, step);
    if (value instanceof Map && value.size > 0 && name.startsWith('spring')) {
      const members = withoutConditions(value, found, name);
      if (members.size > 0) kept.set(step, members);
    } else if (ON_PROFILE.test(name)) {
      for (const list of flatten(value).values())
        found.push(
          ...textOf(list)
            .split(',')
            .filter((text) => text.trim()),
        );
    } else {
      kept.set(step, value);
    }
  }
  return kept;
}

function isActive(expressions: string[], key: string, profiles: readonly string[]): boolean {
  const active = profiles.length > 0 ? profiles : ['default'];
  const matches = expressions.map((expression) => matchesProfiles(expression, active));
  if (matches.includes(undefined)) {
    throw new Problem('unprocessable', `"${key}" has a malformed expression in spring.config.activate.on-profile`, {
      key,
    });
  }
  return matches.length === 0 || matches.includes(true);
}

/** `orders/db/url` and `orders/db.url` both set `db.url`, and a list in `orders/hosts.json` sets `hosts`. */
function settingNameOf({ key, format }: LayerKey): string {
  const name = key.slice(key.indexOf('/') + 1).replaceAll('/', '.');
  return isStructured(format) && formatByExtension(key) === format ? name.slice(0, name.lastIndexOf('.')) : name;
}

function mergeDocument(
  tree: SettingTree,
  document: ValueMap,
  { key, version, format }: LayerKey,
  profiles: readonly string[],
): void {
  const expressions: string[] = [];
  const settings = withoutConditions(document, expressions);
  if (!isActive(expressions, key, profiles)) return;
  const origin = { key, version, onProfile: expressions.join() || undefined };
  tree.merge(settings, { origin, group: document, nests: format !== 'properties' });
}

function mergeLayer(tree: SettingTree, { keys }: Layer, profiles: readonly string[]): void {
  const singles: [LayerKey, Value][] = [];
  for (const origin of keys) {
    // A key store that was published with no format is `text`, and no setting.
    if (origin.format === 'text' && !isUtf8(origin.value)) continue;
    for (const document of parseDocuments(origin)) {
      if (document instanceof Map) mergeDocument(tree, document, origin, profiles);
      else if (document !== null) singles.push([origin, document]);
    }
  }
  for (const [origin, value] of singles)
    tree.set(settingNameOf(origin), value, { origin, group: singles, nests: true });
}

export function mergeLayers({ layers, profiles }: Layered): SettingTree {
  const tree = new SettingTree();
  for (const layer of layers) mergeLayer(tree, layer, profiles);
  return tree;
}

export function answerOf(text: string): Buffer {
  if (Buffer.byteLength(text) <= ANSWER_BYTES_MAX) return Buffer.from(text);
  throw new Problem('unprocessable', `The resolved settings are larger than the limit of ${ANSWER_BYTES_MAX} bytes`);
}
