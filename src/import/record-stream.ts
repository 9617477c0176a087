import { createReadStream, type ReadStream } from 'node:fs';
import adler32 from 'adler-32';
import { ByteReader, intAt, MalformedInput } from '#base';

const READ_BYTES = 1 << 20;
/** The highest `jute.maxbuffer`. It keeps a damaged length from drawing a whole file into memory. */
const RECORD_BYTES_MAX = 256 << 20;
const HEADER_BYTES = 16;
const FORMAT_VERSION = 2;

export type Chunks = AsyncIterable<Buffer>;

export const chunksOfFile = (path: string): ReadStream => createReadStream(path, { highWaterMark: READ_BYTES });

export const adlerOf = (bytes: Buffer, before = 1): number => adler32.buf(bytes, before) >>> 0;

/** A long that needs all 64 bits, as a session id does. */
export const readId = (input: ByteReader): bigint => input.buffer.readBigInt64BE(input.skip(8));

/** Reads the header that snapshots and logs share. */
export function hasHeader(input: ByteReader, magic: string): boolean {
  const at = input.skip(HEADER_BYTES);
  return input.buffer.toString('latin1', at, at + 4) === magic && intAt(input.buffer, at + 4) === FORMAT_VERSION;
}

/** Parses records that state no length of their own, from a file that may be larger than a buffer can be. */
export class RecordStream {
  private readonly input = new ByteReader();
  private readonly chunks: AsyncIterator<Buffer>;
  private passedBytes = 0;

  /** `passed` is given the bytes that have been parsed, once they are let go. */
  constructor(
    chunks: Chunks,
    private readonly passed: (bytes: Buffer) => void = () => {},
  ) {
    this.chunks = chunks[Symbol.asyncIterator]();
  }

  get position(): number {
    return this.passedBytes + this.input.at;
  }

  /** `parse` runs again if its input runs out. If the file does, this throws `MalformedInput` and does not move. */
  async next<Parsed>(parse: (input: ByteReader) => Parsed): Promise<Parsed> {
    for (;;) {
      const start = this.input.at;
      try {
        return parse(this.input);
      } catch (error) {
        this.input.at = start;
        if (!(error instanceof MalformedInput && (await this.readMore()))) throw error;
      }
    }
  }

  async isAtEnd(): Promise<boolean> {
    return this.input.remaining === 0 && !(await this.readMore());
  }

  /** All that has not been parsed. */
  async *rest(): Chunks {
    while (!(await this.isAtEnd())) yield this.input.rest();
  }

  letGo(): void {
    const { buffer, at } = this.input;
    this.passed(buffer.subarray(0, at));
    this.passedBytes += at;
    this.input.reset(buffer.subarray(at), 0, buffer.length - at);
  }

  async close(): Promise<void> {
    await this.chunks.return?.();
  }

  /** At least doubles what is held, so that a large record is parsed only a few times. */
  private async readMore(): Promise<boolean> {
    this.letGo();
    const parts = [this.input.buffer];
    const held = this.input.remaining;
    let added = 0;
    while (held < RECORD_BYTES_MAX && added <= held) {
      const chunk = await this.chunks.next();
      if (chunk.done) break;
      parts.push(chunk.value);
      added += chunk.value.length;
    }
    this.input.reset(Buffer.concat(parts), 0, held + added);
    return added > 0;
  }
}
