import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { ZabraProcess } from './zabra-process.js';

/** Keys of zoo.cfg. `undefined` removes one. */
export type ZooSettings = Record<string, string | number | boolean | undefined>;

export type Mode = 'standalone' | 'leader' | 'follower' | 'observer' | 'read-only';

export interface HttpOptions {
  /** Text and bytes are sent as they are, and anything else as JSON. */
  body?: unknown;
  headers?: Record<string, string>;
  /** The administrator's by default; null sends none. */
  token?: string | null;
}

export interface HttpAnswer {
  status: number;
  headers: Headers;
  bytes: Buffer;
  text: string;
  /** Undefined unless the answer's content type is JSON. */
  json: any;
}

/** One `zabra serve` with its own folder and ports. Each start writes `settings` to its zoo.cfg anew. */
export class Member {
  readonly clientPort: number;
  readonly httpPort: number;
  readonly quorumPort: number;
  readonly electionPort: number;
  /** Zabra's own files are in `<dataDir>/zabra`. */
  readonly dataDir: string;
  readonly configFile: string;
  settings: ZooSettings = {};
  env: Record<string, string | undefined> = {};
  /** The latest run. */
  process: ZabraProcess | null = null;
  private earlierOutput = '';

  constructor(
    readonly id: number,
    readonly role: 'participant' | 'observer',
    folder: string,
    firstOfFourPorts: number,
    readonly adminToken: string,
  ) {
    this.clientPort = firstOfFourPorts;
    this.httpPort = firstOfFourPorts + 1;
    this.quorumPort = firstOfFourPorts + 2;
    this.electionPort = firstOfFourPorts + 3;
    this.dataDir = join(folder, `${id}`);
    this.configFile = join(folder, `${id}.cfg`);
  }

  /** The ZooKeeper port as `host:port`. */
  get address(): string {
    return `127.0.0.1:${this.clientPort}`;
  }

  get url(): string {
    return `http://127.0.0.1:${this.httpPort}`;
  }

  /** The value of its `server.N` line. */
  get serverLine(): string {
    return `127.0.0.1:${this.quorumPort}:${this.electionPort}:${this.role};${this.address}`;
  }

  get running(): boolean {
    return this.process?.running ?? false;
  }

  /** All that it has printed, over all its runs. */
  get output(): string {
    return this.earlierOutput + (this.process?.output ?? '');
  }

  /** Writes its `myid` and zoo.cfg. */
  configure(): void {
    mkdirSync(this.dataDir, { recursive: true });
    writeFileSync(join(this.dataDir, 'myid'), `${this.id}\n`);
    const lines = Object.entries(this.settings).filter(([, value]) => value !== undefined);
    writeFileSync(this.configFile, lines.map(([key, value]) => `${key}=${value}\n`).join(''));
  }

  /** Starts the process and does not wait: for a member that will have no quorum yet. */
  spawn(): ZabraProcess {
    if (this.running) throw new Error(`Member ${this.id} is already running`);
    this.configure();
    this.earlierOutput = this.output;
    const env = { ZABRA_ADMIN_TOKEN: this.adminToken, ...this.env };
    return (this.process = new ZabraProcess(['serve', this.configFile], { env }));
  }

  /** Starts it and waits until it says that a write would succeed. */
  start(): Promise<void> {
    return this.spawn().untilOutput(/^Zabra is ready/m);
  }

  async kill(): Promise<void> {
    await this.process?.end('SIGKILL');
  }

  /** Sends SIGTERM and returns the exit code. */
  stop(): Promise<number | NodeJS.Signals> {
    return this.process!.end('SIGTERM');
  }

  freeze(): void {
    this.process!.signal('SIGSTOP');
  }

  thaw(): void {
    this.process!.signal('SIGCONT');
  }

  /** Kills it and empties its disk. */
  async wipe(): Promise<void> {
    await this.kill();
    rmSync(this.dataDir, { recursive: true, force: true });
  }

  /** The answer to a four-letter word; empty if there is none within 2 s. */
  fourLetters(word: string): Promise<string> {
    const socket = connect({ host: '127.0.0.1', port: this.clientPort, signal: AbortSignal.timeout(2000) });
    socket.write(word);
    return text(socket).catch(() => '');
  }

  /** Null while it is down or not serving. */
  async mode(): Promise<Mode | null> {
    return (/^Mode: (.+)$/m.exec(await this.fourLetters('srvr'))?.[1] as Mode | undefined) ?? null;
  }

  async http(method: string, path: string, options: HttpOptions = {}): Promise<HttpAnswer> {
    const { body, token = this.adminToken } = options;
    const asJson = body !== undefined && typeof body !== 'string' && !ArrayBuffer.isView(body);
    const response = await fetch(this.url + path, {
      method,
      redirect: 'manual',
      body: asJson ? JSON.stringify(body) : (body as string | Buffer | undefined),
      headers: {
        ...(token !== null && { authorization: `Bearer ${token}` }),
        ...(asJson && { 'content-type': 'application/json' }),
        ...options.headers,
      },
    });
    const bytes = Buffer.from(await response.arrayBuffer());
    const isJson = bytes.length > 0 && /[/+]json(;|$)/.test(response.headers.get('content-type') ?? '');
    const { status, headers } = response;
    return { status, headers, bytes, text: `${bytes}`, json: isJson ? JSON.parse(`${bytes}`) : undefined };
  }
}
