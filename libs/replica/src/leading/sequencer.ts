import { ByteReader, ByteWriter, MalformedInput, Queue, type Zxid } from '#base';
import { CONFIG_PATH, ErrorCode, Op, ZnodeError } from '#protocol';
import { Planner, type Caller, type Session, type SessionId, type Tree } from '#tree';
import type { History, LeaderListener, Leadership, Member, Relay } from '#zab';
import type { Application } from '../application.js';
import type { Environment } from '../environment.js';
import { TICK_MS, type ReplicaOptions } from '../options.js';
import { NO_ORIGIN, readCaller, RelayType, RequestKind } from '../relay-format.js';
import type { Turn } from '../turn.js';
import { mayGrowTree } from './growth.js';
import { configText, isStandalone, membersAfter } from './reconfig.js';
import { SessionDeadlines } from './session-deadlines.js';
import { SessionOwners } from './session-owners.js';

/** A batch is planned, and applied, without a break: these keep each pause to a few milliseconds. */
const BATCH_ENTRIES_MAX = 4096;
const BATCH_BYTES_MAX = 1 << 20;
const BATCH_PLANNING_MS_MAX = 20;
const PASSWORD_BYTES = 16;

export interface SequencerContext {
  readonly options: ReplicaOptions;
  readonly environment: Environment;
  readonly application: Application;
  readonly turn: Turn;
  readonly tree: Tree;
  readonly history: History;
}

/** The leader's work: turns every member's requests, and its own duties, into batches of transactions. */
export class Sequencer implements LeaderListener {
  proposalBytes = { last: -1, min: -1, max: -1 };
  private readonly planner: Planner;
  private readonly deadlines = new SessionDeadlines();
  private readonly owners = new SessionOwners();
  private readonly intake = new Queue<{ origin: number; requests: ByteReader }>();
  private readonly body = new ByteReader();
  private readonly batch = new ByteWriter(65_536);
  private hasCheckedConfig = false;
  private toSweep: string[] = [];
  private sinceSweepMs = 0;

  /** The batch being planned. */
  private zxid: Zxid = 0;
  private timeMs = 0;
  private transactionAt = 0;
  private members: readonly Member[] | undefined;

  constructor(
    private readonly context: SequencerContext,
    readonly leadership: Leadership,
  ) {
    this.planner = new Planner(context.tree, context.application.hook, (text) => context.environment.log.warn(text));
    // Renewals are not replicated, so a new leader cannot know who was alive a moment ago: all get a whole timeout.
    for (const session of context.tree.sessions()) this.sessionOpened(session);
    context.turn.request();
  }

  relayed(from: Relay, bytes: Buffer): void {
    const input = new ByteReader(bytes);
    if (input.byte() === RelayType.Confirm) return this.confirm(from, input);
    this.intake.push({ origin: from.origin, requests: new ByteReader(Buffer.from(input.rest())) });
    this.ready();
  }

  ready(): void {
    if (this.hasWork) this.context.turn.request();
  }

  sessionOpened({ id, timeoutMs }: Session): void {
    this.deadlines.start(id, timeoutMs);
  }

  sessionClosed(id: SessionId): void {
    this.deadlines.forget(id);
    this.owners.forget(id);
  }

  applied(): void {
    this.planner.settle();
  }

  tick(): void {
    // Cut off from the others, it would miss the renewals that they hear.
    if (this.leadership.hearsQuorum) this.deadlines.tick();
    const { containerCheckIntervalMs: intervalMs, containerMaxPerMinute } = this.context.options;
    this.sinceSweepMs += TICK_MS;
    if (this.sinceSweepMs >= intervalMs) {
      this.sinceSweepMs = 0;
      const limit = Math.ceil((containerMaxPerMinute * intervalMs) / 60_000);
      this.toSweep = this.planner.dueNodes(this.context.environment.clock.nowMs(), limit);
    }
    this.ready();
  }

  /** Plans and proposes one batch, if there is work and room for it. */
  endTurn(): void {
    const { leadership, batch } = this;
    if (!this.hasWork || leadership.room === 0) return;
    const first = leadership.nextZxid;
    const end = first + Math.min(leadership.room, BATCH_ENTRIES_MAX);
    this.zxid = first;
    this.timeMs = this.context.environment.clock.nowMs();
    this.members = undefined;
    batch.long(this.timeMs);
    do this.planNext();
    while (this.zxid < end && this.hasWork && this.batchHasRoom);
    if (this.zxid > first) this.propose();
    else this.ready();
    if (batch.buffer.length > 4 * BATCH_BYTES_MAX) batch.renew();
    batch.length = 0;
  }

  private propose(): void {
    const { min, max } = this.proposalBytes;
    const last = this.batch.length;
    this.proposalBytes = { last, min: min < 0 ? last : Math.min(min, last), max: Math.max(max, last) };
    this.leadership.propose(this.zxid - 1, this.batch.written(), this.members);
  }

  private get batchHasRoom(): boolean {
    const plannedMs = this.context.environment.clock.nowMs() - this.timeMs;
    return this.batch.length < BATCH_BYTES_MAX && plannedMs < BATCH_PLANNING_MS_MAX && !this.members;
  }

  private get hasWork(): boolean {
    return this.intake.length > 0 || this.deadlines.hasOverdue || this.toSweep.length > 0 || !this.hasCheckedConfig;
  }

