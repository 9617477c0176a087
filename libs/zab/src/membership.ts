import { ByteReader, ByteWriter, MalformedInput, type Zxid } from '#base';
import { formatMember, parseMember } from './server-line.js';

export interface Member {
  readonly id: number;
  readonly host: string;
  readonly quorumPort: number;
  readonly electionPort: number;
  readonly role: 'participant' | 'observer';
  /** Where clients reach it, if its server line says. */
  readonly client: { readonly host: string; readonly port: number } | null;
}

/**
 * Who is in the ensemble. A change takes two log entries, each in force as soon as it is logged: a joint membership,
 * whose quorums need a majority of the old voters and of the new, then the new one alone. No two memberships that
 * can be in force together have disjoint quorums.
 */
export class Membership {
  private readonly voterSets: readonly (readonly number[])[];

  constructor(
    /** The zxid of the change that made it; 0 if it comes from the settings. */
    readonly version: Zxid,
    readonly members: readonly Member[],
    /** The members before the change, while it is under way. */
    readonly outgoing: readonly Member[] = [],
  ) {
    this.voterSets = (this.isJoint ? [members, outgoing] : [members]).map(voterIds);
  }

  get isJoint(): boolean {
    return this.outgoing.length > 0;
  }

  get voters(): number[] {
    return [...new Set(this.voterSets.flat())];
  }

  isVoter(id: number): boolean {
    return this.voterSets.some((voters) => voters.includes(id));
  }

  find(id: number): Member | undefined {
    return this.members.find((member) => member.id === id) ?? this.outgoing.find((member) => member.id === id);
  }

  hasQuorum(agrees: (id: number) => boolean): boolean {
    return this.reachedByQuorum((id) => (agrees(id) ? 1 : 0)) === 1;
  }

  /** The highest value that a quorum has reached. */
  reachedByQuorum(valueOf: (id: number) => number): number {
    let reached = Infinity;
    for (const voters of this.voterSets) {
      const falling = voters.map(valueOf).sort((a, b) => b - a);
      reached = Math.min(reached, falling[voters.length >> 1] ?? 0);
    }
    return reached;
  }

  encode(): Buffer {
    const out = new ByteWriter().long(this.version);
    for (const list of [this.members, this.outgoing]) {
      out.int(list.length);
      for (const member of list) out.long(member.id).text(formatMember(member));
    }
    return out.written();
  }

  static decode(bytes: Buffer): Membership {
    const input = new ByteReader(bytes);
    return new Membership(input.long(), readMembers(input), readMembers(input));
  }
}

export const voterIds = (members: readonly Member[]): number[] =>
  members.filter((member) => member.role === 'participant').map((member) => member.id);

function readMembers(input: ByteReader): Member[] {
  const members: Member[] = [];
  try {
    for (let left = input.int(); left > 0; left--) members.push(parseMember(input.long(), input.text() ?? ''));
  } catch (cause) {
    throw new MalformedInput('an unreadable membership', { cause });
  }
  return members;
}
