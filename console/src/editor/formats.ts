import type { ConfigFormat } from '../api/types.js';

/** Only for highlighting: the server picks the format that is stored. */
export function formatByExtension(key: string): ConfigFormat | undefined {
  return /\.(json|ya?ml|toml|properties)$/i.exec(key)?.[1]?.toLowerCase().replace('yml', 'yaml') as
    ConfigFormat | undefined;
}
