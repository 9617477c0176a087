import { TWO_32 } from './zxid.js';

/** Input ended early or held an impossible length. */
export class MalformedInput extends Error {
  override readonly name = 'MalformedInput';
}

export const NO_BYTES: Buffer = Buffer.alloc(0);

/** What `toString` and `write` call after checking their arguments, which costs as much as a short copy. */
export interface RawBuffer extends Buffer {
  utf8Slice(start: number, end: number): string;
  latin1Slice(start: number, end: number): string;
  utf8Write(text: string, offset: number, length: number): number;
  latin1Write(text: string, offset: number, length: number): number;
}

export function intAt(buffer: Buffer, at: number): number {
  return (buffer[at]! << 24) | (buffer[at + 1]! << 16) | (buffer[at + 2]! << 8) | buffer[at + 3]!;
}

/** Reads big-endian values in place. Byte strings have an int length, where -1 means null. */
export class ByteReader {
  constructor(
    public buffer: Buffer = NO_BYTES,
    public at = 0,
    public end = buffer.length,
  ) {}

  reset(buffer: Buffer, at: number, end: number): this {
    this.buffer = buffer;
    this.at = at;
    this.end = end;
    return this;
  }

  get remaining(): number {
    return this.end - this.at;
  }

  /** Steps over `count` bytes and returns where they start. */
  skip(count: number): number {
    const start = this.at;
    if (count < 0 || count > this.end - start) {
      throw new MalformedInput(`a field of ${count} bytes where ${this.end - start} are left`);
    }
    this.at = start + count;
    return start;
  }

  byte(): number {
    return this.buffer[this.skip(1)]!;
  }

  bool(): boolean {
    return this.byte() !== 0;
  }

  int(): number {
    return intAt(this.buffer, this.skip(4));
  }

  /** A signed 64-bit integer, exact up to 2^53. */
  long(): number {
    const at = this.skip(8);
    return intAt(this.buffer, at) * TWO_32 + (intAt(this.buffer, at + 4) >>> 0);
  }

  text(): string | null {
    const length = this.int();
    return length === -1 ? null : (this.buffer as RawBuffer).utf8Slice(this.skip(length), this.at);
  }

  /** Bytes as a string of one character a byte, which V8 stores far more compactly than a Buffer. */
  binary(): string | null {
    const length = this.int();
    return length === -1 ? null : (this.buffer as RawBuffer).latin1Slice(this.skip(length), this.at);
  }

  /** A view of the input, not a copy. */
  bytes(): Buffer | null {
    const length = this.int();
    return length === -1 ? null : this.buffer.subarray(this.skip(length), this.at);
  }

  /** A view of all that is left. */
  rest(): Buffer {
    return this.buffer.subarray(this.skip(this.remaining), this.at);
  }
}
