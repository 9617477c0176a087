import type { StoreStatus } from '../core/znode-store.js';

/** The other members, with the leader last, since it has the most to do. */
export function peersOf({ members, memberId, leaderId }: StoreStatus): number[] {
  const peers = members.map(({ id }) => id).filter((id) => id !== memberId);
  return peers.sort((a, b) => Number(a === leaderId) - Number(b === leaderId));
}
