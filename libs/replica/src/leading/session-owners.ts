import type { Caller, SessionId } from '#tree';
import { STRANGER } from '../relay-format.js';

export interface Owner {
  readonly session: SessionId;
  readonly origin: number;
  readonly ticket: number;
  caller: Caller;
}

const UNIDENTIFIED: Caller = { identities: [], address: '', principal: STRANGER };

/** Which connection may write for each session: the last to open or resume it. That keeps a session's order. */
export class SessionOwners {
  private readonly bySession = new Map<SessionId, Owner>();
  private readonly byOrigin = new Map<number, Map<number, Owner>>();

  find(origin: number, ticket: number): Owner | undefined {
    return this.byOrigin.get(origin)?.get(ticket);
  }

  assign(session: SessionId, origin: number, ticket: number): void {
    this.forget(session);
    const owner = { session, origin, ticket, caller: UNIDENTIFIED };
    this.bySession.set(session, owner);
    this.byOrigin.set(origin, (this.byOrigin.get(origin) ?? new Map<number, Owner>()).set(ticket, owner));
  }

  forget(session: SessionId): void {
    const owner = this.bySession.get(session);
    if (!owner) return;
    this.bySession.delete(session);
    const tickets = this.byOrigin.get(owner.origin)!;
    tickets.delete(owner.ticket);
    if (tickets.size === 0) this.byOrigin.delete(owner.origin);
  }
}
