import { ByteWriter } from '#base';
import { Op } from '#protocol';
import type { Connection } from '#replica';
import type { SessionId, Tree } from '#tree';

const OPERATION_NAMES = new Map<number, string>([
  ...[Op.Create, Op.Create2, Op.CreateContainer, Op.CreateTtl].map((op): [number, string] => [op, 'CREA']),
  [Op.Delete, 'DELE'],
  [Op.Exists, 'EXIS'],
  [Op.GetData, 'GETD'],
  [Op.SetData, 'SETD'],
  [Op.GetAcl, 'GETA'],
  [Op.SetAcl, 'SETA'],
  [Op.GetChildren, 'GETC'],
  [Op.GetChildren2, 'GETC'],
  [Op.Sync, 'SYNC'],
  [Op.Ping, 'PING'],
  [Op.Multi, 'MULT'],
  [Op.MultiRead, 'MLTR'],
  [Op.Reconfig, 'RECO'],
  [Op.SetWatches, 'SETW'],
  [Op.SetWatches2, 'SETW'],
  [Op.AddWatch, 'ADDW'],
  [0, 'SESS'],
]);

export function showSession(tree: Tree, id: SessionId): string {
  const out = new ByteWriter(8);
  tree.writeSessionId(id, out);
  return `0x${out.buffer.readBigUInt64BE().toString(16)}`;
}

/** A line of `stat`. */
export function briefLine({ link, order, replies }: Connection, details = ''): string {
  const address = link.address.includes(':') ? `[${link.address}]` : link.address;
  const counts = `queued=${order.length},recved=${replies.traffic.received},sent=${replies.traffic.sent}`;
  return ` /${address}:${link.port}[1](${counts}${details})`;
}

/** A line of `cons`. */
export function fullLine(connection: Connection, tree: Tree): string {
  const { traffic, lastZxid } = connection.replies;
  const details = {
    sid: showSession(tree, connection.sessionId),
    lop: OPERATION_NAMES.get(connection.lastOpcode) ?? 'NA',
    est: connection.establishedAtMs,
    to: connection.handshake?.timeoutMs ?? 0,
    lcxid: `0x${connection.lastXid.toString(16)}`,
    lzxid: `0x${Math.max(0, lastZxid).toString(16)}`,
    lresp: connection.establishedAtMs + connection.heardMs - connection.acceptedMs,
    llat: traffic.lastLatencyMs,
    minlat: traffic.minLatencyMs,
    avglat: Math.round(traffic.averageLatencyMs),
    maxlat: traffic.maxLatencyMs,
  };
  const pairs = Object.entries(details).map(([key, value]) => `,${key}=${value}`);
  return briefLine(connection, pairs.join(''));
}
