import { Election } from './election.js';
import { Follower, type LeaderAddress } from './follower.js';
import { History } from './history.js';
import { HEARTBEAT_MS, type Channel, type ChannelHandler, type ZabHost } from './host.js';
import { Leader } from './leader.js';
import { NOBODY, type Status } from './messages.js';
import { isWildcard } from './server-line.js';

/** Each attempt to lead uses up an epoch, so a member whose attempts keep failing rests ever longer between them. */
const FAILED_LEADS_FREE = 5;
const REST_MS_MAX = 10_000;

/**
 * One member's part in ZooKeeper Atomic Broadcast. It orders opaque batches, and meets the network, the disk and
 * time only through its host and the methods below.
 */
export class Zab {
  readonly history: History;
  private readonly election = new Election();
  private role: Leader | Follower | null = null;
  private stance: Pick<Status, 'state' | 'vote' | 'viable'> = { state: 'between', vote: NOBODY, viable: false };
  private sinceAnnouncedMs = 0;
  private closed = false;
  private failedLeads = 0;
  private restMs = 0;

  constructor(private readonly host: ZabHost) {
    this.history = new History(host);
  }

  /** Call once `history` has recovered. */
  start(): void {
    if (this.closed) return;
    this.take({ state: 'looking', vote: NOBODY, viable: false });
    this.elect();
  }

  async close(): Promise<void> {
    const { role } = this;
    this.closed = true;
    role?.end('this member is shutting down');
    await role?.settled();
  }

  tick(elapsedMs: number): void {
    this.restMs -= elapsedMs;
    this.election.tick(elapsedMs);
    this.role?.tick(elapsedMs);
    this.elect();
    this.sinceAnnouncedMs += elapsedMs;
    if (this.sinceAnnouncedMs >= HEARTBEAT_MS) this.announce();
  }

  /** More of the log is durable. */
  logged(): void {
    this.role?.logged();
  }

  /** All input that was ready has been handled. */
  endTurn(): void {
    if (this.role instanceof Leader) this.role.endTurn();
  }

  /** A link to this member has opened. */
  met(id: number): void {
    this.host.transport.announce(this.status, id);
  }

  heard(status: Status): void {
    if (this.lineage !== 0 && status.lineage !== 0 && status.lineage !== this.lineage) {
      const remedy = 'Empty the data folder of the side whose data is not wanted';
      this.host.warn(`Ignoring member ${status.id}: its data comes from another ensemble. ${remedy}`);
      return this.lost(status.id);
    }
    const wasLooking = this.election.statusOf(status.id)?.state === 'looking';
    this.election.hear(status);
    if (!(this.role instanceof Leader)) return this.elect();
    if (status.state === 'looking' && !wasLooking) this.met(status.id);
    this.role.checkSupport();
  }

  lost(id: number): void {
    this.election.lose(id);
    this.elect();
  }

  /** A member wants to follow this one. Null turns it away. */
  accept(peer: number, channel: Channel): ChannelHandler | null {
    if (!(this.role instanceof Leader)) return null;
    if (this.host.options.admitsJoiners || this.history.membership.find(peer)) return this.role.accept(peer, channel);
    this.host.warn(`Refused member ${peer}: it is not in this ensemble, and reconfigEnabled is off`);
    return null;
  }

  get status(): Status {
    const { options, log } = this.host;
    const self = this.history.findMember(options.id);
    return {
      ...this.stance,
      id: options.id,
      lineage: this.lineage,
      acceptedEpoch: log.acceptedEpoch,
      currentEpoch: log.currentEpoch,
      lastLogged: log.last,
      host: self?.host ?? '',
      quorumPort: self?.quorumPort ?? 0,
      membership: this.history.membership,
    };
  }

  private get lineage(): number {
    return this.host.log.last > 0 ? this.host.log.lineage : 0;
  }

  private elect(): void {
    if (this.closed || this.stance.state !== 'looking') return;
    const { id } = this.host.options;
    // A voter whose removal is logged but not committed may hold the only copy of it, and must be able to finish it.
    const mayLead = this.history.membership.isVoter(id) || this.history.committedMembership.isVoter(id);
    const ballot = this.election.decide(this.status, mayLead && this.restMs <= 0);
    if (ballot.outcome === 'lead') this.lead();
    else if (ballot.outcome === 'follow') this.follow(this.addressOf(ballot.leader));
    else this.take({ state: 'looking', vote: ballot.vote, viable: ballot.viable });
  }

  private lead(): void {
    const vote = this.host.options.id;
    const established = (): void => this.take({ state: 'established', vote, viable: true });
    const leader = new Leader(this.host, this.history, this.election, established, (reason) => {
      this.failedLeads = leader.serving || leader.epoch === 0 ? 0 : this.failedLeads + 1;
      this.restMs = Math.min(Math.max(0, this.failedLeads - FAILED_LEADS_FREE) * HEARTBEAT_MS, REST_MS_MAX);
      this.leave(leader, `Stopped leading: ${reason}`);
    });
    this.role = leader;
    this.take({ state: 'leading', vote, viable: true });
    leader.start();
  }

  private follow(leader: LeaderAddress): void {
    const follower = new Follower(this.host, this.history, leader, (reason) => {
      this.election.doubt(leader.id, !follower.serving);
      this.leave(follower, `Stopped following member ${leader.id}: ${reason}`);
    });
    this.role = follower;
    this.take({ state: 'following', vote: leader.id, viable: false });
    follower.start();
  }

  /** A vote speaks for the disk, so queued writes must land before the member votes again. */
  private leave(role: Leader | Follower, why: string): void {
    this.role = null;
    if (this.closed) return;
    if (role.serving) this.host.warn(why);
    else this.host.info(why);
    this.take({ state: 'between', vote: NOBODY, viable: false });
    role
      .settled()
      .then(() => this.host.log.flush())
      .then(() => this.start())
      .catch((error: unknown) => this.host.fatal(error));
  }

  /** This member's own list knows the route from here; the leader's word is for when that list is out of date. */
  private addressOf(leader: Status): LeaderAddress {
    const { id } = leader;
    const known = [
      leader.membership.version > this.history.membership.version ? leader : undefined,
      this.history.findMember(id),
      this.host.options.members.find((member) => member.id === id),
    ];
    const { host, quorumPort } = known.find((address) => address && !isWildcard(address.host)) ?? leader;
    return { id, host, port: quorumPort };
  }

  private take(stance: Zab['stance']): void {
    const { state, vote, viable } = this.stance;
    this.stance = stance;
    if (state !== stance.state || vote !== stance.vote || viable !== stance.viable) this.announce();
  }

  private announce(): void {
    this.sinceAnnouncedMs = 0;
    this.host.transport.announce(this.status);
  }
}
