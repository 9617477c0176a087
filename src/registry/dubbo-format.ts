import { hash } from 'node:crypto';
import { unescape } from 'node:querystring';
import type { TreeView } from '#tree';
import { weightIn, type Announcement, type Metadata } from './curator-format.js';
import { Port, type ConsumerList } from './registry.schemas.js';

/** Dubbo's interface level is `/dubbo/<interface>/{providers,consumers}/<encoded URL>`. */
export const DUBBO_ROOT = '/dubbo';

const DUBBO_DEFAULT_WEIGHT = 100;
const CONSUMERS_MAX = 5000;

// Dubbo's URLs are not standard ones: an IPv6 address may lack its brackets, and parameters are not escaped.
const DUBBO_URL = /^([\w+.-]+):\/\/(?:[^/?]*@)?([^/?]+)[^?]*(?:\?(.*))?$/s;

/** A provider's URL can hold what lets a caller in, and grants on the service are wider than the znode's ACL. */
const CREDENTIAL = /(?:token|password|secret|secret\.?(?:access\.?)?key)$/i;

function parseName(name: string): { authority: string; parameters: Metadata } | null {
  const [, protocol, authority, query = ''] = DUBBO_URL.exec(unescape(name.replaceAll('+', ' '))) ?? [];
  if (protocol === undefined || authority === undefined) return null;
  const pairs = query.split('&').map((pair) => pair.split(/=(.*)/s));
  const shown = pairs.flatMap(([key, value = '']) => (key && !CREDENTIAL.test(key) ? [[key, value] as const] : []));
  return { authority, parameters: { ...Object.fromEntries(shown), protocol } };
}

const withoutBrackets = (host: string): string => host.replace(/^\[(.*)\]$/, '$1');

/** Returns the reason, as text, if the node's name describes no provider. */
export function decodeProvider(name: string): Announcement | string {
  const url = parseName(name);
  if (!url) return "The znode's name is not an encoded URL";
  const { authority, parameters: metadata } = url;
  const colon = authority.lastIndexOf(':');
  const port = Port.safeParse(Number(authority.slice(colon + 1))).data;
  if (colon < 1 || port === undefined) return "The URL in the znode's name has no valid host and port";
  return {
    address: withoutBrackets(authority.slice(0, colon)),
    port,
    secure: metadata['ssl-enabled'] === 'true',
    weight: weightIn(metadata) ?? DUBBO_DEFAULT_WEIGHT,
    metadata,
    status: metadata.disabled === 'true' || metadata.enabled === 'false' ? 'out-of-service' : 'up',
  };
}

/** One port can serve several groups and versions of an interface. The slash keeps the id apart from any znode's name. */
export function providerId(name: string, provider: Announcement | string): string {
  const where = typeof provider === 'string' ? 'unreadable' : `${provider.address}:${provider.port}`;
  return `${where}/${hash('sha256', name).slice(0, 12)}`;
}

export function consumersOf(tree: TreeView, service: string): ConsumerList['consumers'] {
  const names = tree.children(`${DUBBO_ROOT}/${service}/consumers`).sort().slice(0, CONSUMERS_MAX);
  return names.flatMap((name) => {
    const url = parseName(name);
    return url ? { application: url.parameters.application ?? null, address: withoutBrackets(url.authority) } : [];
  });
}
