import { Injectable } from '@nestjs/common';
import type { Transaction } from '#tree';
import { Problem } from '../core/problem.js';
import { ZnodeStore, type Command, type Origin } from '../core/znode-store.js';
import { saysTheSame, type ReadableNode } from './instance-node.js';
import { placeOf } from './instance-paths.js';
import { carriesOn, InstanceWriter } from './instance-writer.js';
import { RegistryIndex } from './registry-index.js';
import type { InstancePath, Registered, Registration } from './registry.schemas.js';

interface RegisterInput {
  readonly ref: InstancePath;
  readonly registration: Registration;
}

interface DeregisterInput {
  readonly ref: InstancePath;
  readonly session: string | undefined;
}

/** Registers instances that come over HTTP, and takes a repeat as a heartbeat. */
@Injectable()
export class Registrar {
  readonly deregister: Command<DeregisterInput, void>;
  private readonly write: Command<RegisterInput, Omit<Registered, 'revision'>>;

  constructor(
    private readonly store: ZnodeStore,
    private readonly index: RegistryIndex,
    private readonly writer: InstanceWriter,
  ) {
    this.write = store.command('instance.register', (transaction, { ref, registration }: RegisterInput, origin) => {
      const outcome = writer.put(transaction, ref, registration, origin);
      return { outcome, ttlMs: transaction.session(transaction.get(placeOf(ref).path)!.session)?.timeoutMs ?? null };
    });
    this.deregister = store.command('instance.deregister', this.planDeregister.bind(this), { essential: true });
  }

  /** Writes only if the registration says something new. */
  async register(ref: InstancePath, registration: Registration, origin: Origin): Promise<Registered> {
    const renewed = await this.renew(ref, registration, origin.actor);
    if (renewed && saysTheSame(renewed, registration)) {
      return { outcome: 'renewed', revision: String(this.store.revision), ttlMs: renewed.instance.ttlMs };
    }
    // Given the first answer again, an instance that has expired since would believe that it is registered.
    const { result, revision } = await this.write({ ref, registration }, { ...origin, idempotencyKey: undefined });
    // The leader knew of a session that this member did not, and a write is no heartbeat.
    if (!renewed && result.outcome !== 'registered') await this.renew(ref, registration, origin.actor);
    return { ...result, revision: String(revision) };
  }

  /** Returns the node that the registration carries on, once the leader has confirmed that it lives. */
  private async renew(ref: InstancePath, registration: Registration, actor: string): Promise<ReadableNode | undefined> {
    const carriedOn = (): ReadableNode | undefined => {
      const node = this.index.service(ref).get(ref.id);
      return carriesOn(node, registration, actor) ? node : undefined;
    };
    // This member may not have heard yet of a registration that another one took.
    if (!carriedOn()?.session) await this.store.confirm();
    const session = carriedOn()?.session?.id;
    if (session !== undefined && !(await this.store.heartbeat(session))) return undefined;
    const node = carriedOn();
    return node?.session?.id === session ? node : undefined;
  }

  private planDeregister(transaction: Transaction, { ref, session }: DeregisterInput, origin: Origin): void {
    const [place, node] = this.writer.find(transaction, ref);
    if (session !== undefined && node.session?.id !== Number(session)) {
      throw new Problem('conflict', `"${ref.id}" does not live by the session ${session}; another has taken it over`);
    }
    this.writer.remove(transaction, place, node, origin);
  }
}
