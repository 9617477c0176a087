import { ByteWriter, type Zxid } from '#base';
import { ErrorCode } from '#protocol';
import type { Link } from '../environment.js';
import { sendAll } from '../outbox.js';
import type { Flushable, Turn } from '../turn.js';
import { Traffic } from './traffic.js';

const KEPT_BYTES_MAX = 64 << 10;
/** With this much unsent, no further request of the connection is taken. */
const BACKLOG_BYTES_PAUSE = 1 << 20;

/** One connection's replies and events, gathered in one buffer and written once a turn. */
export class Replies implements Flushable {
  readonly out = new ByteWriter(256);
  traffic = new Traffic();
  lastZxid: Zxid = 0;
  /** The link's backlog when it was last written to or drained: cheap enough to look at for every request. */
  private unsent = 0;
  private isDirty = false;
  private isClosed = false;

  constructor(
    private readonly link: Link,
    private readonly turn: Turn,
    private readonly listener: { sent(): void; denied(): void },
  ) {}

  get backlog(): number {
    return this.link.backlog + this.out.length;
  }

  get isCongested(): boolean {
    return this.unsent + this.out.length > BACKLOG_BYTES_PAUSE;
  }

  /** Writes a reply's header. Append the body to `out`, then call `end` with what this returns. */
  begin(xid: number, zxid: Zxid): number {
    const start = this.out.beginFrame();
    this.lastZxid = zxid;
    this.out.int(xid).long(zxid).int(0);
    return start;
  }

  end(start: number, error: number): void {
    this.out.endFrame(start).view.setInt32(start + 16, error);
    this.traffic.answered++;
    if (error === ErrorCode.NoAuth) this.listener.denied();
    this.added();
  }

  /** A whole frame has been appended to `out`. */
  added(): void {
    this.traffic.sent++;
    if (this.isDirty) return;
    this.isDirty = true;
    this.turn.flushClient(this);
  }

  flush(): void {
    this.isDirty = false;
    if (this.isClosed) return;
    sendAll(this.out, this.link, KEPT_BYTES_MAX);
    this.drained();
  }

  drained(): void {
    this.unsent = this.link.backlog;
    this.listener.sent();
  }

  /** Gently, what is waiting is still sent. */
  close(gently: boolean): void {
    this.isClosed = true;
    if (!gently) return this.link.destroy();
    sendAll(this.out, this.link, 0);
    this.link.end();
  }
}
