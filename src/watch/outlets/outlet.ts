import type { ServerResponse } from 'node:http';
import type { Zxid } from '#base';
import type { Problem } from '../../core/problem.js';
import type { EventName, Frame } from '../frames.js';

/** What waits to be said between events. */
export interface Notices {
  keepAlive?: true;
  /** The member has regained or lost its quorum. */
  quorum?: boolean;
}

/** Puts a stream's events into the body of an HTTP answer. */
export interface Outlet {
  readonly kind: 'stream' | 'poll';
  readonly response: ServerResponse;
  /** It has all that it takes, and should be closed. Asked only between events. */
  readonly satisfied: boolean;

  /** Called once. `wake` gives the stream a turn. */
  open(wake: () => void): void;
  send(frame: Frame): void;
  /** An event in pieces: its JSON goes to `write`, until `finish`. */
  begin(name: EventName, revision: Zxid): void;
  write(json: string | Buffer): void;
  finish(): void;
  /** The client has been sent all that there is. */
  rest(revision: Zxid, notices: Notices): void;
  /** Between events. The client has been sent all up to `revision`. */
  close(revision: Zxid, problem?: Problem): void;
}
