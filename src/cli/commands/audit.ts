import type { Command } from 'commander';
import type { LossReport, LostRange, MemberVerdict, Verdict } from '../../history/verify.schemas.js';
import { localClientOf } from '../local-client-of.js';

const NOUNS = { audit: 'audit entry', timeline: 'timeline event' };

const showLost = ({ stream, first, last }: LostRange): string => `Given up as lost: ${stream} ${first} to ${last}`;

function showMember({ id, faults, unchecked }: MemberVerdict): string[] {
  const remarks = faults.map(({ stream, sequence, problem }) => `${NOUNS[stream]} ${sequence} ${problem}`);
  if (unchecked !== null) remarks.push(`not checked: ${unchecked}`);
  return (remarks.length > 0 ? remarks : ['sound']).map((remark) => `Member ${id}: ${remark}`);
}

function showVerdict({ head, trimmedThrough, lost, members }: Verdict): string {
  return [
    `Head: entry ${head.sequence}, hash ${head.hash}`,
    ...(trimmedThrough === '0' ? [] : [`Trimmed by retention: entries 1 to ${trimmedThrough}`]),
    ...lost.map(showLost),
    ...members.flatMap(showMember),
  ].join('\n');
}

export function define(command: Command): void {
  const verify = command.command('verify').description("check every member's history, and name the first bad entry");
  const verifyClient = localClientOf(verify);
  verify.option('--json', 'print the verdict as JSON').action(async () => {
    const verdict = await (await verifyClient()).json<Verdict>('POST', '/v1/audit/verification');
    console.log(verify.opts().json ? JSON.stringify(verdict) : showVerdict(verdict));
    process.exitCode = verdict.sound ? 0 : 1;
  });

  const accept = command.command('accept-loss').description('give up the history that no member has any more');
  const acceptClient = localClientOf(accept);
  accept.requiredOption('--reason <text>', 'what happened, for the audit entry').action(async () => {
    const query = new URLSearchParams({ reason: accept.opts<{ reason: string }>().reason }).toString();
    const { lost } = await (await acceptClient()).json<LossReport>('POST', `/v1/audit/accepted-loss?${query}`);
    console.log(lost.map(showLost).join('\n'));
  });
}
