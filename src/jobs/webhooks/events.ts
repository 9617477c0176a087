import type { TreeView } from '#tree';
import type { Permission } from '../../auth/index.js';
import type { AuditEntry } from '../../history/audit.schemas.js';
import type { Following, History } from '../../history/history.js';
import type { TimelineEvent } from '../../history/records.js';
import { auditHead, timelineHead } from '../../history/tree-state.js';
import type { EventType, NewWebhook, WebhookEvent } from './webhooks.schemas.js';

/** An event, with its place in history and what filters look at. */
export interface Occurrence {
  readonly sequence: number;
  readonly namespace: string | null;
  /** The key or the service. */
  readonly name: string;
  readonly event: WebhookEvent;
}

interface Source {
  /** The first word of its events' types. */
  readonly family: string;
  readonly permission: Permission;
  head(tree: TreeView): number;
  after(history: History, sequence: number, limit: number): Promise<Following<Occurrence>>;
}

/** A ZooKeeper client may name an instance with a megabyte of text, and events are copied into the tree. */
const TEXT_LENGTH_MAX = 1024;

const clip = (text: string): string => text.slice(0, TEXT_LENGTH_MAX);

const CONFIG_EVENTS = new Map<string, EventType>([
  ['config.publish', 'config.published'],
  ['config.delete', 'config.deleted'],
]);

function fromAudit(entry: AuditEntry): Occurrence | [] {
  const type = CONFIG_EVENTS.get(entry.action);
  if (!type || entry.outcome !== 'done') return [];
  const { namespace, name } = entry.target;
  const data = {
    namespace,
    key: name,
    version: entry.version,
    previousVersion: entry.before?.version ?? null,
    revision: entry.revision,
    actor: entry.actor,
    reason: entry.reason && clip(entry.reason),
  };
  return { sequence: Number(entry.sequence), namespace, name, event: { type, timestamp: entry.time, data } };
}

function fromTimeline(record: TimelineEvent): Occurrence {
  const { sequence, namespace, service, endpoint } = record;
  const data = {
    namespace,
    service: clip(service),
    instance: clip(record.instance),
    address: endpoint && clip(endpoint.address),
    port: endpoint?.port ?? null,
    cause: record.cause,
    revision: String(record.revision),
    actor: record.actor,
  };
  const timestamp = new Date(record.timeMs).toISOString();
  return { sequence, namespace, name: service, event: { type: `instance.${record.event}`, timestamp, data } };
}

export const SOURCES = {
  audit: {
    family: 'config',
    permission: 'config:read',
    head: (tree) => auditHead.read(tree).sequence,
    async after(history, sequence, limit) {
      const page = await history.auditAfter(sequence, limit);
      return { ...page, items: page.items.flatMap(fromAudit) };
    },
  },
  timeline: {
    family: 'instance',
    permission: 'service:read',
    head: (tree) => timelineHead.read(tree),
    async after(history, sequence, limit) {
      const page = await history.timelineAfter(sequence, limit);
      return { ...page, items: page.items.map(fromTimeline) };
    },
  },
} as const satisfies Record<string, Source>;

export type SourceName = keyof typeof SOURCES;

export const sourcesOf = (types: readonly EventType[]): SourceName[] =>
  (Object.keys(SOURCES) as SourceName[]).filter((name) => types.some((type) => type.startsWith(SOURCES[name].family)));

export const matches = (webhook: NewWebhook, { namespace, name, event }: Occurrence): boolean =>
  (webhook.namespace === null || webhook.namespace === namespace) &&
  name.startsWith(webhook.prefix) &&
  webhook.events.some((type) => type === event.type);

/** Events about one key or one instance are delivered in order. */
export const laneOf = ({ data }: WebhookEvent): string =>
  [data.namespace, data.key, data.service, data.instance].join('\n');
