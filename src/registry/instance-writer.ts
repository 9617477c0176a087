import { Injectable } from '@nestjs/common';
import { parentOf } from '#protocol';
import type { Session, SessionId, Transaction } from '#tree';
import { requireNamespace } from '../config/namespace-records.js';
import { Problem } from '../core/problem.js';
import type { Origin } from '../core/znode-store.js';
import { AuditRecorder } from '../history/audit-recorder.js';
import { encodeInstance } from './curator-format.js';
import { readInstanceNode, saysTheSame, type InstanceNode, type ReadableNode } from './instance-node.js';
import { placeAt, placeOf, requireNewName, requireServicePath, type Place } from './instance-paths.js';
import { Marker } from './marks/marker.js';
import { requireProbeable } from './probes/probe.js';
import { RegistryIndex } from './registry-index.js';
import { DEFAULT_TTL_MS, type InstancePath, type Registered, type Registration } from './registry.schemas.js';
import { isExplicit, requireSession, SESSION_INSTANCES_MAX } from './sessions/session-records.js';
import { Timeline } from './timeline.js';

/** Whether a registration by this account carries on what the node lives by, where any other takes the id over. */
export function carriesOn(
  node: InstanceNode | undefined,
  { persistent, session, ttlMs = DEFAULT_TTL_MS }: Registration,
  actor: string,
): node is ReadableNode {
  if (!node?.instance || node.instance.source !== 'http') return false;
  if (persistent) return node.session === undefined;
  if (node.session?.owner !== actor) return false;
  return session ? node.session.id === Number(session) : !node.sharesSession && node.session.timeoutMs === ttlMs;
}

/** The steps by which commands, on the leader, put instances into a transaction and take them out. */
@Injectable()
export class InstanceWriter {
  constructor(
    private readonly index: RegistryIndex,
    private readonly marker: Marker,
    private readonly timeline: Timeline,
    private readonly recorder: AuditRecorder,
  ) {}

  put(transaction: Transaction, ref: InstancePath, registration: Registration, origin: Origin): Registered['outcome'] {
    requireNamespace(transaction, ref.namespace);
    requireNewName(ref.service, 'a service');
    requireNewName(ref.id, 'an instance');
    if (registration.probe) requireProbeable(registration.address);
    const place = placeOf(ref);
    const { path } = place;
    requireRoom(transaction, path);
    const previous = readInstanceNode(transaction, place);
    const kept = carriesOn(previous, registration, origin.actor) ? previous : null;
    if (kept && saysTheSame(kept, registration)) return 'renewed';

    const session = kept ? (kept.session?.id ?? 0) : newLease(transaction, registration, origin.actor);
    const timeMs = kept ? transaction.get(path)!.createdAtMs : transaction.timeMs;
    const own = encodeInstance(place, registration, { timeMs, persistent: session === 0 });
    if (!kept) transaction.remove(path);
    const data = this.marker.merge(transaction, place, own);
    transaction.put(path, data, { session, readOnly: true, containerParents: true });
    if (!kept) closeIfUnused(transaction, previous?.session);

    const before = previous?.instance ?? null;
    const wasOwn = kept !== null || previous?.session?.owner === origin.actor;
    if (previous && !wasOwn) this.audit(transaction, origin, 'instance.take-over', place, { before });
    // A persistent instance belongs to no session, and so to no account.
    else if (session === 0)
      this.audit(transaction, origin, 'instance.register', place, { before, after: registration });
    const isUpdate = kept !== null || (wasOwn && !registration.session);
    const cause = isUpdate ? 'updated' : before ? 'taken-over' : 'registered';
    this.timeline.record(transaction, origin, place, { before, after: registration, cause });
    return isUpdate ? 'updated' : 'registered';
  }

  /** Throws `not-found` if there is no such node. */
  find(transaction: Transaction, ref: InstancePath): [Place, InstanceNode] {
    requireServicePath(transaction, ref);
    // The id of a Dubbo provider is not its znode's name, so only the index knows where that lies.
    const indexed = this.index.service(ref).get(ref.id);
    const place = indexed ? placeAt(indexed.path)! : placeOf(ref);
    const node = indexed || !ref.id.includes('/') ? readInstanceNode(transaction, place) : undefined;
    if (!node) throw new Problem('not-found', `"${ref.service}" has no instance "${ref.id}"; it may have expired`);
    return [place, node];
  }

  remove(transaction: Transaction, place: Place, node: InstanceNode, origin: Origin): void {
    const before = node.instance;
    requireRoom(transaction, place.path);
    transaction.remove(place.path);
    this.marker.forget(transaction, place);
    closeIfUnused(transaction, node.session);
    if (node.session?.owner !== origin.actor) this.audit(transaction, origin, 'instance.remove', place, { before });
    this.timeline.record(transaction, origin, place, { before, after: null, cause: 'deregistered' });
  }

  /** An account's dealings with its own instances are only on the timeline; with any other they are audited too. */
  private audit(
    transaction: Transaction,
    origin: Origin,
    action: string,
    { namespace, service, id }: InstancePath,
    values: { before: object | null; after?: object },
  ): void {
    const target = { kind: 'service', namespace, name: `${service}/${id}` } as const;
    this.recorder.record(transaction, origin, { action, target, ...values });
  }
}

/** The session that a new instance lives by; 0 for a persistent one. */
function newLease(transaction: Transaction, { persistent, session, ttlMs }: Registration, actor: string): SessionId {
  if (persistent) return 0;
  if (!session) return transaction.openSession(actor, ttlMs ?? DEFAULT_TTL_MS);
  const { id } = requireSession(transaction, session, actor);
  // One of its nodes is its own record.
  if (transaction.ephemerals(id).length <= SESSION_INSTANCES_MAX) return id;
  throw new Problem('conflict', `A session holds at most ${SESSION_INSTANCES_MAX} instances; open another`);
}

/** ZooKeeper clients can put anything in a registry. */
function requireRoom(transaction: Transaction, path: string): void {
  if (transaction.get(path)?.childCount) throw new Problem('conflict', `The znode ${path} has children`);
  for (let parent = parentOf(path); parent !== '/'; parent = parentOf(parent)) {
    if (transaction.get(parent)?.session) throw new Problem('conflict', `The znode ${parent} is ephemeral`);
  }
}

/** A session that a client opened, through either door, is that client's to close. */
function closeIfUnused(transaction: Transaction, session: Session | undefined): void {
  if (session?.owner && !isExplicit(transaction, session.id)) transaction.closeSession(session.id);
}
