import { afterAll } from '@jest/globals';
import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { eventually } from './eventually.js';
import { Member, type ZooSettings } from './member.js';
import { Ports } from './ports.js';

export { eventually } from './eventually.js';
export type { HttpAnswer, HttpOptions, Member, ZooSettings } from './member.js';
export { runZabra, ZabraProcess } from './zabra-process.js';

export interface EnsembleOptions {
  /** One by default, which is a single server with no server line. */
  voters?: number;
  observers?: number;
  settings?: ZooSettings;
  env?: Record<string, string | undefined>;
}

const open = new Set<Ensemble>();
afterAll(() => Promise.all([...open].map((ensemble) => ensemble.close())));

/** Real processes on loopback, in a temporary folder. Whatever a test file leaves open is closed after it. */
export class Ensemble {
  /** Member ids count from 1, voters first. */
  readonly members: Member[] = [];
  readonly folder = mkdtempSync(join(tmpdir(), 'zabra-'));
  readonly adminToken = randomBytes(24).toString('hex');
  /** The master key that its members share. */
  readonly secretKeyFile = join(this.folder, 'secret.key');
  /** For a test's own servers too. */
  readonly ports = new Ports();

  private constructor(private readonly options: EnsembleOptions) {
    open.add(this);
    writeFileSync(this.secretKeyFile, `${randomBytes(32).toString('base64')}\n`);
  }

  /** Lays the members out and starts none. */
  static async create(options: EnsembleOptions = {}): Promise<Ensemble> {
    const { voters = 1, observers = 0 } = options;
    const ensemble = new Ensemble(options);
    for (let i = 0; i < voters + observers; i++) await ensemble.add(i < voters ? 'participant' : 'observer');
    const lines = voters + observers > 1 ? serverLines(ensemble.members) : {};
    for (const member of ensemble.members) member.settings = { ...lines, ...member.settings };
    return ensemble;
  }

  /** Resolves once a write would succeed on every member. */
  static async start(options: EnsembleOptions = {}): Promise<Ensemble> {
    const ensemble = await Ensemble.create(options);
    await ensemble.start();
    return ensemble;
  }

  /** Lays out one more member, with no server lines. */
  async add(role: Member['role'] = 'participant'): Promise<Member> {
    const firstPort = await this.ports.take(4);
    const member = new Member(this.members.length + 1, role, this.folder, firstPort, this.adminToken);
    member.env = { ...this.options.env };
    member.settings = {
      tickTime: 2000,
      dataDir: member.dataDir,
      clientPort: member.clientPort,
      clientPortAddress: '127.0.0.1',
      httpPort: member.httpPort,
      secretKeyFile: this.secretKeyFile,
      maxClientCnxns: 0,
      preAllocSize: 1024,
      '4lw.commands.whitelist': '*',
      ...this.options.settings,
    };
    this.members.push(member);
    return member;
  }

  get running(): Member[] {
    return this.members.filter((member) => member.running);
  }

  get connectString(): string {
    return this.members.map((member) => member.address).join();
  }

  /** Starts the members that are down, or the given ones, and waits until each is ready. */
  async start(members = this.members.filter((member) => !member.running)): Promise<void> {
    await Promise.all(members.map((member) => member.start()));
  }

  /** Waits until all of `among` are serving and exactly one of them leads. Leave frozen members out. */
  leader(among = this.running): Promise<Member> {
    return eventually(async () => {
      const modes = await Promise.all(among.map((member) => member.mode()));
      const leaders = among.filter((_, i) => modes[i] === 'leader' || modes[i] === 'standalone');
      if (leaders.length === 1 && modes.every((mode) => mode !== null && mode !== 'read-only')) return leaders[0];
      const states = among.map((member, i) => `member ${member.id} is ${modes[i]}:\n${member.output.slice(-1500)}`);
      throw new Error(`No leader that all follow; ${states.join('\n')}`);
    });
  }

  /** The running voters other than the leader. */
  async followers(): Promise<Member[]> {
    const leader = await this.leader();
    return this.running.filter((member) => member !== leader && member.role === 'participant');
  }

  async killAll(): Promise<void> {
    await Promise.all(this.members.map((member) => member.kill()));
  }

  async close(): Promise<void> {
    open.delete(this);
    await this.killAll();
    await this.ports.release();
    rmSync(this.folder, { recursive: true, force: true });
  }
}

export function serverLines(members: Member[]): ZooSettings {
  return Object.fromEntries(members.map((member) => [`server.${member.id}`, member.serverLine]));
}
