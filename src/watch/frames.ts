import type { Zxid } from '#base';

/** A revision means something only in the cluster that made it, so an id names both. */
export const eventId = (clusterId: string, revision: Zxid): string => `${clusterId}:${revision}`;

/** Null unless the id is one of this cluster's. */
export function revisionIn(id: string, clusterId: string): Zxid | null {
  const [, cluster, revision] = /^(.+):(\d{1,16})$/.exec(id) ?? [];
  return cluster === clusterId ? Number(revision) : null;
}

export type EventName = 'snapshot' | 'change';

/** All of a server-sent event but its JSON, which never holds a line break, and `EVENT_END`. */
export const eventStart = (name: EventName, id: string): string => `id: ${id}\nevent: ${name}\ndata: `;

export const EVENT_END = '\n\n';

/** One `change`, encoded. */
export interface Frame {
  /** As a server-sent event. */
  readonly event: Buffer;
  /** The JSON within it. */
  readonly data: Buffer;
}

export function changeFrame(id: string, json: string): Frame {
  const start = eventStart('change', id);
  const event = Buffer.from(start + json + EVENT_END);
  return { event, data: event.subarray(Buffer.byteLength(start), -EVENT_END.length) };
}