  private planNext(): void {
    if (!this.hasCheckedConfig) return this.publishConfig();
    if (this.toSweep.length > 0) {
      this.begin(NO_ORIGIN).sweep(this.toSweep.pop()!);
      return this.finish(null);
    }
    if (this.deadlines.hasOverdue) return this.expire(this.deadlines.nextOverdue());
    const { origin, requests } = this.intake.at(0)!;
    const body = this.body.reset(requests.buffer, requests.skip(requests.int()), requests.at);
    if (requests.remaining === 0) this.intake.shift();
    this.planRequest(origin, body.int(), body.int(), body);
  }

  private planRequest(origin: number, kind: number, ticket: number, body: ByteReader): void {
    const { application } = this.context;
    const owner = this.owners.find(origin, ticket);
    if (kind === RequestKind.Identify) {
      if (owner) owner.caller = readCaller(body, (key) => application.gatekeeper.find(key));
      return;
    }
    const planner = this.begin(origin);
    if (kind === RequestKind.Command) return this.finish(this.execute(body.rest()));
    if (kind === RequestKind.OpenSession || kind === RequestKind.ResumeSession) this.attach(kind, origin, ticket, body);
    else if (!owner) planner.refuse(ErrorCode.SessionMoved);
    else this.planWrite(kind, body, owner.session, owner.caller);
    this.finish(null);
  }

  private planWrite(opcode: number, body: ByteReader, session: SessionId, caller: Caller): void {
    const { planner } = this;
    try {
      if (opcode === Op.Reconfig) this.reconfigure(body, session, caller);
      else if (this.context.application.refusal !== null && mayGrowTree(opcode, body)) {
        planner.refuse(ErrorCode.QuotaExceeded);
      } else planner.request(opcode, body, session, caller);
    } catch (error) {
      if (error instanceof MalformedInput) return planner.refuse(ErrorCode.Marshalling);
      if (!(error instanceof ZnodeError)) throw error;
      if (opcode === Op.Reconfig) this.context.environment.log.warn(`Refused a reconfig of ${error.message}`);
      planner.refuse(error.code);
    }
  }

  private attach(kind: number, origin: number, ticket: number, body: ByteReader): void {
    const timeoutMs = body.int();
    const session =
      kind === RequestKind.OpenSession
        ? this.planner.openSession(timeoutMs, this.context.environment.randomBytes(PASSWORD_BYTES))
        : this.planner.resumeSession(body.bytes()!, body.bytes()!, timeoutMs);
    if (session === 0) return;
    this.owners.assign(session, origin, ticket);
    if (kind === RequestKind.ResumeSession) this.deadlines.start(session, timeoutMs);
  }

  private execute(command: Buffer): Buffer {
    let hasRun = false;
    const result = this.context.application.execute(command, (fill) => {
      this.planner.run(fill);
      hasRun = true;
    });
    if (!hasRun) this.planner.refuse(ErrorCode.ApiError);
    return result;
  }

  private expire(session: SessionId | undefined): void {
    if (session === undefined || !this.planner.isLive(session)) return;
    this.begin(NO_ORIGIN).expireSession(session);
    this.finish(null);
  }

  private reconfigure(request: ByteReader, session: SessionId, caller: Caller): void {
    const { options, history } = this.context;
    if (!options.reconfigEnabled) return this.planner.refuse(ErrorCode.ReconfigDisabled);
    if (!this.planner.isLive(session)) return this.planner.refuse(ErrorCode.SessionExpired);
    if (isStandalone(options, history.membership)) return this.planner.refuse(ErrorCode.Unimplemented);
    const inStep = [options.id, ...this.leadership.learnerIds.synced];
    const members = membersAfter(request, history.membership, inStep, options);
    if (!this.planner.mayReconfigure(caller)) return this.planner.refuse(ErrorCode.NoAuth);
    this.planner.setEnsembleConfig(configText(members, this.zxid), caller);
    this.members = members;
  }

  /** With reconfig on, the first leader moves the membership into the log, where joiners will learn it. */
  private publishConfig(): void {
    const { options, history, tree } = this.context;
    const { members, version } = history.membership;
    this.hasCheckedConfig = true;
    const isShown = !isStandalone(options, history.membership);
    if (isShown && options.reconfigEnabled && version === 0) this.members = members;
    const text = isShown ? configText(members, this.members ? this.zxid : version) : '';
    if (!this.members && tree.view.get(CONFIG_PATH)?.data.toString() === text) return;
    this.begin(NO_ORIGIN).setEnsembleConfig(text, null);
    this.finish(null);
  }

  private confirm(from: Relay, input: ByteReader): void {
    const round = input.long();
    const answer = new ByteWriter(32).byte(RelayType.Confirmed).long(round);
    while (input.remaining > 0) {
      const session = input.long();
      this.deadlines.renew(session);
      if (round > 0 && !this.planner.isLive(session)) answer.long(session);
    }
    if (round > 0) this.leadership.confirm(() => from.relay(answer.written()), from.peer);
  }

  private begin(origin: number): Planner {
    this.transactionAt = this.batch.int(origin).beginFrame();
    return this.planner.begin(this.zxid, this.timeMs, this.batch);
  }

  private finish(result: Buffer | null): void {
    this.batch.endFrame(this.transactionAt).bytes(result);
    this.zxid++;
  }
}
