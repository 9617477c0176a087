import { hash } from 'node:crypto';
import { unescape } from 'node:querystring';
import type { TreeView } from '#tree';
import { excessIn, weightIn, type Announcement, type Metadata } from './curator-format.js';
import { Port, type ConsumerList } from './registry.schemas.js';

/** Dubbo's interface level is `/dubbo/<interface>/{providers,consumers}/<encoded URL>`. */
export const DUBBO_ROOT = '/dubbo';

const DUBBO_DEFAULT_WEIGHT = 100;
/** Every member parses a provider's name on its apply path, and keeps its parameters in memory. */
const NAME_LENGTH_MAX = 16 * 1024;
const CONSUMERS_MAX = 5000;
const CONSUMER_NAMES_LENGTH_MAX = 4 * 1024 * 1024;

// Dubbo's URLs are not standard ones: an IPv6 address may lack its brackets, and parameters are not escaped.
const DUBBO_URL = /^([\w+.-]+):\/\/(?:[^/?]*@)?([^/?]+)[^?]*(?:\?(.*))?$/s;

/** A provider's URL can hold what lets a caller in, and grants on the service are wider than the znode's ACL. */
const CREDENTIAL = /(?:token|password|secret|secret\.?(?:access\.?)?key)$/i;

function parseName(name: string): { protocol: string; authority: string; query: string } | null {
  const [, protocol, authority, query = ''] = DUBBO_URL.exec(unescape(name.replaceAll('+', ' '))) ?? [];
  return protocol === undefined || authority === undefined ? null : { protocol, authority, query };
}

function shownParameters(query: string): Metadata {
  const pairs = query.split('&').map((pair) => pair.split(/=(.*)/s));
  const shown = pairs.flatMap(([key, value = '']) => (key && !CREDENTIAL.test(key) ? [[key, value] as const] : []));
  return Object.fromEntries(shown);
}

const withoutBrackets = (host: string): string => host.replace(/^\[(.*)\]$/, '$1');

/** Returns the reason, as text, if the node's name describes no provider. */
export function decodeProvider(name: string): Announcement | string {
  if (name.length > NAME_LENGTH_MAX) return `The znode's name is longer than ${NAME_LENGTH_MAX} characters`;
  const url = parseName(name);
  if (!url) return "The znode's name is not an encoded URL";
  const { protocol, authority, query } = url;
  const metadata: Metadata = { ...shownParameters(query), protocol };
  const colon = authority.lastIndexOf(':');
  const port = Port.safeParse(Number(authority.slice(colon + 1))).data;
  if (colon < 1 || port === undefined) return "The URL in the znode's name has no valid host and port";
  const address = withoutBrackets(authority.slice(0, colon));
  return (
    excessIn(address, metadata) ?? {
      address,
      port,
      secure: metadata['ssl-enabled'] === 'true',
      weight: weightIn(metadata) ?? DUBBO_DEFAULT_WEIGHT,
      metadata,
      status: metadata.disabled === 'true' || metadata.enabled === 'false' ? 'out-of-service' : 'up',
    }
  );
}

/** One port can serve several groups and versions of an interface. The slash keeps the id apart from any znode's name. */
export function providerId(name: string, provider: Announcement | string): string {
  const where = typeof provider === 'string' ? 'unreadable' : `${provider.address}:${provider.port}`;
  return `${where}/${hash('sha256', name).slice(0, 12)}`;
}

/** As many as can be read in one turn. */
function consumerNames(tree: Pick<TreeView, 'children'>, service: string): string[] {
  const names: string[] = [];
  let length = 0;
  for (const name of tree.children(`${DUBBO_ROOT}/${service}/consumers`)) {
    if (name.length > NAME_LENGTH_MAX) continue;
    length += name.length;
    if (names.length === CONSUMERS_MAX || length > CONSUMER_NAMES_LENGTH_MAX) break;
    names.push(name);
  }
  return names.sort();
}

export function consumersOf(tree: Pick<TreeView, 'children'>, service: string): ConsumerList['consumers'] {
  return consumerNames(tree, service).flatMap((name) => {
    const url = parseName(name);
    if (!url) return [];
    const application = /(?:^|&)application=([^&]*)/.exec(url.query)?.[1] ?? null;
    return { application, address: withoutBrackets(url.authority) };
  });
}
