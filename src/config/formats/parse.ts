import type { ConfigFormat } from '../config.schemas.js';
import { readDocuments, type Content, type Parse } from './documents.js';
import { LimitError } from './format-error.js';
import { parseJson } from './json.js';
import { parseProperties } from './properties.js';
import { parseToml } from './toml.js';
import type { Value } from './value.js';
import { parseYaml } from './yaml.js';

const PARSERS: Record<ConfigFormat, Parse> = {
  json: parseJson,
  yaml: parseYaml,
  toml: parseToml,
  properties: parseProperties,
  text: (text) => [text],
  binary: () => {
    throw new LimitError('a binary value cannot be parsed');
  },
};

/** One value for each document, and at least one. It can take seconds, so only a worker's task may call it. */
export const parseDocuments = (content: Content): Value[] => readDocuments(content, PARSERS[content.format]);
