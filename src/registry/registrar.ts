import { Injectable } from '@nestjs/common';
import { parentOf } from '#protocol';
import type { Session, Transaction } from '#tree';
import { requireNamespace } from '../config/namespace-records.js';
import { Problem } from '../core/problem.js';
import { ZnodeStore, type Command, type Origin } from '../core/znode-store.js';
import { AuditRecorder } from '../history/audit-recorder.js';
import { encodeInstance } from './curator-format.js';
import { readInstanceNode, renewableSession, saysTheSame, type InstanceNode } from './instance-node.js';
import { pathOf, requireName, requireNewName } from './instance-paths.js';
import { RegistryIndex } from './registry-index.js';
import type { InstancePath, Registered, Registration } from './registry.schemas.js';
import { Timeline } from './timeline.js';

interface RegisterInput {
  readonly ref: InstancePath;
  readonly registration: Registration;
}

/** Registers instances that come over HTTP, and keeps their sessions alive. */
@Injectable()
export class Registrar {
  readonly deregister: Command<InstancePath, void>;
  private readonly write: Command<RegisterInput, Registered['outcome']>;

  constructor(
    private readonly store: ZnodeStore,
    private readonly index: RegistryIndex,
    private readonly timeline: Timeline,
    private readonly recorder: AuditRecorder,
  ) {
    this.write = store.command('instance.register', this.planRegister.bind(this));
    this.deregister = store.command('instance.deregister', this.planDeregister.bind(this));
  }

  /** Writes only if the registration says something new. */
  async register(ref: InstancePath, registration: Registration, origin: Origin): Promise<Registered> {
    const { ttlMs } = registration;
    const known = (): InstanceNode | undefined => this.index.service(ref).get(ref.id);
    const ownSession = (): Session | undefined => renewableSession(known(), origin.actor, ttlMs);

    // This member may not have heard yet of a registration that another one took, so it looks again once it is in step.
    let renewed: Session | undefined;
    for (let look = 0; look < 2 && !renewed; look++) {
      const session = ownSession();
      if (session && (await this.store.heartbeat(session.id)) && session.id === ownSession()?.id) renewed = session;
      else if (!session && look === 0) await this.store.confirm();
    }
    if (renewed && saysTheSame(known(), registration)) {
      return { outcome: 'renewed', revision: String(this.store.revision), ttlMs };
    }
    // Given the first answer again, an instance that has expired since would believe that it is registered.
    const { result, revision } = await this.write({ ref, registration }, { ...origin, idempotencyKey: undefined });
    return { outcome: result, revision: String(revision), ttlMs };
  }

  private planRegister(transaction: Transaction, input: RegisterInput, origin: Origin): Registered['outcome'] {
    const { ref, registration } = input;
    requireNamespace(transaction, ref.namespace);
    requireNewName(ref.service, 'a service');
    requireNewName(ref.id, 'an instance');
    const path = pathOf(ref);
    requireRoom(transaction, path);
    const previous = readInstanceNode(transaction, ref);
    const kept = renewableSession(previous, origin.actor, registration.ttlMs);
    if (kept && saysTheSame(previous, registration)) return 'renewed';

    const session = kept?.id ?? transaction.openSession(origin.actor, registration.ttlMs);
    const data = encodeInstance(ref, registration, kept ? transaction.get(path)!.createdAtMs : transaction.timeMs);
    transaction.put(path, data, { session, readOnly: true, containerParents: true });
    if (!kept) closeIfUnused(transaction, previous?.session);

    const own = previous?.session?.owner === origin.actor;
    if (previous && !own) this.auditIntervention(transaction, origin, 'instance.take-over', ref, previous);
    const cause = own ? 'updated' : previous?.instance ? 'taken-over' : 'registered';
    this.timeline.record(transaction, origin, ref, { before: previous?.instance ?? null, after: registration, cause });
    return own ? 'updated' : 'registered';
  }

  private planDeregister(transaction: Transaction, ref: InstancePath, origin: Origin): void {
    requireNamespace(transaction, ref.namespace);
    requireName(ref.service, 'a service');
    requireName(ref.id, 'an instance');
    const node = readInstanceNode(transaction, ref);
    if (!node) throw new Problem('not-found', `"${ref.service}" has no instance "${ref.id}"; it may have expired`);
    requireRoom(transaction, pathOf(ref));
    transaction.remove(pathOf(ref));
    closeIfUnused(transaction, node.session);
    if (node.session?.owner !== origin.actor) this.auditIntervention(transaction, origin, 'instance.remove', ref, node);
    this.timeline.record(transaction, origin, ref, { before: node.instance, after: null, cause: 'deregistered' });
  }

  /** An account's dealings with its own instances are only on the timeline; with anyone else's they are audited too. */
  private auditIntervention(
    transaction: Transaction,
    origin: Origin,
    action: string,
    { namespace, service, id }: InstancePath,
    { instance }: InstanceNode,
  ): void {
    const target = { kind: 'service', namespace, name: `${service}/${id}` } as const;
    this.recorder.record(transaction, origin, { action, target, before: instance });
  }
}

/** ZooKeeper clients can put anything in a registry. */
function requireRoom(transaction: Transaction, path: string): void {
  if (transaction.get(path)?.childCount) throw new Problem('conflict', `The znode ${path} has children`);
  for (let parent = parentOf(path); parent !== '/'; parent = parentOf(parent)) {
    if (transaction.get(parent)?.session) throw new Problem('conflict', `The znode ${parent} is ephemeral`);
  }
}

/** A ZooKeeper client's session is its own to close. */
function closeIfUnused(transaction: Transaction, session: Session | undefined): void {
  if (session?.owner && transaction.ephemerals(session.id).length === 0) transaction.closeSession(session.id);
}
