import type { Membership } from './membership.js';
import { NOBODY, type Status } from './messages.js';

/** How long a candidate with a quorum waits for voters that have neither agreed nor gone down. */
const STRAGGLER_WAIT_MS = 200;
const STATUS_LIFETIME_MS = 2000;
/** Keeps a member that a leader turns away from asking again at once. */
const RETRY_AFTER_MS = 200;

type Standing = Pick<Status, 'currentEpoch' | 'lastLogged'>;

/** Positive if `a` has the newer history. */
export const compareHistories = (a: Standing, b: Standing): number =>
  a.currentEpoch - b.currentEpoch || a.lastLogged - b.lastLogged;

const compareCandidates = (a: Status, b: Status): number => compareHistories(a, b) || a.id - b.id;

const best = (candidates: Status[]): Status | undefined => candidates.sort(compareCandidates).at(-1);

const couldFollow = (member: Status, leader: Status): boolean =>
  compareHistories(member, leader) <= 0 || !leader.membership.isVoter(member.id);

export type Ballot =
  | { readonly outcome: 'undecided'; readonly vote: number; readonly viable: boolean }
  | { readonly outcome: 'lead' }
  | { readonly outcome: 'follow'; readonly leader: Status };

/**
 * Guesses who should lead, by (epoch, last logged zxid, id), from the latest status of each member. A wrong guess
 * costs only time: safety comes from discovery. Because a status replaces the one before it, there are no rounds.
 */
export class Election {
  private readonly heard = new Map<number, { status: Status; atMs: number }>();
  /** Members whose link broke. One that was never heard from may be just starting, and is waited for. */
  private readonly down = new Set<number>();
  private nowMs = 0;
  private quorumSinceMs: number | null = null;
  private shunned = { id: NOBODY, untilMs: 0 };

  get statuses(): Status[] {
    return [...this.heard.values()].map(({ status }) => status);
  }

  statusOf(id: number): Status | undefined {
    return this.heard.get(id)?.status;
  }

  hear(status: Status): void {
    this.heard.set(status.id, { status, atMs: this.nowMs });
    this.down.delete(status.id);
  }

  lose(id: number): void {
    this.heard.delete(id);
    this.down.add(id);
  }

  /** This member has left that leader, so its last status proves nothing. */
  doubt(leader: number, turnedAway: boolean): void {
    this.heard.delete(leader);
    if (turnedAway) this.shunned = { id: leader, untilMs: this.nowMs + RETRY_AFTER_MS };
  }

  tick(elapsedMs: number): void {
    this.nowMs += elapsedMs;
    for (const [id, { atMs }] of this.heard) if (this.nowMs - atMs > STATUS_LIFETIME_MS) this.heard.delete(id);
  }

  decide(self: Status, mayLead: boolean): Ballot {
    const quorumSinceMs = this.quorumSinceMs ?? this.nowMs;
    this.quorumSinceMs = null;
    const leader = this.leaderToJoin(self);
    if (leader) return { outcome: 'follow', leader };

    const looking = this.statuses.filter((status) => status.state === 'looking');
    const followers = looking.filter((status) => couldFollow(status, self)).map((status) => status.id);
    const viable =
      mayLead && !this.isNewcomer(self) && self.membership.hasQuorum((id) => id === self.id || followers.includes(id));
    const candidates = [...looking, { ...self, viable }].filter((status) => status.viable && couldFollow(self, status));
    const vote = best(candidates)?.id ?? NOBODY;

    const agrees = (id: number): boolean => id === self.id || this.statusOf(id)?.vote === self.id;
    if (vote === self.id && self.membership.hasQuorum(agrees)) {
      const noBetterVoteCanCome = self.membership.voters.every((id) => agrees(id) || this.down.has(id));
      if (noBetterVoteCanCome || this.nowMs - quorumSinceMs >= STRAGGLER_WAIT_MS) return { outcome: 'lead' };
      this.quorumSinceMs = quorumSinceMs;
    }
    return { outcome: 'undecided', vote, viable };
  }

  private leaderToJoin(self: Status): Status | undefined {
    const open = this.statuses.filter(({ id }) => id !== this.shunned.id || this.nowMs >= this.shunned.untilMs);
    const established = best(open.filter((status) => status.state === 'established'));
    const rising = best(open.filter((status) => status.state === 'leading' && couldFollow(self, status)));
    // A leader that was cut off says `established` until it times out, while the others choose its successor.
    const isOutdated = established && established.currentEpoch < self.acceptedEpoch;
    return isOutdated ? (rising ?? established) : (established ?? rising);
  }

  /** Members that were started to join an ensemble must not found one of their own. */
  private isNewcomer(self: Status): boolean {
    const excludesSelf = (membership: Membership): boolean => membership.version > 0 && !membership.isVoter(self.id);
    return self.membership.version === 0 && this.statuses.some(({ membership }) => excludesSelf(membership));
  }
}
