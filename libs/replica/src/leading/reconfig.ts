import type { ByteReader, Zxid } from '#base';
import { ANY_VERSION, CONFIG_PATH, ErrorCode, ZnodeError } from '#protocol';
import { formatMember, isWildcard, Membership, parseMember, voterIds, type Member } from '#zab';
import type { ReplicaOptions } from '../options.js';

const MEMBERS_MAX = 255;

/** A single server, which has no peer ports and shows no membership to clients. */
export const isStandalone = (options: ReplicaOptions, membership: Membership): boolean =>
  options.members.length === 0 && membership.version === 0;

/** The data of `/zookeeper/config`. */
export function configText(members: readonly Member[], version: Zxid): string {
  const lines = members.toSorted((a, b) => a.id - b.id).map((member) => `server.${member.id}=${formatMember(member)}`);
  return [...lines, `version=${version.toString(16)}`].join('\n');
}

/** The members that a reconfig request asks for. Throws `ZnodeError` if they cannot take over. */
export function membersAfter(
  request: ByteReader,
  current: Membership,
  inStep: readonly number[],
  options: ReplicaOptions,
): Member[] {
  const [joining, leaving, replacing] = [listIn(request), listIn(request), listIn(request)];
  const version = request.long();
  if (version !== ANY_VERSION && version !== current.version) refuse(ErrorCode.BadVersion, 'it has changed since');
  const isIncremental = joining.length + leaving.length > 0;
  if (isIncremental === replacing.length > 0) refuse(ErrorCode.BadArguments, 'give either changes or a whole list');

  const members = new Map(isIncremental ? current.members.map((member) => [member.id, member]) : []);
  for (const id of leaving) members.delete(/^\d+$/.test(id) ? +id : refuse(ErrorCode.BadArguments, `${id} is no id`));
  for (const member of [...joining, ...replacing].map(memberIn)) {
    if (isIncremental && !member.client) refuse(ErrorCode.BadArguments, `server.${member.id} needs a client port`);
    members.set(member.id, member);
  }
  const next = [...members.values()];
  checkUsable(next, current, options);
  if (!new Membership(0, next).hasQuorum((id) => inStep.includes(id))) {
    refuse(ErrorCode.NewConfigNoQuorum, 'a majority of the new voters must be running and in step first');
  }
  return next;
}

function checkUsable(members: readonly Member[], current: Membership, options: ReplicaOptions): void {
  const votersMin = options.standaloneEnabled ? 2 : 1;
  if (voterIds(members).length < votersMin) refuse(ErrorCode.BadArguments, `it needs at least ${votersMin} voters`);
  if (members.length > MEMBERS_MAX) refuse(ErrorCode.BadArguments, `it may have at most ${MEMBERS_MAX} members`);
  const addresses = members.flatMap(({ host, quorumPort, electionPort, client }) => [
    `${host}:${quorumPort}`,
    `${host}:${electionPort}`,
    // As in ZooKeeper, a bare client port is compared with nothing. A member that cannot take it keeps its old one.
    ...(client && !isWildcard(client.host) ? [`${host}:${client.port}`] : []),
  ]);
  const repeated = addresses.find((address, index) => addresses.indexOf(address) !== index);
  if (repeated) refuse(ErrorCode.BadArguments, `${repeated} is used twice`);
  if (options.clusterSecret === null && current.members.every(isLocal) && !members.every(isLocal)) {
    refuse(ErrorCode.BadArguments, 'members on other hosts need a clusterSecret');
  }
}

/** A wildcard names no other host: nobody dials it, and without a secret nobody binds to it. */
const isLocal = ({ host }: Member): boolean =>
  isWildcard(host) || /^(localhost|127(\.\d+){3}|::1|(0:){7}1)$/i.test(host);

const listIn = (request: ByteReader): string[] =>
  (request.text() ?? '')
    .split(',')
    .map((item) => item.trim())
    .filter(Boolean);

function memberIn(line: string): Member {
  const [, id, address] = /^server\.(\d+)\s*=(.{1,600})$/.exec(line) ?? [];
  if (id === undefined || address === undefined) return refuse(ErrorCode.BadArguments, 'expected server.N=address');
  try {
    return parseMember(+id, address);
  } catch (error) {
    return refuse(ErrorCode.BadArguments, (error as Error).message);
  }
}

function refuse(code: ErrorCode, reason: string): never {
  throw new ZnodeError(code, CONFIG_PATH, reason);
}
