import { afterEach } from '@jest/globals';
import { get, type IncomingMessage } from 'node:http';
import { createParser } from 'eventsource-parser';
import { eventually } from './eventually.js';
import type { Member } from './member.js';

export interface StreamEvent {
  name: string;
  id?: string;
  data: any;
}

export interface WatchOptions {
  /** The administrator's by default. */
  token?: string;
  lastEventId?: string;
  /** Read nothing until `response.resume()`. */
  paused?: boolean;
}

/** Opens `/v1/watch/<target>`, and rejects with the status and the problem if it is refused. It never reconnects. */
export async function watch(
  member: Pick<Member, 'url' | 'adminToken'>,
  target: string,
  options: WatchOptions = {},
): Promise<Watcher> {
  const { token = member.adminToken, lastEventId, paused = false } = options;
  const headers = { authorization: `Bearer ${token}`, ...(lastEventId && { 'last-event-id': lastEventId }) };
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    get(`${member.url}/v1/watch/${target}`, { headers, agent: false }, resolve).on('error', reject);
  });
  if (response.statusCode === 200) return new Watcher(response, paused);
  throw new Error(`${response.statusCode} ${Buffer.concat(await response.toArray())}`);
}

const followed: Watcher[] = [];
afterEach(() => followed.splice(0).forEach((watcher) => watcher.close()));

/** A stream that is closed after the test. */
export async function follow(...args: Parameters<typeof watch>): Promise<Watcher> {
  const watcher = await watch(...args);
  followed.push(watcher);
  return watcher;
}

export class Watcher {
  readonly events: StreamEvent[] = [];
  /** All that has come, as it came. */
  text = '';
  closed = false;
  private taken = 0;

  constructor(
    readonly response: IncomingMessage,
    paused: boolean,
  ) {
    const parser = createParser({
      onEvent: ({ event, id, data }) => this.events.push({ name: event!, id, data: JSON.parse(data) }),
    });
    if (paused) response.pause();
    response.setEncoding('utf8').on('data', (chunk: string) => {
      this.text += chunk;
      parser.feed(chunk);
    });
    response.on('error', () => {}).on('close', () => (this.closed = true));
  }

  /** The oldest event that this method has not yet returned. */
  async next(): Promise<StreamEvent> {
    await eventually(() => this.taken < this.events.length || this.closed);
    if (this.taken === this.events.length) throw new Error(`The stream closed after: ${this.text.slice(-500)}`);
    return this.events[this.taken++];
  }

  /** Waits for the first event at or beyond this revision. */
  reach(revision: string): Promise<unknown> {
    return eventually(() => this.events.some(({ data }) => Number(data.revision) >= Number(revision)));
  }

  get lastEventId(): string | undefined {
    return this.events.findLast(({ id }) => id)?.id;
  }

  close(): void {
    this.response.destroy();
  }
}
