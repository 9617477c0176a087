import type { ByteReader, ByteWriter, Zxid } from '#base';

export const STAT_BYTES = 68;

export interface Stat {
  readonly czxid: Zxid;
  readonly mzxid: Zxid;
  readonly ctime: number;
  readonly mtime: number;
  readonly version: number;
  readonly cversion: number;
  readonly aversion: number;
  /** A session id needs all 64 bits. */
  readonly ephemeralOwner: bigint;
  readonly dataLength: number;
  readonly numChildren: number;
  readonly pzxid: Zxid;
}

export function readStat(input: ByteReader): Stat {
  return {
    czxid: input.long(),
    mzxid: input.long(),
    ctime: input.long(),
    mtime: input.long(),
    version: input.int(),
    cversion: input.int(),
    aversion: input.int(),
    ephemeralOwner: input.buffer.readBigInt64BE(input.skip(8)),
    dataLength: input.int(),
    numChildren: input.int(),
    pzxid: input.long(),
  };
}

export function writeStat(out: ByteWriter, stat: Stat): void {
  out.long(stat.czxid).long(stat.mzxid).long(stat.ctime).long(stat.mtime);
  const ownerAt = out.int(stat.version).int(stat.cversion).int(stat.aversion).claim(8);
  out.view.setBigInt64(ownerAt, stat.ephemeralOwner);
  out.int(stat.dataLength).int(stat.numChildren).long(stat.pzxid);
}
