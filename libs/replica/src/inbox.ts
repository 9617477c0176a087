import { intAt, NO_BYTES, type ByteReader } from '#base';

/** Cuts a link's bytes into length-prefixed frames. Whole frames are read in place; only a remainder is copied. */
export class Inbox {
  private buffer = NO_BYTES;
  private at = 0;
  private end = 0;
  private isLent = false;

  get length(): number {
    return this.end - this.at;
  }

  /** Call `keep` before the lender takes the chunk back. */
  add(chunk: Buffer): void {
    if (this.length === 0) {
      this.buffer = chunk;
      this.at = 0;
      this.end = chunk.length;
      this.isLent = true;
      return;
    }
    if (this.end + chunk.length > this.buffer.length) this.moveTo((this.length + chunk.length) * 2);
    this.buffer.set(chunk, this.end);
    this.end += chunk.length;
  }

  keep(): void {
    if (this.length === 0) this.buffer = NO_BYTES;
    else if (this.isLent) this.moveTo(this.length * 2);
  }

  /** The length that the next frame claims, unchecked. Needs four bytes. */
  get frameLength(): number {
    return intAt(this.buffer, this.at);
  }

  /** Points `frame` at the next frame without taking it. False if it has not all arrived. */
  peek(frame: ByteReader, frameLength: number): boolean {
    if (this.length < 4 + frameLength) return false;
    frame.reset(this.buffer, this.at + 4, this.at + 4 + frameLength);
    return true;
  }

  take(frameLength: number): void {
    this.at += 4 + frameLength;
  }

  private moveTo(capacity: number): void {
    const own = Buffer.allocUnsafe(capacity);
    this.end = this.buffer.copy(own, 0, this.at, this.end);
    this.buffer = own;
    this.at = 0;
    this.isLent = false;
  }
}
