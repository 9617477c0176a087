import { ByteReader, ByteWriter, NO_BYTES, type Zxid } from '#base';
import type { ClientOptions } from '../options.js';
import { RequestKind } from '../relay-format.js';

const SESSION_ID_BYTES = 8;
const PASSWORD_BYTES = 16;

/** A client's first frame. */
export class Handshake {
  readonly lastZxidSeen: Zxid;
  readonly timeoutMs: number;
  /** Null asks for a new session. */
  readonly sessionId: Buffer | null;
  private readonly password: Buffer;
  /** Null if the client is too old to say, and then expects no such byte in the reply. */
  readonly acceptsReadOnly: boolean | null;

  constructor(frame: ByteReader, { minSessionTimeoutMs, maxSessionTimeoutMs }: ClientOptions) {
    frame.int();
    this.lastZxidSeen = frame.long();
    this.timeoutMs = Math.min(Math.max(frame.int(), minSessionTimeoutMs), maxSessionTimeoutMs);
    const sessionId = frame.buffer.subarray(frame.skip(SESSION_ID_BYTES), frame.at);
    this.sessionId = sessionId.some(Boolean) ? Buffer.from(sessionId) : null;
    this.password = Buffer.from(frame.bytes() ?? NO_BYTES);
    this.acceptsReadOnly = frame.remaining > 0 ? frame.bool() : null;
  }

  /** What to ask of the leader. */
  get request(): { kind: number; body: ByteReader } {
    const body = new ByteWriter(64).int(this.timeoutMs);
    if (this.sessionId) body.bytes(this.sessionId).bytes(this.password);
    const kind = this.sessionId ? RequestKind.ResumeSession : RequestKind.OpenSession;
    return { kind, body: new ByteReader(body.written()) };
  }

  /** `grant` is the timeout, id and password. Null tells the client, for good, that its session is over. */
  writeReply(out: ByteWriter, grant: Buffer | null, isReadOnly: boolean): void {
    const start = out.beginFrame();
    out.int(0);
    if (grant) out.raw(grant);
    else out.int(0).long(0).bytes(Buffer.alloc(PASSWORD_BYTES));
    if (this.acceptsReadOnly !== null) out.bool(isReadOnly);
    out.endFrame(start);
  }

  /** A session that only this connection knows, for read-only mode. */
  localGrant(randomBytes: (count: number) => Buffer): Buffer {
    const grant = new ByteWriter().int(this.timeoutMs).raw(randomBytes(SESSION_ID_BYTES));
    return grant.bytes(randomBytes(PASSWORD_BYTES)).written();
  }
}
