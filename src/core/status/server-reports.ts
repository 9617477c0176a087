// The four-letter words that describe the server. Their layouts are ZooKeeper's, which other programs parse.
import { existsSync, readdirSync, statSync } from 'node:fs';
import { arch, hostname, release, type } from 'node:os';
import { join } from 'node:path';
import { showZxid } from '#base';
import type { Replica, Traffic } from '#replica';
import type { Listener, Settings } from '../../settings/settings.js';
import { descriptorLimit } from '../descriptors.js';
import { versionLine } from './version.js';

type Figures = Record<string, string | number>;

export const lines = (texts: readonly string[]): string => texts.map((text) => `${text}\n`).join('');

const pairs = (figures: Figures, separator: string, prefix = ''): string =>
  lines(Object.entries(figures).map(([key, value]) => `${prefix}${key}${separator}${value}`));

const averageLatency = (traffic: Traffic): string => traffic.averageLatencyMs.toFixed(4).replace(/0{1,3}$/, '');

export function srvr(replica: Replica, afterFirstLine = ''): string {
  const { clients, tree, uplink, mode, proposalBytes } = replica;
  const { traffic } = clients;
  const figures: Figures = {
    'Latency min/avg/max': `${traffic.minLatencyMs}/${averageLatency(traffic)}/${traffic.maxLatencyMs}`,
    Received: traffic.received,
    Sent: traffic.sent,
    Connections: clients.connections.size,
    Outstanding: uplink?.outstanding ?? 0,
    Zxid: showZxid(tree.zxid),
    Mode: mode,
    'Node count': tree.counts.nodes,
  };
  if (mode === 'leader' && proposalBytes) {
    figures['Proposal sizes last/min/max'] = `${proposalBytes.last}/${proposalBytes.min}/${proposalBytes.max}`;
  }
  return `Zookeeper version: ${versionLine()}\n` + afterFirstLine + pairs(figures, ': ');
}

export function mntr(replica: Replica): string {
  const { clients, tree, uplink, mode } = replica;
  const { traffic } = clients;
  const peerState = { leader: 'leading', follower: 'following', observer: 'observing' }[mode as string];
  const figures: Figures = {
    version: versionLine(),
    server_state: mode,
    ...(peerState && { peer_state: `${peerState} - broadcast`, quorum_size: voterCount(replica) }),
    avg_latency: averageLatency(traffic),
    max_latency: traffic.maxLatencyMs,
    min_latency: traffic.minLatencyMs,
    packets_received: traffic.received,
    packets_sent: traffic.sent,
    num_alive_connections: clients.connections.size,
    outstanding_requests: uplink?.outstanding ?? 0,
    znode_count: tree.counts.nodes,
    watch_count: tree.counts.watches,
    ephemerals_count: tree.counts.ephemerals,
    approximate_data_size: tree.counts.dataBytes,
    uptime: Math.round(process.uptime() * 1000),
    ...fileDescriptors(),
    ...(mode === 'leader' && learners(replica)),
  };
  return pairs(figures, '\t', 'zk_');
}

export function conf(replica: Replica, settings: Settings, listeners: readonly Listener[]): string {
  const { id, clients } = replica.options;
  const { snapshotDir, logDir } = settings.storage;
  const { tickTime, initLimit, syncLimit } = settings.values;
  const own = pairs(
    {
      clientPort: listeners.find(({ tls }) => !tls)?.port ?? -1,
      secureClientPort: listeners.find(({ tls }) => tls)?.port ?? -1,
      dataDir: snapshotDir,
      dataDirSize: folderBytes(snapshotDir),
      dataLogDir: logDir,
      dataLogSize: folderBytes(logDir),
      tickTime,
      maxClientCnxns: clients.connectionsPerAddressMax,
      minSessionTimeout: clients.minSessionTimeoutMs,
      maxSessionTimeout: clients.maxSessionTimeoutMs,
      clientPortListenBacklog: -1,
      serverId: id,
    },
    '=',
  );
  const self = replica.isStandalone ? undefined : replica.history.findMember(id);
  if (!self) return own;
  const { electionPort, quorumPort, role } = self;
  const peer = { initLimit, syncLimit, electionAlg: 3, electionPort, quorumPort, peerType: +(role === 'observer') };
  return own + pairs(peer, '=') + 'membership: \n' + replica.configText;
}

export function envi(): string {
  const system = { 'os.name': type(), 'os.arch': arch(), 'os.version': release() };
  const facts = { 'zookeeper.version': versionLine(), 'host.name': hostname(), 'node.version': process.version };
  return 'Environment:\n' + pairs({ ...facts, ...system }, '=');
}

export function dirs({ storage }: Settings): string {
  return pairs({ datadir_size: folderBytes(storage.snapshotDir), logdir_size: folderBytes(storage.logDir) }, ': ');
}

const voterCount = (replica: Replica): number => replica.history.membership.voters.length;

function learners(replica: Replica): Figures {
  const { connected, synced } = replica.leadership!.learnerIds;
  const roles = synced.map((id) => replica.history.membership.find(id)?.role);
  const count = (role?: string): number => roles.filter((held) => held === role).length;
  return {
    learners: connected.length,
    followers: connected.length,
    synced_followers: count('participant'),
    synced_non_voting_followers: count(undefined),
    synced_observers: count('observer'),
    pending_syncs: replica.leadership!.pendingConfirmations,
  };
}

/** Only Linux tells. */
function fileDescriptors(): Figures {
  if (!existsSync('/proc/self/fd')) return {};
  return {
    open_file_descriptor_count: readdirSync('/proc/self/fd').length,
    max_file_descriptor_count: descriptorLimit(),
  };
}

function folderBytes(folder: string): number {
  const sizes = readdirSync(folder).map((name) => statSync(join(folder, name), { throwIfNoEntry: false })?.size ?? 0);
  return sizes.reduce((sum, size) => sum + size, 0);
}
