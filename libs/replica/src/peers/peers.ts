import { isWildcard, type Channel, type ChannelHandler, type History, type Member } from '#zab';
import type { Membership, Status, Transport } from '#zab';
import type { Endpoint, Link } from '../environment.js';
import { Mesh, type MeshListener } from './mesh.js';
import { PeerLink, type PeerContext } from './peer-link.js';
import { ZabChannel } from './zab-channel.js';

const GREETING_MS_MAX = 3000;
const STRANGERS_MAX = 256;

export interface PeerListener extends MeshListener {
  accept(peer: number, channel: Channel): ChannelHandler | null;
}

/** This member's two peer ports and its links to the others, kept in line with the membership. */
export class Peers implements Transport {
  readonly mesh: Mesh;
  private wanted = new Map<number, Endpoint>();
  /** The newest membership that another member has reported. It may name a leader that this one has never heard of. */
  private reported: Membership | null = null;
  private readonly ports = new Map<'quorumPort' | 'electionPort', Endpoint & { stop: () => void }>();
  /** Accepted links that have not proved themselves yet, oldest first. */
  private readonly strangers = new Set<PeerLink>();

  constructor(
    private readonly context: PeerContext,
    private readonly configured: readonly Member[],
    private readonly listener: PeerListener,
  ) {
    this.mesh = new Mesh(context, listener);
  }

  announce(status: Status, to?: number): void {
    this.mesh.announce(status, to);
  }

  connect(leader: number, host: string, port: number, handler: ChannelHandler): Channel {
    return new ZabChannel(PeerLink.dial(this.context, leader, { host, port }), handler);
  }

  heard({ membership }: Status, history: History): void {
    if (membership.version <= Math.max(this.reported?.version ?? 0, history.membership.version)) return;
    this.reported = membership;
    this.update(history);
  }

  update(history: History): void {
    const { id: self } = this.context;
    const { membership } = history;
    // A member that is not in the ensemble, or not yet, finds the leader through its own settings.
    const others = [...membership.members, ...membership.outgoing, ...(membership.find(self) ? [] : this.configured)];
    const newer = this.reported && this.reported.version > membership.version ? this.reported : null;
    this.wanted = new Map();
    for (const { id } of [...others, ...(newer?.members ?? [])]) {
      const listings = [newer?.find(id), history.findMember(id), this.configuredMember(id)];
      const member = listings.find((at) => at && !isWildcard(at.host));
      if (id !== self && member) this.wanted.set(id, { host: member.host, port: member.electionPort });
    }
    const own = history.findMember(self);
    if (!own) return;
    const configuredHost = this.configuredMember(self)?.host;
    // Without a secret, a reconfig must not open the peer ports to every address.
    const wouldOpen = isWildcard(own.host) && this.context.clusterSecret === null;
    const host = configuredHost && (isWildcard(configuredHost) || wouldOpen) ? configuredHost : own.host;
    this.listen('electionPort', { host, port: own.electionPort }, (link) => this.mesh.adopt(link));
    this.listen('quorumPort', { host, port: own.quorumPort }, (link) => {
      new ZabChannel(link, null, (peer, channel) => this.listener.accept(peer, channel));
    });
  }

  tick(elapsedMs: number): void {
    for (const link of this.strangers) {
      if (link.state === 'open' || link.state === 'closed') this.strangers.delete(link);
      else if ((link.silentMs += elapsedMs) > GREETING_MS_MAX || this.strangers.size > STRANGERS_MAX) {
        this.strangers.delete(link);
        link.close();
      }
    }
    this.mesh.tick(elapsedMs, this.wanted);
  }

  close(): void {
    for (const { stop } of this.ports.values()) stop();
    for (const link of this.strangers) link.close();
    this.mesh.close();
  }

  private configuredMember(id: number): Member | undefined {
    return this.configured.find((member) => member.id === id);
  }

  private listen(which: 'quorumPort' | 'electionPort', at: Endpoint, adopt: (link: PeerLink) => void): void {
    const earlier = this.ports.get(which);
    if (earlier?.host === at.host && earlier.port === at.port) return;
    earlier?.stop();
    const stop = this.context.environment.network.listen(at, (raw: Link) => {
      const link = PeerLink.accept(this.context, raw);
      this.strangers.add(link);
      adopt(link);
      return link;
    });
    this.ports.set(which, { ...at, stop });
  }
}
