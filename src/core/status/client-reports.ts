// The four-letter words that describe sessions and watches. They name only paths that the asker may read.
import type { Replica } from '#replica';
import { PRIVATE_ROOT, type Client, type Principal, type Tree } from '#tree';
import { briefLine, fullLine, showSession } from './connection-lines.js';
import { lines, srvr } from './server-reports.js';

const groups = (entries: Iterable<readonly [string, string[]]>, suffix = ''): string =>
  lines([...entries].flatMap(([head, items]) => [head + suffix, ...items.map((item) => `\t${item}`)]));

const isVisible = (path: string, asker: Principal): boolean => !path.startsWith(PRIVATE_ROOT) && asker.mayRead(path);

export function stat(replica: Replica): string {
  const clients = [...replica.clients.connections].map((connection) => briefLine(connection));
  return srvr(replica, lines(['Clients:', ...clients, '']));
}

/** Leaves out connections with no session, such as the asker's: go-zookeeper cannot parse their lines. */
export function cons({ clients, tree }: Replica): string {
  const attached = [...clients.connections].filter(({ sessionId }) => sessionId !== 0);
  return lines([...attached.map((connection) => fullLine(connection, tree)), '']);
}

export function wchs({ tree }: Replica): string {
  const watchers = new Set<Client>();
  let [paths, watches] = [0, 0];
  for (const [, clients] of tree.dataWatches()) {
    paths++;
    for (const client of clients) {
      watchers.add(client);
      watches++;
    }
  }
  return lines([`${watchers.size} connections watching ${paths} paths`, `Total watches:${watches}`]);
}

function sessionsByPath(tree: Tree, asker: Principal): [string, string[]][] {
  return [...tree.dataWatches()]
    .filter(([path]) => isVisible(path, asker))
    .map(([path, clients]) => [path, [...clients].map(({ sessionId }) => showSession(tree, sessionId))]);
}

export function wchp({ tree }: Replica, asker: Principal): string {
  return `${groups(sessionsByPath(tree, asker))}\n`;
}

export function wchc({ tree }: Replica, asker: Principal): string {
  const bySession = new Map<string, string[]>();
  for (const [path, sessions] of sessionsByPath(tree, asker)) {
    for (const session of sessions) (bySession.get(session) ?? bySession.set(session, []).get(session)!).push(path);
  }
  return `${groups(bySession)}\n`;
}

export function dump({ tree, clients }: Replica, asker: Principal): string {
  const sessions = [...tree.sessions()].map(({ id, timeoutMs }) => ({
    name: showSession(tree, id),
    timeoutMs,
    paths: tree.view.ephemerals(id).filter((path) => isVisible(path, asker)),
  }));
  const owners = sessions.filter(({ paths }) => paths.length > 0);
  const connections = [...clients.connections].map(
    ({ link, sessionId }) => `ip: /${link.address}:${link.port} sessionId: ${showSession(tree, sessionId)}`,
  );
  return [
    lines(['SessionTracker dump:', `Global Sessions(${sessions.length}):`]),
    lines(sessions.map(({ name, timeoutMs }) => `${name}\t${timeoutMs}ms`)),
    lines(['ephemeral nodes dump:', `Sessions with Ephemerals (${owners.length}):`]),
    groups(
      owners.map(({ name, paths }) => [name, paths]),
      ':',
    ),
    'Connections dump:\n',
    groups([[`Connections (${connections.length}):`, connections]]),
  ].join('');
}
