import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isWildcard, type Member, parseMember } from '#zab';
import { showAddress } from './addresses.js';
import { KEYS, type Values } from './keys.js';
import { entriesOfFile, type Entry, readSettingsText } from './sources.js';
import { StartupError } from './startup-error.js';
import { refuse, refuseDecoration } from './values.js';

export interface Ensemble {
  readonly id: number;
  /** Empty for a single server that cannot grow. */
  readonly members: readonly Member[];
  /** This member's server line, if it has one. */
  readonly self: Member | null;
}

export const isServerLine = ({ name }: Entry): boolean => /^server\./i.test(name);

/** The entries of `dynamicConfigFile`, which holds the server lines in place of the main file. */
export function dynamicEntries({ dynamicConfigFile }: Values, others: readonly Entry[]): Entry[] {
  if (!dynamicConfigFile) return [];
  const misplaced = others.find(isServerLine);
  if (misplaced) refuse(misplaced, `belongs in ${dynamicConfigFile}, since dynamicConfigFile is set`);
  const entries = entriesOfFile(dynamicConfigFile, 'dynamicConfigFile').filter(({ name }) => name !== 'version');
  const stray = entries.find((entry) => !isServerLine(entry));
  if (stray) refuse(stray, 'is not a server line, and dynamicConfigFile may hold nothing else');
  if (entries.length === 0) throw new StartupError(`dynamicConfigFile ${dynamicConfigFile} has no server line.`);
  return entries;
}

function parseLine(entry: Entry): Member {
  refuseDecoration(entry);
  const id = KEYS.myid.type.safeParse(entry.name.slice('server.'.length)).data;
  if (id === undefined) refuse(entry, 'needs a member id after "server."');
  try {
    return parseMember(id, entry.value);
  } catch (error) {
    throw new StartupError(`${(error as Error).message} (${entry.origin}).`);
  }
}

function parseLines(lines: readonly Entry[]): Member[] {
  const members = [...new Map(lines.map(parseLine).map((member) => [member.id, member])).values()];
  const owners = new Map<string, number>();
  for (const { id, host, quorumPort, electionPort } of members.filter((member) => !isWildcard(member.host))) {
    for (const address of [showAddress(host, quorumPort), showAddress(host, electionPort)]) {
      if (owners.has(address)) {
        throw new StartupError(`server.${owners.get(address)} and server.${id} both use ${address}. Change one.`);
      }
      owners.set(address, id);
    }
  }
  if (members.length > 0 && members.every(({ role }) => role === 'observer')) {
    throw new StartupError('Every server line names an observer. An ensemble needs at least one participant.');
  }
  return members.sort((a, b) => a.id - b.id);
}

function readMyId(file: string): number | undefined {
  if (!existsSync(file)) return undefined;
  const content = readSettingsText(file, 'the myid file').trim();
  const id = KEYS.myid.type.safeParse(content).data;
  if (id !== undefined) return id;
  throw new StartupError(`${file} must hold only this member's id, but holds ${JSON.stringify(content.slice(0, 40))}.`);
}

export function readEnsemble(values: Values, lines: readonly Entry[], dataDir: string): Ensemble {
  const members = parseLines(lines);
  const myIdFile = join(dataDir, 'myid');
  const id = values.myid ?? readMyId(myIdFile) ?? (members.length > 1 ? undefined : (members[0]?.id ?? 1));
  const ids = members.map((member) => member.id).join(', ');
  if (id === undefined) throw new StartupError(`${myIdFile} is missing. Write this member's id in it: one of ${ids}.`);
  const self = members.find((member) => member.id === id) ?? null;
  if (members.length > 0 && !self) {
    throw new StartupError(`This member's id is ${id}, but the server lines name only ${ids}. Fix myid or add a line.`);
  }
  const staysAlone = members.length === 1 && values.standaloneEnabled && !values.reconfigEnabled;
  return { id, members: staysAlone ? [] : members, self };
}
