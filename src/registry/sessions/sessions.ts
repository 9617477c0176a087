import { Injectable } from '@nestjs/common';
import type { SessionId, Transaction } from '#tree';
import type { Caller } from '../../auth/index.js';
import { ZnodeStore, type Command, type Origin } from '../../core/znode-store.js';
import type { Written } from '../../http/common.schemas.js';
import { readInstanceNode } from '../instance-node.js';
import { InstanceWriter } from '../instance-writer.js';
import type { ServicePath } from '../registry.schemas.js';
import { findSession, noSuchSession, openExplicitSession, placesOf, requireSession } from './session-records.js';
import type { SessionDraft, SessionOpened, SessionRenewed, SessionView } from './sessions.schemas.js';

/** A token can be narrower than the account that owns the session. */
function requireRegistering(caller: Caller, instances: readonly ServicePath[]): void {
  for (const { namespace, service } of instances) caller.require('service:register', { namespace, name: service });
}

/** Sessions that a client opens over HTTP, to keep many instances alive with one heartbeat. */
@Injectable()
export class Sessions {
  private readonly writeOpen: Command<SessionDraft, string>;
  private readonly writeClose: Command<string, void>;

  constructor(
    private readonly store: ZnodeStore,
    private readonly writer: InstanceWriter,
  ) {
    this.writeOpen = store.command('session.open', this.planOpen.bind(this));
    this.writeClose = store.command('session.close', this.planClose.bind(this), { essential: true });
  }

  async open(draft: SessionDraft, caller: Caller): Promise<SessionOpened> {
    requireRegistering(caller, draft.instances);
    const { result: id, revision } = await this.writeOpen(draft, caller.origin);
    return { id, ttlMs: draft.ttlMs, revision: String(revision) };
  }

  async heartbeat(name: string, caller: Caller): Promise<SessionRenewed> {
    const { store } = this;
    const { actor } = caller.origin;
    let session = findSession(store.tree, name, actor);
    if (!session) {
      // This member may not have heard yet of a session that another one opened.
      await store.confirm();
      session = requireSession(store.tree, name, actor);
    }
    // Before the renewal, or refused heartbeats would keep the instances up.
    this.requireItsServices(caller, session.id);
    const count = (await store.heartbeat(session.id)) ? store.tree.ephemerals(session.id).length : 0;
    if (count === 0) throw noSuchSession(name, actor);
    // One of its nodes is its own record.
    return { ttlMs: session.timeoutMs, instances: count - 1 };
  }

  view(name: string, caller: Caller): SessionView {
    const { tree } = this.store;
    const session = requireSession(tree, name, caller.origin.actor);
    const instances = placesOf(tree, session.id)
      .filter(({ namespace, service }) => caller.may('service:read', { namespace, name: service }))
      .map(({ namespace, service, id }) => ({ namespace, service, id }));
    return { id: name, ttlMs: session.timeoutMs, instances };
  }

  async close(name: string, caller: Caller): Promise<Written> {
    await this.store.confirm();
    const { tree } = this.store;
    const session = findSession(tree, name, caller.origin.actor);
    if (session) requireRegistering(caller, placesOf(tree, session.id));
    const { revision } = await this.writeClose(name, caller.origin);
    return { revision: String(revision) };
  }

  /** An account that may register anything is spared the walk through the session's instances. */
  private requireItsServices(caller: Caller, id: SessionId): void {
    if (!caller.may('service:register')) requireRegistering(caller, placesOf(this.store.tree, id));
  }

  private planOpen(transaction: Transaction, { ttlMs, instances }: SessionDraft, origin: Origin): string {
    const session = String(openExplicitSession(transaction, origin.actor, ttlMs));
    for (const instance of instances) this.writer.put(transaction, instance, { ...instance, session }, origin);
    return session;
  }

  private planClose(transaction: Transaction, name: string, origin: Origin): void {
    const { id } = requireSession(transaction, name, origin.actor);
    for (const place of placesOf(transaction, id)) {
      this.writer.remove(transaction, place, readInstanceNode(transaction, place)!, origin);
    }
    transaction.closeSession(id);
  }
}
