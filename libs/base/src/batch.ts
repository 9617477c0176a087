import { crc32 } from 'node:zlib';
import { ByteReader, MalformedInput } from './byte-reader.js';
import { epochOf, TWO_32, zxidOf, type Zxid } from './zxid.js';

/**
 * Consecutive entries of one epoch: the unit that is proposed, logged, committed and truncated. The leader encodes
 * and checksums it once, and every member's log and every link carries those very bytes:
 *
 *     length of the rest int, CRC-32 of the rest int, previous long, last long, membership length int,
 *     membership, payload
 */
export interface Batch {
  /** The last zxid of the batch before it, so that a hole cannot go unnoticed. */
  readonly previous: Zxid;
  readonly last: Zxid;
  /** Empty unless this batch changes who is in the ensemble. */
  readonly membership: Buffer;
  readonly payload: Buffer;
  readonly bytes: Buffer;
}

export const BATCH_HEADER_BYTES = 28;

export function firstZxidOf({ previous, last }: Batch): Zxid {
  return epochOf(previous) === epochOf(last) ? previous + 1 : zxidOf(epochOf(last), 1);
}

export function encodeBatch(previous: Zxid, last: Zxid, membership: Buffer, payload: Buffer): Batch {
  const payloadAt = BATCH_HEADER_BYTES + membership.length;
  const bytes = Buffer.allocUnsafe(payloadAt + payload.length);
  bytes.writeInt32BE(bytes.length - 4, 0);
  writeZxid(bytes, previous, 8);
  writeZxid(bytes, last, 16);
  bytes.writeInt32BE(membership.length, 24);
  bytes.set(membership, BATCH_HEADER_BYTES);
  bytes.set(payload, payloadAt);
  bytes.writeUInt32BE(crc32(bytes.subarray(8)), 4);
  const stored = bytes.subarray(BATCH_HEADER_BYTES, payloadAt);
  return { previous, last, membership: stored, payload: bytes.subarray(payloadAt), bytes };
}

/** Reads one batch as views of the input. Throws `MalformedInput` if it is cut short or fails its checksum. */
export function decodeBatch(input: ByteReader): Batch {
  const start = input.at;
  const length = input.int();
  const body = new ByteReader(input.buffer, input.skip(length), input.at);
  const bytes = input.buffer.subarray(start, input.at);
  if (body.int() >>> 0 !== crc32(bytes.subarray(8))) throw new MalformedInput('a batch fails its checksum');
  const previous = body.long();
  const last = body.long();
  const membership = input.buffer.subarray(body.skip(body.int()), body.at);
  return { previous, last, membership, payload: body.rest(), bytes };
}

function writeZxid(bytes: Buffer, zxid: Zxid, at: number): void {
  bytes.writeUInt32BE(Math.floor(zxid / TWO_32), at);
  bytes.writeUInt32BE(zxid >>> 0, at + 4);
}
