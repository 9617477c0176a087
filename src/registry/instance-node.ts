import type { Session, TreeView } from '#tree';
import { decodeInstance, splitMetadata, wholeMetadataOf, type Announcement, type Metadata } from './curator-format.js';
import type { Place } from './instance-paths.js';
import { ownDataOf, readMarkRecord, type Marks } from './marks/mark-records.js';
import { tagsIn, type Description, type Endpoint, type Instance } from './registry.schemas.js';
import { isExplicit } from './sessions/session-records.js';

/** A znode that lies where an instance would. */
export type InstanceNode = ReadableNode | UnreadableNode;

export interface ReadableNode {
  readonly path: string;
  readonly session: Session | undefined;
  readonly instance: Instance;
  readonly marks: Marks;
  /** As the instance gave it, with the entries that stand for fields. */
  readonly wholeMetadata: Metadata;
  /** Its session was opened by itself, and not for this one registration. */
  readonly sharesSession: boolean;
}

interface UnreadableNode {
  readonly path: string;
  readonly session: Session | undefined;
  readonly instance: null;
  readonly problem: string;
}

const NO_MARKS: Marks = {};
const NO_TAGS: string[] = [];

/** Returns the reason, as text, if a node with this data describes no instance. */
export const announcementAt = (place: Place, data: Buffer): Announcement | string =>
  place.provider ?? decodeInstance(data);

export const isSameEndpoint = (a: Endpoint, b: Endpoint): boolean =>
  a.port === b.port && a.address.toLowerCase() === b.address.toLowerCase();

function statusOf({ status }: Announcement, { drained, failing }: Marks): Instance['status'] {
  if (drained) return 'out-of-service';
  return status === 'up' && failing ? 'failing' : status;
}

export function readInstanceNode(tree: TreeView, place: Place): InstanceNode | undefined {
  const { path } = place;
  const node = tree.get(path);
  if (!node) return undefined;
  const session = tree.session(node.session);
  const record = readMarkRecord(tree, path);
  const announced = announcementAt(place, ownDataOf(record, node.data));
  if (typeof announced === 'string') return { path, session, instance: null, problem: announced };
  const { address, port, secure, metadata: wholeMetadata } = announced;
  const marks = record?.marks ?? NO_MARKS;
  // Only what came over HTTP has been checked, so no other node can ask for a probe.
  const { metadata, probe } = node.readOnly ? splitMetadata(wholeMetadata) : { metadata: wholeMetadata };
  const instance: Instance = {
    id: place.id,
    address,
    port,
    secure,
    weight: marks.weight ?? announced.weight,
    tags: tagsIn(wholeMetadata) ?? NO_TAGS,
    zone: wholeMetadata.zone ?? null,
    version: wholeMetadata.version ?? null,
    metadata,
    status: statusOf(announced, marks),
    drained: marks.drained ?? false,
    source: node.readOnly ? 'http' : place.provider ? 'dubbo' : 'zookeeper',
    registeredAt: new Date(node.createdAtMs).toISOString(),
    ttlMs: session?.timeoutMs ?? null,
    probe,
  };
  const sharesSession = node.readOnly && isExplicit(tree, node.session);
  return { path, session, instance, marks, wholeMetadata, sharesSession };
}

/** Metadata in another order is the same metadata: many languages' maps have none. */
export function saysTheSame({ instance, wholeMetadata }: ReadableNode, description: Description): boolean {
  const { address, port, secure } = description;
  const said = wholeMetadataOf(description);
  const names = Object.keys(said);
  return (
    instance.address === address &&
    instance.port === port &&
    instance.secure === secure &&
    Object.keys(wholeMetadata).length === names.length &&
    names.every((name) => wholeMetadata[name] === said[name])
  );
}
