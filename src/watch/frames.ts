import type { Zxid } from '#base';
import type { Problem } from '../core/problem.js';
import type { Item } from './items.js';
import type { EndEvent, QuorumEvent } from './watch.schemas.js';

/** A revision means something only in the cluster that made it, so an id names both. */
const eventId = (clusterId: string, revision: Zxid): string => `${clusterId}:${revision}`;

/** Null unless the id is one of this cluster's. */
export function revisionIn(id: string, clusterId: string): Zxid | null {
  const [, cluster, revision] = /^(.+):(\d{1,16})$/.exec(id) ?? [];
  return cluster === clusterId ? Number(revision) : null;
}

/** All of an event but its JSON, which never holds a line break, and `EVENT_END`. */
export const eventStart = (name: string, clusterId: string, revision: Zxid): string =>
  `id: ${eventId(clusterId, revision)}\nevent: ${name}\ndata: `;

export const EVENT_END = '\n\n';

export function changeFrame(clusterId: string, revision: Zxid, items: readonly Item[]): Buffer {
  const bodies = (kind: Item['kind']): unknown[] => items.filter((item) => item.kind === kind).map(({ body }) => body);
  const data = { revision: String(revision), config: bodies('config'), instances: bodies('service') };
  return Buffer.from(eventStart('change', clusterId, revision) + JSON.stringify(data) + EVENT_END);
}

/** Its id lets a quiet stream resume from a recent revision. */
export const keepAliveFrame = (clusterId: string, revision: Zxid): string =>
  `: keep-alive\nid: ${eventId(clusterId, revision)}${EVENT_END}`;

const notice = (name: string, data: EndEvent | QuorumEvent): string =>
  `event: ${name}\ndata: ${JSON.stringify(data)}${EVENT_END}`;

export const quorumFrame = (present: boolean): string => notice('quorum', { present });

export const endFrame = ({ kind, message }: Problem): string => notice('end', { kind, detail: message });
