import type { ConfigFormat } from './config.schemas.js';

const EXTENSION_FORMATS = new Map<string | undefined, ConfigFormat>([
  ['txt', 'text'],
  ['json', 'json'],
  ['yaml', 'yaml'],
  ['yml', 'yaml'],
  ['toml', 'toml'],
  ['properties', 'properties'],
]);

export const MEDIA_TYPES: Record<ConfigFormat, string> = {
  text: 'text/plain; charset=utf-8',
  json: 'application/json',
  yaml: 'application/yaml',
  toml: 'application/toml',
  properties: 'text/x-java-properties; charset=utf-8',
  binary: 'application/octet-stream',
};

export const formatByExtension = (key: string): ConfigFormat | undefined =>
  EXTENSION_FORMATS.get(/\.(\w+)$/.exec(key)?.[1]!.toLowerCase());
