import { MalformedInput, type ByteReader } from '#base';
import { readStatus, writeStatus, type Status } from '#zab';
import type { Endpoint } from '../environment.js';
import { PeerLink, type PeerContext } from './peer-link.js';

const Frame = { Status: 0, Question: 1, Answer: 2 } as const;

/** Statuses are repeated several times a second, so this much silence means the link is dead. */
const SILENCE_MS_MAX = 3000;
const REDIAL_MS = { first: 100, last: 1000 };
const ANSWER_WAIT_MS = 120_000;
const BACKLOG_BYTES_MAX = 128 << 20;

export interface MeshListener {
  met(id: number): void;
  heard(status: Status): void;
  lost(id: number): void;
  answer(question: Buffer): Promise<Buffer>;
}

interface Question {
  readonly link: PeerLink;
  readonly answered: (answer: Buffer | null) => void;
  waitedMs: number;
}

/** One link between each two members, on the election port. It carries statuses, and the application's questions. */
export class Mesh {
  private readonly links = new Map<number, PeerLink>();
  private readonly dials = new Map<number, { link: PeerLink; waitMs: number; nextWaitMs: number }>();
  private readonly questions = new Map<number, Question>();
  private lastQuestion = 0;

  constructor(
    private readonly context: PeerContext,
    private readonly listener: MeshListener,
  ) {}

  /** Takes over a link that was just dialed or accepted. */
  adopt(link: PeerLink): void {
    link.handler = {
      opened: () => this.onOpened(link),
      frame: (frame) => this.onFrame(link, frame),
      drained: () => {},
      closed: () => this.forget(link),
    };
  }

  announce(status: Status, to?: number): void {
    for (const link of this.links.values()) {
      if (to === undefined || to === link.peer) link.send((out) => writeStatus(status, out.byte(Frame.Status)));
    }
  }

  /** Answers null if the member cannot be reached, or is lost before it answers. */
  ask(member: number, question: Buffer, answered: (answer: Buffer | null) => void): void {
    const link = this.links.get(member);
    if (!link) return answered(null);
    const id = ++this.lastQuestion;
    this.questions.set(id, { link, answered, waitedMs: 0 });
    link.send((out) => out.byte(Frame.Question).long(id).raw(question));
  }

  tick(elapsedMs: number, wanted: ReadonlyMap<number, Endpoint>): void {
    for (const link of this.links.values()) {
      if ((link.silentMs += elapsedMs) > SILENCE_MS_MAX || link.backlog > BACKLOG_BYTES_MAX) link.closed();
    }
    for (const [id, dial] of this.dials) {
      if (dial.link.state === 'closed') dial.waitMs -= elapsedMs;
      else if ((dial.link.silentMs += elapsedMs) > SILENCE_MS_MAX) dial.link.closed();
      if (dial.link.state === 'closed' && !wanted.has(id)) this.dials.delete(id);
    }
    for (const [id, endpoint] of wanted) if (!this.links.has(id)) this.dial(id, endpoint);
    for (const [id, question] of this.questions) {
      if ((question.waitedMs += elapsedMs) > ANSWER_WAIT_MS) this.settle(id, null);
    }
  }

  close(): void {
    for (const { link } of this.dials.values()) link.close();
    for (const link of this.links.values()) link.closed();
  }

  private dial(id: number, endpoint: Endpoint): void {
    const earlier = this.dials.get(id);
    if (earlier && (earlier.link.state !== 'closed' || earlier.waitMs > 0)) return;
    const waitMs = earlier?.nextWaitMs ?? REDIAL_MS.first;
    const link = PeerLink.dial(this.context, id, endpoint);
    this.adopt(link);
    this.dials.set(id, { link, waitMs, nextWaitMs: Math.min(waitMs * 2, REDIAL_MS.last) });
  }

  /** When both ends dial at once, both keep the link that the higher id dialed. */
  private onOpened(link: PeerLink): void {
    const { peer } = link;
    const earlier = this.links.get(peer);
    const isPreferred = (candidate: PeerLink): boolean => candidate.isDialer === this.context.id > peer;
    if (earlier && isPreferred(earlier) && !isPreferred(link)) return link.close();
    if (link.isDialer) this.dials.delete(peer);
    this.links.set(peer, link);
    earlier?.closed();
    this.listener.met(peer);
  }

  private onFrame(link: PeerLink, frame: ByteReader): void {
    const type = frame.byte();
    if (type === Frame.Status) return this.listener.heard(readStatus(link.peer, frame));
    const id = frame.long();
    const bytes = Buffer.from(frame.rest());
    if (type === Frame.Answer) return this.settle(id, bytes);
    if (type !== Frame.Question) throw new MalformedInput(`a frame of type ${type} on the election port`);
    void this.listener.answer(bytes).then((answer) => link.send((out) => out.byte(Frame.Answer).long(id).raw(answer)));
  }

  private forget(link: PeerLink): void {
    for (const [id, question] of this.questions) if (question.link === link) this.settle(id, null);
    if (this.links.get(link.peer) !== link) return;
    this.links.delete(link.peer);
    this.listener.lost(link.peer);
  }

  private settle(id: number, answer: Buffer | null): void {
    const question = this.questions.get(id);
    this.questions.delete(id);
    question?.answered(answer);
  }
}
