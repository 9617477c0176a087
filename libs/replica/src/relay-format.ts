// What a member's uplink and the leader's sequencer say to each other, and what the leader puts in a batch.
//
//   Requests    type byte, then for each: length int, kind int, ticket int, body
//   Confirm     type byte, id long, then the sessions heard from, a long each
//   Confirmed   type byte, id long, then those of them that have ended
//   a batch     time long, then for each zxid: origin int, transaction bytes, command result bytes
import { ByteWriter, type ByteReader } from '#base';
import type { Caller, Identity, Principal } from '#tree';

export const RelayType = { Requests: 0, Confirm: 1, Confirmed: 2 } as const;

/** A request's kind is a client's opcode or one of these. Each but `Identify` is answered by exactly one entry. */
export const RequestKind = {
  /** timeout int */
  OpenSession: -1000,
  /** timeout int, session id bytes, password bytes */
  ResumeSession: -1001,
  /** Who the ticket's connection is from now on. */
  Identify: -1002,
  Command: -1003,
} as const;

/** The origin of entries that nobody waits for, such as an expiry. */
export const NO_ORIGIN = 0;

/** A client that has not been admitted as any account. */
export const STRANGER: Principal = {
  key: '',
  name: 'nobody',
  mayRead: () => false,
  mayWrite: () => false,
  leadsTo: () => false,
};

export function encodeCaller({ address, principal, identities }: Caller): Buffer {
  const out = new ByteWriter().text(address).text(principal.key);
  for (const { scheme, id } of identities) out.text(scheme).text(id);
  return out.written();
}

export function readCaller(input: ByteReader, find: (key: string) => Principal | null): Caller {
  const address = input.text() ?? '';
  const principal = find(input.text() ?? '') ?? STRANGER;
  const identities: Identity[] = [];
  while (input.remaining > 0) identities.push({ scheme: input.text() as Identity['scheme'], id: input.text() ?? '' });
  return { identities, address, principal };
}
