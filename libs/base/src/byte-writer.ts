import { intAt, type RawBuffer } from './byte-reader.js';
import { TWO_32 } from './zxid.js';

/** Below these sizes a loop beats the call into Node. */
const SHORT_COPY_BYTES = 128;
const SHORT_TEXT_CHARS = 24;

/** Appends big-endian values to a growing buffer; the counterpart of `ByteReader`. Lower `length` to take bytes back. */
export class ByteWriter {
  /** Replaced when it grows: read it again after any append. */
  buffer: Buffer;
  view: DataView;
  length = 0;

  constructor(private readonly initialBytes = 256) {
    this.buffer = Buffer.allocUnsafe(initialBytes);
    this.view = viewOf(this.buffer);
  }

  /** Appends `count` bytes for the caller to fill, and returns where they start. */
  claim(count: number): number {
    const start = this.length;
    if (start + count > this.buffer.length) this.grow(start + count);
    this.length = start + count;
    return start;
  }

  byte(value: number): this {
    const at = this.claim(1);
    this.buffer[at] = value;
    return this;
  }

  bool(value: boolean): this {
    return this.byte(value ? 1 : 0);
  }

  int(value: number): this {
    const at = this.claim(4);
    this.view.setInt32(at, value);
    return this;
  }

  long(value: number): this {
    const at = this.claim(8);
    this.view.setInt32(at, Math.floor(value / TWO_32));
    this.view.setInt32(at + 4, value | 0);
    return this;
  }

  text(value: string | null): this {
    if (value === null) return this.int(-1);
    if (value.length <= SHORT_TEXT_CHARS && this.shortAscii(value)) return this;
    const room = value.length > 4096 ? Buffer.byteLength(value) : value.length * 3;
    const at = this.claim(4 + room);
    this.length = at + 4 + (this.buffer as RawBuffer).utf8Write(value, at + 4, room);
    return this.endFrame(at);
  }

  /** Bytes held as a string of one character a byte. */
  binary(value: string | null): this {
    if (value === null) return this.int(-1);
    const at = this.int(value.length).claim(value.length);
    if (value.length > 0) (this.buffer as RawBuffer).latin1Write(value, at, value.length);
    return this;
  }

  bytes(value: Buffer | null): this {
    return value === null ? this.int(-1) : this.int(value.length).raw(value);
  }

  /** Copies bytes with no length before them. */
  raw(source: Buffer, start = 0, end = source.length): this {
    let at = this.claim(end - start);
    const { buffer, view } = this;
    if (end - start > SHORT_COPY_BYTES) {
      const whole = end - start === source.length;
      buffer.set(whole ? source : new Uint8Array(source.buffer, source.byteOffset + start, end - start), at);
      return this;
    }
    for (; start + 4 <= end; start += 4, at += 4) view.setInt32(at, intAt(source, start));
    while (start < end) buffer[at++] = source[start++]!;
    return this;
  }

  /** Leaves room for an int length, which `endFrame` fills in. */
  beginFrame(): number {
    return this.claim(4);
  }

  endFrame(start: number): this {
    this.view.setInt32(start, this.length - start - 4);
    return this;
  }

  /** A view of what was written, valid until the next append. */
  written(): Buffer {
    return this.buffer.subarray(0, this.length);
  }

  /** Returns a copy of what was written, and starts again. */
  take(): Buffer {
    const bytes = Buffer.from(this.written());
    this.length = 0;
    return bytes;
  }

  /** Starts again on a new buffer, so that views of the old one stay valid and a burst's memory is given back. */
  renew(): void {
    this.length = 0;
    this.grow(this.initialBytes, 0);
  }

  private shortAscii(value: string): boolean {
    const start = this.claim(4 + value.length);
    const { buffer } = this;
    let seen = 0;
    for (let index = 0; index < value.length; index++) {
      const code = value.charCodeAt(index);
      seen |= code;
      buffer[start + 4 + index] = code;
    }
    if (seen < 0x80) this.endFrame(start);
    else this.length = start;
    return seen < 0x80;
  }

  private grow(needed: number, atLeast = this.buffer.length * 2): void {
    const grown = Buffer.allocUnsafe(Math.max(needed, atLeast));
    this.buffer.copy(grown, 0, 0, this.length);
    this.buffer = grown;
    this.view = viewOf(grown);
  }
}

const viewOf = (buffer: Buffer): DataView => new DataView(buffer.buffer, buffer.byteOffset, buffer.length);
