import type { Member } from './membership.js';

const FORM = 'host:quorumPort:electionPort[:participant|:observer][;[clientHost:]clientPort]';
const HOST = String.raw`(?:\[([0-9a-z:.%_-]+)\]|([^\s:;,|=[\]]+))`;
const PEER_PART = new RegExp(String.raw`^${HOST}:(\d+):(\d+)(?::(participant|observer))?$`, 'i');
const CLIENT_PART = new RegExp(String.raw`^(?:${HOST}:)?(\d+)$`, 'i');

/** Reads the value of a `server.N` line. Throws an error that says what is wrong with it. */
export function parseMember(id: number, text: string): Member {
  const refuse = (cause: string): never => {
    throw new Error(`server.${id}=${text}: ${cause}`);
  };
  const port = (digits = ''): number => (+digits >= 1 && +digits <= 65535 ? +digits : refuse(`${digits} is no port`));

  if (!Number.isSafeInteger(id) || id < 0) refuse('the id must be a whole number from 0');
  if (text.includes('|')) refuse('a member has one address; remove the ones after "|"');
  const [peerText = '', clientText = '', ...more] = text.split(';').map((part) => part.trim().replace(/ ?: ?/g, ':'));
  const peer = PEER_PART.exec(peerText);
  const client = CLIENT_PART.exec(clientText);
  if (!peer || (clientText && !client) || more.some(Boolean)) return refuse(`expected ${FORM}`);
  const member: Member = {
    id,
    host: peer[1] ?? peer[2] ?? '',
    quorumPort: port(peer[3]),
    electionPort: port(peer[4]),
    role: peer[5]?.toLowerCase() === 'observer' ? 'observer' : 'participant',
    client: client && { host: client[1] ?? client[2] ?? '0.0.0.0', port: port(client[3]) },
  };
  return member.quorumPort === member.electionPort ? refuse('the quorum and election ports must differ') : member;
}

const bracketed = (host: string): string => (host.includes(':') ? `[${host}]` : host);

export function formatMember({ host, quorumPort, electionPort, role, client }: Member): string {
  const clientPart = client ? `;${bracketed(client.host)}:${client.port}` : '';
  return `${bracketed(host)}:${quorumPort}:${electionPort}:${role}${clientPart}`;
}

/** An address to listen on, which says nothing of how to reach the member. */
export const isWildcard = (host: string): boolean => /^[0.:]+$/.test(host);
