import dnsPacket, { type Answer, type DecodedPacket, type OptAnswer, type Packet, type Question } from 'dns-packet';

export const RCODE = { NoError: 0, FormErr: 1, ServFail: 2, NxDomain: 3, NotImp: 4, Refused: 5, BadVers: 16 } as const;
export type Rcode = (typeof RCODE)[keyof typeof RCODE];

export type Transport = 'udp' | 'tcp';

export const QUERY_BYTES_MAX = 4096;

const HEADER_BYTES = 12;
const PLAIN_UDP_BYTES_MAX = 512;
const EDNS_BYTES_MAX = 4096;
const TCP_BYTES_MAX = 65_535;
/** An OPT record and a signature. */
const ADDITIONALS_MAX = 2;

const RESPONSE_FLAG = 0x8000;
const OPCODE_BITS = 0x7800;
const ECHOED_FLAGS = OPCODE_BITS | dnsPacket.RECURSION_DESIRED | dnsPacket.CHECKING_DISABLED;

/** RFC 8914's extended error "Stale Answer". */
const STALE_OPTION = { code: 15, data: Buffer.from([0, 3]) };

interface Envelope {
  readonly id: number;
  readonly flags: number;
  readonly edns?: OptAnswer | undefined;
}

export type Query = Envelope &
  (
    | { readonly question: Question; readonly fault?: undefined }
    | { readonly question?: Question; readonly fault: Rcode }
  );

export interface Reply {
  readonly rcode: Rcode;
  readonly answers?: Answer[];
  readonly authorities?: Answer[];
  readonly additionals?: Answer[];
  readonly truncated?: boolean;
}

function decodeQuery(bytes: Buffer): DecodedPacket | null {
  // The decoder believes the counts in the header.
  const hasOneQuestion = bytes.readUInt16BE(4) === 1 && bytes.readUInt32BE(6) === 0;
  if (!hasOneQuestion || bytes.readUInt16BE(10) > ADDITIONALS_MAX || bytes.length > QUERY_BYTES_MAX) return null;
  try {
    const packet = dnsPacket.decode(bytes);
    // The reply repeats the question, which a name that is not text, or has a dot within a label, would not survive.
    const repeated = dnsPacket.encode({ questions: packet.questions }).subarray(HEADER_BYTES);
    return repeated.equals(bytes.subarray(HEADER_BYTES, HEADER_BYTES + repeated.length)) ? packet : null;
  } catch {
    return null;
  }
}

/** Null for what gets no reply: answering a response could set two servers answering each other for ever. */
export function readQuery(bytes: Buffer): Query | null {
  if (bytes.length < HEADER_BYTES) return null;
  const id = bytes.readUInt16BE(0);
  const flags = bytes.readUInt16BE(2);
  if (flags & RESPONSE_FLAG) return null;
  const packet = decodeQuery(bytes);
  const question = packet?.questions?.[0];
  const [edns, secondEdns] = packet?.additionals?.filter((record) => record.type === 'OPT') ?? [];
  if (flags & OPCODE_BITS) return { id, flags, question, edns, fault: RCODE.NotImp };
  if (!question || secondEdns) return { id, flags, question, fault: RCODE.FormErr };
  if (edns && edns.ednsVersion !== 0) return { id, flags, question, edns, fault: RCODE.BadVers };
  return { id, flags, question, edns };
}

function packetOf({ id, flags, question, edns }: Query, reply: Reply, isStale: boolean): Packet {
  const { rcode, answers, authorities, additionals = [], truncated } = reply;
  const isAuthoritative = rcode === RCODE.NoError || rcode === RCODE.NxDomain;
  const opt = edns && {
    type: 'OPT',
    name: '.',
    udpPayloadSize: EDNS_BYTES_MAX,
    extendedRcode: rcode >> 4,
    flags: edns.flags & dnsPacket.DNSSEC_OK,
    options: isStale && isAuthoritative ? [STALE_OPTION] : [],
  };
  return {
    id,
    type: 'response',
    flags:
      (flags & ECHOED_FLAGS) |
      (isAuthoritative ? dnsPacket.AUTHORITATIVE_ANSWER : 0) |
      (truncated ? dnsPacket.TRUNCATED_RESPONSE : 0) |
      (rcode & 0xf),
    questions: question ? [question] : [],
    answers,
    authorities,
    additionals: opt ? [...additionals, opt as OptAnswer] : additionals,
  };
}

export const writeReply = (query: Query, reply: Reply, isStale = false): Buffer =>
  dnsPacket.encode(packetOf(query, reply, isStale));

export const sizeOf = (records: Answer[]): number => dnsPacket.encodingLength({ answers: records }) - HEADER_BYTES;

/** How many bytes of records a reply to this query can hold. */
export function roomFor(query: Query, transport: Transport): number {
  const udpBytes = Math.min(Math.max(query.edns?.udpPayloadSize ?? 0, PLAIN_UDP_BYTES_MAX), EDNS_BYTES_MAX);
  const empty = dnsPacket.encodingLength(packetOf(query, { rcode: RCODE.NoError }, true));
  return (transport === 'udp' ? udpBytes : TCP_BYTES_MAX) - empty;
}
