/** One end of an ordered byte stream. */
export interface Link {
  /** The other end's IP address. */
  readonly address: string;
  readonly port: number;
  /** The subject of the other end's verified TLS certificate, as RFC 2253 writes it. */
  readonly certificateSubject: string | null;
  /** Bytes given to `send` that the network has not taken yet. */
  readonly backlog: number;
  /** Returns true if the bytes are gone and the caller may reuse them; otherwise the link keeps them. */
  send(bytes: Buffer): boolean;
  /** Stops and restarts calls to `received`. */
  pause(): void;
  resume(): void;
  /** Closes once the backlog is sent. The handler hears nothing more. */
  end(): void;
  /** Closes at once. The handler hears nothing more. */
  destroy(): void;
}

/** None of these is called from inside a call to the link. */
export interface LinkHandler {
  /** The chunk is only lent: copy what is needed after the call. */
  received(chunk: Buffer): void;
  /** The backlog has fallen to zero. */
  drained(): void;
  /** The other end closed, or the link failed or never connected. */
  closed(): void;
}

export type Acceptor = (link: Link) => LinkHandler;

export interface Endpoint {
  readonly host: string;
  readonly port: number;
}

/** Links between members. */
export interface Network {
  /** Returns at once; what is sent before the link connects waits for it. Resolves the name anew each time. */
  connect(to: Endpoint, handler: LinkHandler): Link;
  /** Returns the function that stops listening. */
  listen(at: Endpoint, accept: Acceptor): () => void;
}

export interface Clock {
  /** Wall time, for Stats and records only. Deadlines count calls to `Replica.tick`. */
  nowMs(): number;
  /** Runs `task` once the input that is ready now has been handled. */
  defer(task: () => void): void;
}

export interface Log {
  info(message: string): void;
  warn(message: string): void;
}

/** All that a replica knows of the world. The server supplies real parts, and the simulator seeded ones. */
export interface Environment {
  readonly network: Network;
  readonly clock: Clock;
  readonly log: Log;
  randomBytes(count: number): Buffer;
  /** A write failed or an invariant broke: the process must stop. */
  fatal(error: unknown): void;
}
