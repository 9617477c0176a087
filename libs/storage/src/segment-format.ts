import { crc32 } from 'node:zlib';
import { ByteReader, TWO_32, type Zxid } from '#base';
import { SECTOR_BYTES } from './disk.js';

export const SALT_BYTES = 8;
export const GROUP_HEADER_BYTES = 36;
const CHECKSUM_AT = GROUP_HEADER_BYTES - 4;

/** The first sector holds the signature and the salt. */
export const FIRST_GROUP_AT = SECTOR_BYTES;

/**
 * A group is what one write adds to a segment: this header, whole batches, and zeros up to the next sector, so that
 * no sector belongs to two writes. The batches carry their own checksums.
 *
 *     salt, sector number int, length of the batches int, previous long, committed long, CRC-32 of all these int
 */
export interface GroupHeader {
  readonly offset: number;
  readonly length: number;
  readonly previous: Zxid;
  readonly committed: Zxid;
}

export function groupBytes(length: number): number {
  return Math.ceil((GROUP_HEADER_BYTES + length) / SECTOR_BYTES) * SECTOR_BYTES;
}

export function encodeGroupHeader(salt: Buffer, { offset, length, previous, committed }: GroupHeader): Buffer {
  const bytes = Buffer.allocUnsafe(GROUP_HEADER_BYTES);
  bytes.set(salt);
  let at = SALT_BYTES;
  const ints = [offset / SECTOR_BYTES, length, previous / TWO_32, previous, committed / TWO_32, committed];
  for (const int of ints) at = bytes.writeUInt32BE(int >>> 0, at);
  bytes.writeUInt32BE(crc32(bytes.subarray(0, CHECKSUM_AT)), CHECKSUM_AT);
  return bytes;
}

/** Returns null unless `sector` starts with the header that was written at `offset` of this very segment. */
export function decodeGroupHeader(salt: Buffer, offset: number, sector: Buffer): GroupHeader | null {
  if (sector.length < GROUP_HEADER_BYTES || salt.compare(sector, 0, SALT_BYTES) !== 0) return null;
  if (sector.readUInt32BE(CHECKSUM_AT) !== crc32(sector.subarray(0, CHECKSUM_AT))) return null;
  const input = new ByteReader(sector, SALT_BYTES);
  if (input.int() !== offset / SECTOR_BYTES) return null;
  return { offset, length: input.int(), previous: input.long(), committed: input.long() };
}
