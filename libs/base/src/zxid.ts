/**
 * A transaction id: `epoch * 2^32 + counter`. A plain number compares and adds without BigInt,
 * at the price of 21 bits of epoch where the wire format has 32.
 */
export type Zxid = number;

export const TWO_32 = 0x1_0000_0000;
export const EPOCH_MAX = 2 ** 21 - 1;

export const zxidOf = (epoch: number, counter: number): Zxid => epoch * TWO_32 + counter;
export const epochOf = (zxid: Zxid): number => Math.floor(zxid / TWO_32);
export const counterOf = (zxid: Zxid): number => zxid >>> 0;
export const showZxid = (zxid: Zxid): string => `0x${zxid.toString(16)}`;
