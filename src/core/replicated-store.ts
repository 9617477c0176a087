import { setTimeout as delay } from 'node:timers/promises';
import { Injectable, type BeforeApplicationShutdown, type OnApplicationBootstrap } from '@nestjs/common';
import type { Zxid } from '#base';
import { Replica, type Application, type Gatekeeper } from '#replica';
import { openStorage } from '#storage';
import type { SessionId, TreeView } from '#tree';
import { Settings } from '../settings/settings.js';
import { Commands } from './commands.js';
import { CommitStream } from './commit-stream.js';
import { fileDisk } from './disk/file-disk.js';
import { lockDataFolder } from './disk/folder-lock.js';
import { fatal, realEnvironment, startTicking } from './environment.js';
import { Headroom } from './headroom.js';
import { LeaderHooks } from './leader-hooks.js';
import { LeaderRequests } from './leader-requests.js';
import { MemberCalls } from './member-calls.js';
import { ClientListeners } from './network/client-listeners.js';
import { showSession } from './status/connection-lines.js';
import { FourLetterWords } from './status/four-letter-words.js';
import { ZnodeStore, type Command, type CommandHandler, type CommitListener } from './znode-store.js';
import type { CommandOptions, LeaderHook, Origin, StoreStatus, ZooKeeperClient } from './znode-store.js';

const TICKS_PER_HEADROOM_CHECK = 10;
const PURGE_CHECK_MS = 100;
const CLOSED_GATE: Gatekeeper = {
  ready: false,
  admit: () => null,
  find: () => null,
  refused: () => {},
  mayTry: () => false,
  failed: () => {},
  denied: () => {},
};
const ROLES = {
  looking: 'looking',
  'read-only': 'looking',
  standalone: 'leader',
  leader: 'leader',
  follower: 'follower',
  observer: 'observer',
} as const;

/** Wires a replica to real parts below it and to the features above it. */
@Injectable()
export class ReplicatedStore extends ZnodeStore implements OnApplicationBootstrap, BeforeApplicationShutdown {
  private readonly replica: Replica;
  private readonly stream = new CommitStream();
  private readonly hooks = new LeaderHooks();
  private readonly requests: LeaderRequests;
  private readonly commands: Commands;
  private readonly calls: MemberCalls;
  private readonly headroom: Headroom;
  private readonly listeners: ClientListeners;
  private readonly statusListeners: ((status: StoreStatus) => void)[] = [];
  private readonly application: { -readonly [Key in keyof Application]: Application[Key] };
  private readonly unlock: () => void;
  private stopTicking = (): void => {};
  private announced = '';
  private ticks = 0;
  private isReviewDue = false;

  constructor(private readonly settings: Settings) {
    super();
    const { logDir, snapshotDir } = settings.storage;
    const releases = [...new Set([settings.dataDir, logDir])].map((folder) => lockDataFolder(folder));
    this.unlock = () => releases.forEach((release) => release());
    const environment = realEnvironment(settings);
    this.application = {
      gatekeeper: CLOSED_GATE,
      hook: this.hooks,
      observer: this.stream,
      refusal: null,
      applied: (zxid, timeMs) => this.stream.applied(zxid, timeMs),
      reset: () => this.stream.reset(),
      flush: () => this.stream.flush(),
      execute: (command, run) => this.commands.execute(command, run),
      answer: (question) => this.calls.answer(question),
      statusChanged: () => this.statusChanged(),
      fourLetterWord: (word, address) => words.answer(word, address),
    };
    this.replica = new Replica(settings.replica, environment, this.application);
    this.requests = new LeaderRequests(this.replica);
    this.commands = new Commands(this.requests, () => this.application.refusal);
    this.calls = new MemberCalls(this.replica);
    this.headroom = new Headroom([logDir, snapshotDir], settings.values.minFreeDiskMb * 2 ** 20, environment.log);
    this.listeners = new ClientListeners(this.replica, environment.log);
    const words = new FourLetterWords(this.replica, settings, this.listeners);
  }

  /** The ports open first, so that `ruok` is answered during a long recovery. */
  async onApplicationBootstrap(): Promise<void> {
    for (const listener of this.settings.clientListeners) await this.listeners.open(listener);
    this.stopTicking = startTicking(() => this.tick());
    await this.replica.start((events) => openStorage(fileDisk, this.settings.storage, events));
  }

  /** Before the features close the files that a snapshot may be waiting for. */
  async beforeApplicationShutdown(): Promise<void> {
    this.listeners.close();
    this.headroom.close();
    await this.replica.close();
  }

  onApplicationShutdown(): void {
    this.stopTicking();
    this.unlock();
  }

  get tree(): TreeView {
    return this.replica.tree.view;
  }

  get revision(): Zxid {
    return this.replica.tree.zxid;
  }

  get status(): StoreStatus {
    const { options, mode, leaderId, uplink, members } = this.replica;
    return {
      memberId: options.id,
      role: ROLES[mode],
      leaderId,
      epoch: uplink?.epoch ?? 0,
      members: members.map(({ id, host, role }) => ({ id, host, role })),
      refusal: this.application.refusal,
    };
  }

  async confirm(): Promise<void> {
    await this.requests.confirm();
  }

  heartbeat(session: SessionId): Promise<boolean> {
    return this.requests.confirm(session);
  }

  command<Input, Result>(
    name: string,
    handler: CommandHandler<Input, Result>,
    options?: CommandOptions<Input>,
  ): Command<Input, Result> {
    return this.commands.define(name, handler, options);
  }

  vet(check: (origin: Origin) => void): void {
    this.commands.checks.push(check);
  }

  hook(hook: LeaderHook): void {
    this.hooks.hooks.push(hook);
  }

  listen(listener: CommitListener): void {
    this.stream.add(listener);
  }

  onStatus(listener: (status: StoreStatus) => void): void {
    this.statusListeners.push(listener);
  }

  memberCall<Input, Result>(
    name: string,
    handler: (input: Input) => Result | Promise<Result>,
  ): (memberId: number, input: Input) => Promise<Result> {
    return this.calls.define(name, handler);
  }

  async purgeThrough(revision: Zxid): Promise<void> {
    while (!(await this.replica.purgeThrough(revision))) await delay(PURGE_CHECK_MS, undefined, { ref: false });
  }

  *childWatchers(path: string): Iterable<ZooKeeperClient> {
    const { tree } = this.replica;
    for (const { sessionId, caller } of tree.childWatchers(path)) {
      const { principal, address } = caller;
      if (principal.mayRead(path)) yield { session: showSession(tree, sessionId), account: principal.name, address };
    }
  }

  setGatekeeper(gatekeeper: Gatekeeper): void {
    this.application.gatekeeper = gatekeeper;
  }

  reviewAccess(): void {
    if (this.isReviewDue) return;
    this.isReviewDue = true;
    setImmediate(() => {
      this.isReviewDue = false;
      this.replica.clients.reviewAccess();
    });
  }

  private tick(): void {
    const { replica, headroom } = this;
    replica.tick();
    this.requests.tick();
    this.application.refusal = headroom.refusal;
    if (!replica.isRunning || this.ticks++ % TICKS_PER_HEADROOM_CHECK !== 0) return;
    headroom.check(replica.storage.snapshot?.bytes ?? 0).catch(fatal);
  }

  private statusChanged(): void {
    this.requests.leaderChanged();
    this.listeners.followMembership();
    const { status } = this;
    const summary = JSON.stringify(status);
    if (summary === this.announced) return;
    this.announced = summary;
    for (const listener of this.statusListeners) listener(status);
  }
}
