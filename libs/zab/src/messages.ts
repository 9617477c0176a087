import { ByteReader, decodeBatch, MalformedInput, type Batch, type ByteWriter, type Zxid } from '#base';
import { Membership } from './membership.js';

/** `between` is a member that has left one role and is draining its disk writes before it votes. */
const STATES = ['between', 'looking', 'following', 'leading', 'established'] as const;

export const NOBODY = -1;

/** What each member keeps telling all the others; elections are decided from these alone. */
export interface Status {
  readonly id: number;
  readonly state: (typeof STATES)[number];
  /** Whom it wants, or has, as leader. */
  readonly vote: number;
  /** It may lead, and hears a quorum that could follow it. */
  readonly viable: boolean;
  /** 0 while its log is empty, when it can join any ensemble. */
  readonly lineage: number;
  readonly acceptedEpoch: number;
  readonly currentEpoch: number;
  readonly lastLogged: Zxid;
  readonly host: string;
  readonly quorumPort: number;
  readonly membership: Membership;
}

export function writeStatus(status: Status, out: ByteWriter): void {
  out.byte(STATES.indexOf(status.state)).long(status.vote).bool(status.viable);
  out.long(status.lineage);
  out.int(status.acceptedEpoch).int(status.currentEpoch).long(status.lastLogged);
  out.text(status.host).int(status.quorumPort).raw(status.membership.encode());
}

export function readStatus(id: number, input: ByteReader): Status {
  return {
    id,
    state: STATES[input.byte()] ?? 'between',
    vote: input.long(),
    viable: input.bool(),
    lineage: input.long(),
    acceptedEpoch: input.int(),
    currentEpoch: input.int(),
    lastLogged: input.long(),
    host: input.text() ?? '',
    quorumPort: input.int(),
    membership: Membership.decode(input.rest()),
  };
}

/** All that passes between a leader and a follower or observer, in the order of the four phases. */
export type Message =
  | { kind: 'followerInfo'; acceptedEpoch: number }
  | { kind: 'leaderInfo'; epoch: number }
  /** `epochEnds`: its last zxid in each epoch, newest first, back to the epoch of its commit point. */
  | { kind: 'ackEpoch'; firstPromise: boolean; currentEpoch: number; epochEnds: Zxid[] }
  | { kind: 'lineage'; lineage: number }
  /** The logs agree up to `shared`. It is a DIFF if the follower has nothing after that, and a TRUNC otherwise. */
  | { kind: 'diff'; shared: Zxid }
  | { kind: 'snap'; zxid: Zxid }
  /** Null after the last. */
  | { kind: 'snapChunk'; chunk: Buffer | null }
  | { kind: 'newLeader' }
  | { kind: 'ackNewLeader'; zxid: Zxid }
  /** `origin` marks the entries that were asked for over this very link. */
  | { kind: 'upToDate'; committed: Zxid; origin: number }
  | { kind: 'proposal'; committed: Zxid; batch: Batch }
  | { kind: 'ack'; zxid: Zxid }
  | { kind: 'commit'; zxid: Zxid }
  | { kind: 'ping'; round: number }
  | { kind: 'pong'; round: number }
  /** Between the state machines at the two ends. The bytes are only lent. */
  | { kind: 'relay'; bytes: Buffer };

export type MessageOf<Kind extends Message['kind']> = Extract<Message, { kind: Kind }>;

interface Codec<M extends Message> {
  write(message: M, out: ByteWriter): unknown;
  read(input: ByteReader): M;
}

/** A kind's place in this table is its code on the wire: add new kinds at the end. */
const CODECS: { [Kind in Message['kind']]: Codec<MessageOf<Kind>> } = {
  followerInfo: {
    write: (m, out) => out.int(m.acceptedEpoch),
    read: (input) => ({ kind: 'followerInfo', acceptedEpoch: input.int() }),
  },
  leaderInfo: { write: (m, out) => out.int(m.epoch), read: (input) => ({ kind: 'leaderInfo', epoch: input.int() }) },
  ackEpoch: {
    write(m, out) {
      out.bool(m.firstPromise).int(m.currentEpoch);
      for (const zxid of m.epochEnds) out.long(zxid);
    },
    read(input) {
      const [firstPromise, currentEpoch, epochEnds] = [input.bool(), input.int(), [input.long()]];
      while (input.remaining > 0) epochEnds.push(input.long());
      return { kind: 'ackEpoch', firstPromise, currentEpoch, epochEnds };
    },
  },
  lineage: { write: (m, out) => out.long(m.lineage), read: (input) => ({ kind: 'lineage', lineage: input.long() }) },
  diff: { write: (m, out) => out.long(m.shared), read: (input) => ({ kind: 'diff', shared: input.long() }) },
  snap: { write: (m, out) => out.long(m.zxid), read: (input) => ({ kind: 'snap', zxid: input.long() }) },
  snapChunk: {
    write: (m, out) => out.bytes(m.chunk),
    read(input) {
      const lent = input.bytes();
      return { kind: 'snapChunk', chunk: lent && Buffer.from(lent) };
    },
  },
  newLeader: { write: () => {}, read: () => ({ kind: 'newLeader' }) },
  ackNewLeader: {
    write: (m, out) => out.long(m.zxid),
    read: (input) => ({ kind: 'ackNewLeader', zxid: input.long() }),
  },
  upToDate: {
    write: (m, out) => out.long(m.committed).int(m.origin),
    read: (input) => ({ kind: 'upToDate', committed: input.long(), origin: input.int() }),
  },
  proposal: {
    write: (m, out) => out.long(m.committed).raw(m.batch.bytes),
    read: (input) => ({
      kind: 'proposal',
      committed: input.long(),
      batch: decodeBatch(new ByteReader(Buffer.from(input.rest()))),
    }),
  },
  ack: { write: (m, out) => out.long(m.zxid), read: (input) => ({ kind: 'ack', zxid: input.long() }) },
  commit: { write: (m, out) => out.long(m.zxid), read: (input) => ({ kind: 'commit', zxid: input.long() }) },
  ping: { write: (m, out) => out.long(m.round), read: (input) => ({ kind: 'ping', round: input.long() }) },
  pong: { write: (m, out) => out.long(m.round), read: (input) => ({ kind: 'pong', round: input.long() }) },
  relay: { write: (m, out) => out.raw(m.bytes), read: (input) => ({ kind: 'relay', bytes: input.rest() }) },
};

const KINDS = Object.keys(CODECS) as Message['kind'][];

export function writeMessage(message: Message, out: ByteWriter): void {
  (CODECS[message.kind] as Codec<Message>).write(message, out.byte(KINDS.indexOf(message.kind)));
}

export function readMessage(input: ByteReader): Message {
  const kind = KINDS[input.byte()];
  if (!kind) throw new MalformedInput('a message of an unknown kind');
  return CODECS[kind].read(input);
}
