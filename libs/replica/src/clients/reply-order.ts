import { ByteReader, ByteWriter, intAt } from '#base';

const HEADER_BYTES = 16;
const KEPT_BYTES_MAX = 64 << 10;

/** Past these a connection is not read further. Each queued read may have to be answered at once, whatever its size. */
const WRITES_MAX = 2048;
const READS_MAX = 64;
const BYTES_MAX = 4 << 20;

/** What stands in a queued request's place of a body length. */
const FORWARDED = -1;
const REFUSED = -2;

/**
 * One connection's requests that wait behind a write, in the order that their replies are due. A read keeps its body
 * here, and is served right after the write before it is applied, so it sees that write and none of the later ones.
 */
export class ReplyOrder {
  length = 0;
  /** Of the request that `shift` took last. For a refused one, `opcode` is the error. */
  xid = 0;
  opcode = 0;
  arrivedMs = 0;
  readonly body = new ByteReader();
  private readonly records = new ByteWriter(64);
  private at = 0;
  private reads = 0;
  private bytes = 0;

  get isFull(): boolean {
    return this.length >= WRITES_MAX || this.reads >= READS_MAX || this.bytes >= BYTES_MAX;
  }

  get next(): 'none' | 'write' | 'read' | 'refusal' {
    if (this.length === 0) return 'none';
    const marker = intAt(this.records.buffer, this.at);
    return marker >= 0 ? 'read' : marker === REFUSED ? 'refusal' : 'write';
  }

  pushWrite(xid: number, opcode: number, nowMs: number, size: number): void {
    this.push(FORWARDED, xid, opcode, nowMs).int(size);
    this.bytes += size;
  }

  pushRefusal(xid: number, error: number, nowMs: number): void {
    this.push(REFUSED, xid, error, nowMs);
  }

  pushRead(xid: number, opcode: number, nowMs: number, body: ByteReader): void {
    this.push(body.remaining, xid, opcode, nowMs).raw(body.buffer, body.at, body.end);
    this.reads++;
    this.bytes += body.remaining;
  }

  /** `body` is valid until the next push. */
  shift(): void {
    const { buffer } = this.records;
    const marker = intAt(buffer, this.at);
    this.xid = intAt(buffer, this.at + 4);
    this.opcode = intAt(buffer, this.at + 8);
    this.arrivedMs = intAt(buffer, this.at + 12);
    this.at += HEADER_BYTES;
    this.length--;
    if (marker === FORWARDED) {
      this.bytes -= intAt(buffer, this.at);
      this.at += 4;
    } else if (marker >= 0) {
      this.body.reset(buffer, this.at, (this.at += marker));
      this.reads--;
      this.bytes -= marker;
    }
  }

  private push(marker: number, xid: number, opcode: number, nowMs: number): ByteWriter {
    const { records } = this;
    if (this.length === 0) {
      if (records.buffer.length > KEPT_BYTES_MAX) records.renew();
      records.length = this.at = 0;
    } else if (this.at > 4096 && this.at * 2 > records.length) {
      records.buffer.copyWithin(0, this.at, records.length);
      records.length -= this.at;
      this.at = 0;
    }
    this.length++;
    return records.int(marker).int(xid).int(opcode).int(nowMs);
  }
}
