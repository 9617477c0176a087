import type { Clock } from './environment.js';

export interface Flushable {
  flush(): void;
}

/**
 * The end of one pass of the event loop. All that was gathered from the ready sockets leaves together: one batch,
 * one frame to each peer and one write to each client.
 */
export class Turn {
  private readonly peers: Flushable[] = [];
  private readonly clients: Flushable[] = [];
  private isRequested = false;
  private isEnding = false;

  constructor(
    private readonly clock: Clock,
    private readonly gather: () => void,
  ) {}

  /** Has `gather` called at the end of this turn, or of the next if this one is ending. */
  request(): void {
    if (this.isRequested) return;
    this.isRequested = true;
    this.clock.defer(this.end);
  }

  flushPeer(peer: Flushable): void {
    this.peers.push(peer);
    if (!this.isEnding) this.request();
  }

  flushClient(client: Flushable): void {
    this.clients.push(client);
    if (!this.isEnding) this.request();
  }

  /** Peers go first, so that their work overlaps with the replies to clients. */
  private readonly end = (): void => {
    this.isRequested = false;
    this.isEnding = true;
    this.gather();
    while (this.peers.length + this.clients.length > 0) {
      flushAll(this.peers);
      flushAll(this.clients);
    }
    this.isEnding = false;
  };
}

function flushAll(waiting: Flushable[]): void {
  for (let index = 0; index < waiting.length; index++) waiting[index]!.flush();
  waiting.length = 0;
}
