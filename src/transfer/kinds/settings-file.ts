// A file of settings, each of which is one key.
import { isUtf8 } from 'node:buffer';
import { parseDocuments } from '../../config/formats/parse.js';
import { isScalar, textOf, toJson, type Value } from '../../config/formats/value.js';
import { toProperties, toYaml } from '../../config/formats/write.js';
import { withoutConditions } from '../../config/layers/merge-layers.js';
import { SettingTree } from '../../config/layers/setting-tree.js';
import { Problem } from '../../core/problem.js';
import type { Entry } from '../entries.js';
import type { FileKind } from '../transfer.schemas.js';
import { parseDotenv, toDotenv } from './dotenv.js';

export type SettingsKind = Exclude<FileKind, 'zip'>;

const WRITERS: Record<SettingsKind, (settings: Map<string, string>) => string> = {
  properties: toProperties,
  env: toDotenv,
  yaml: toYaml,
  json: (settings) => `${toJson(settings)}\n`,
};

/** A document that Spring keeps for some profiles belongs in those profiles' layers. */
function foldersOf(conditions: readonly string[], into: string): string[] {
  const profiles = conditions.map((profile) => profile.trim());
  if (profiles.length === 0) return [into];
  if (/^[^/,]+\/$/.test(into) && profiles.every((profile) => /^[\w.-]+$/.test(profile))) {
    return profiles.map((profile) => `${into.slice(0, -1)},${profile}/`);
  }
  throw new Problem(
    'unprocessable',
    `A document is only for the profile "${profiles.join()}". It can be split into keys if that is a plain name and ` +
      "`into` is an application's folder; otherwise publish the whole file as one key",
  );
}

export function readSettings(kind: SettingsKind, value: Buffer, into: string, secret: boolean): Entry[] {
  const file = { key: 'the file', value, secret };
  const documents: Value[] = kind === 'env' ? parseDotenv(file) : parseDocuments({ ...file, format: kind });
  const folders = new Map<string, SettingTree>();
  for (const document of documents.filter((document) => document !== null)) {
    if (!(document instanceof Map)) {
      const hint = Array.isArray(document) ? '; for a Consul export, use from=consul' : '';
      throw new Problem('unprocessable', `The file must hold names with values${hint}`);
    }
    const conditions: string[] = [];
    const settings = withoutConditions(document, conditions);
    for (const folder of foldersOf(conditions, into)) {
      if (!folders.has(folder)) folders.set(folder, new SettingTree());
      folders.get(folder)!.merge(settings, { origin: { key: file.key, version: 0 }, group: document, nests: false });
    }
  }
  return [...folders].flatMap(([folder, tree]) =>
    tree
      .flat()
      .filter(({ value }) => !(value instanceof Map))
      .map(({ name, value }) => ({ key: folder + name, value: Buffer.from(isScalar(value) ? textOf(value) : '') })),
  );
}

export function writeSettings(kind: SettingsKind, entries: readonly Entry[]): Buffer {
  const binary = entries.find(({ value }) => !isUtf8(value));
  if (binary) throw new Problem('unprocessable', `The value of "${binary.key}" is not text; export a zip`);
  return Buffer.from(WRITERS[kind](new Map(entries.map(({ key, value }) => [key, value.toString()]))));
}
